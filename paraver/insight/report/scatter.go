package report

import (
	"math"
	"math/rand/v2"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A scatter has a point for each burst, or for a sample of them.
type scatter struct {
	// Counted tells that the features are instructions and IPC. The bursts that lack them are then left out.
	Counted bool `json:"counted"`
	Warped  bool `json:"warped"`
	// Points has the columns of a mark, and then ink, instructions, cycles, warpedX and warpedY.
	Points packed `json:"points"`
}

// scatter returns at most about so many points. A third of them is drawn by count, a third by
// time and a third evenly from the phases, so that long bursts and small phases both show.
// The longest burst of each phase is always among them.
func (r *run) scatter(totals []total, warped [][]float64, most int) scatter {
	var s scatter
	var seconds float64
	for _, t := range totals[workInk:] {
		s.Counted, seconds = s.Counted || t.counted > 0, seconds+t.seconds
	}
	s.Warped = s.Counted && len(warped) == 2 || !s.Counted && len(warped) == 1

	random := rand.New(rand.NewPCG(1, 1))
	for a := range r.allActivities {
		ink := r.ink(&a)
		if ink < workInk {
			continue
		}
		weight := 1/float64(r.Bursts) + (a.End-a.Begin)/seconds + 1/float64((len(totals)-workInk)*totals[ink].count)
		isDrawn := r.Bursts <= most || random.Float64() < weight*float64(most)/3 || a.Span == totals[ink].longest
		if !isDrawn || s.Counted && a.Instructions == 0 {
			continue
		}
		var x, y int64
		if s.Warped {
			x, y = warpedPlace(warped[0], &a), warpedPlace(warped[len(warped)-1], &a)
		}
		s.Points.addMark(r.mark(a.Span))
		s.Points.add(int64(ink), a.Instructions, a.Cycles, x, y)
	}
	return s
}

// warpedPlace returns 0 if a burst has no place. A coordinate may lie beyond 0 and 1, so
// it is stored in ten-thousandths above -100.
func warpedPlace(column []float64, a *insight.Activity) int64 {
	if a.Row < 0 || a.Row >= len(column) || math.IsNaN(column[a.Row]) {
		return 0
	}
	return max(int64(1e4*(100+min(column[a.Row], 100))), 1)
}
