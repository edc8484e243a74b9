package report

import (
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// shownLanes returns the indices of the report's lanes that the page has as threads. It leaves out an
// application whose lanes would all be blank, such as a monitor that only reads counters. An idle
// thread of any other application stays, since it lowers the efficiency.
func shownLanes(report *insight.Report) (shown []int) {
	blank := make(map[string]bool)
	for _, l := range report.Lanes {
		blank[program(l)] = true
	}
	for i, l := range report.Lanes {
		for range report.Activities(insight.Span{Lane: i, Begin: report.Begin, End: report.End}) {
			delete(blank, program(l))
			break
		}
	}
	for m := range report.Messages() {
		if len(blank) == 0 {
			break
		}
		delete(blank, program(report.Lanes[m.From]))
		delete(blank, program(report.Lanes[m.To]))
	}
	for _, s := range report.CriticalPath {
		delete(blank, program(report.Lanes[s.Lane]))
	}
	for i, l := range report.Lanes {
		if !blank[program(l)] {
			shown = append(shown, i)
		}
	}
	return shown
}

// thread returns the page's index for a lane of the report.
func (r *run) thread(lane int) int {
	thread, _ := slices.BinarySearch(r.lanes, lane)
	return thread
}

// beginsRank reports whether a lane is the first of its process.
func beginsRank(lanes []insight.Lane, i int) bool {
	return i == 0 || lanes[i].Rank != lanes[i-1].Rank || program(lanes[i]) != program(lanes[i-1])
}

// program returns the number of a lane's application.
func program(l insight.Lane) string {
	number, _, _ := strings.Cut(l.ID, ".")
	return number
}
