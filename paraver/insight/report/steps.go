package report

import (
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// stepLength is that of a step on the logical axis, where step n begins at n*stepLength.
// A thread's time in a step is stretched evenly over it. The script tiles.js does the same.
const stepLength = 1024

// steps has the cells of each lane of a report.
type steps [][]insight.Cell

func stepsOf(report *insight.Report) steps {
	s := make(steps, len(report.Lanes))
	for cells := report.Cells; len(cells) > 0; {
		lane := cells[0].Lane
		n := sort.Search(len(cells), func(i int) bool { return cells[i].Lane > lane })
		s[lane], cells = cells[:n], cells[n:]
	}
	return s
}

// extent returns the ends of the logical axis, which are 0 if the run has no steps.
func (s steps) extent() (ends [2]int64) {
	for _, cells := range s {
		if len(cells) == 0 {
			continue
		}
		first, end := cellExtent(cells[0])[0], cellExtent(cells[len(cells)-1])[1]
		if ends[1] == 0 || first < ends[0] {
			ends[0] = first
		}
		ends[1] = max(ends[1], end)
	}
	return ends
}

func cellExtent(c insight.Cell) [2]int64 {
	return [2]int64{int64(c.Step) * stepLength, int64(c.Step+1) * stepLength}
}

// of returns where a span lies on the logical axis.
func (s steps) of(span insight.Span) [2]int64 {
	cells := s[span.Lane]
	first := sort.Search(len(cells)-1, func(i int) bool { return cells[i].End > span.Begin })
	return stretch(cells[first:], span)
}

// stretch returns where a span lies on the logical axis, given the cells from the one in which it begins.
func stretch(cells []insight.Cell, span insight.Span) [2]int64 {
	if len(cells) == 0 {
		return [2]int64{}
	}
	last := 0
	if cells[0].End < span.End {
		last = sort.Search(len(cells)-1, func(i int) bool { return cells[i].End >= span.End })
	}
	return [2]int64{placeIn(cells[0], span.Begin), placeIn(cells[last], span.End)}
}

func placeIn(c insight.Cell, time float64) int64 {
	share := 1.0
	if time < c.End {
		share = max((time-c.Begin)/(c.End-c.Begin), 0)
	}
	return cellExtent(c)[0] + int64(share*stepLength+0.5)
}

// clock returns the ends of some steps on both axes, from the thread that has most.
func (s steps) clock() (clock packed) {
	const most = 2000
	if len(s) == 0 {
		return nil
	}
	cells := slices.MaxFunc(s, func(a, b []insight.Cell) int { return len(a) - len(b) })
	for i := 0; i < len(cells); i += 1 + len(cells)/most {
		clock.add(nanos(cells[i].End), cellExtent(cells[i])[1])
	}
	return clock
}
