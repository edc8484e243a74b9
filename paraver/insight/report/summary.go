package report

import (
	"context"
	"math"
)

// A summary has the shares of the inks in the bins of one axis, for each group of threads.
type summary struct {
	Axis  string `json:"axis"`  // This is "time" or "steps".
	Group int    `json:"group"` // A row has this many threads, but the last may have fewer.
	Width int64  `json:"width"` // A bin is this long, but the last may be shorter.
	// Shares has a table for each row, with the columns code and percent. The code is
	// twice the ink, plus 1 if a new bin begins.
	Shares []packed `json:"shares"`
	// Lateness has a table for each row, with 1 more than the greatest of each bin, or 0 for none.
	Lateness []packed `json:"lateness"`

	size int
}

const (
	timeAxis  = "time"
	stepsAxis = "steps"
	mostBins  = 8192
)

// summaries returns those of both axes. A view of many threads needs fine bins of large groups,
// and a view of a few needs single threads, so a large run has summaries for several sizes of group.
func (r *run) summaries(ctx context.Context, budget int) (all []*summary) {
	largest := 1
	for largest*mostLanes < len(r.Threads) {
		largest *= 2
	}
	var groups []int
	for group := largest; group > 1; group /= 16 {
		groups = append(groups, group)
	}
	groups = append(groups, 1)
	axes := []string{stepsAxis, timeAxis}
	if r.Extent.Steps[1] == 0 {
		axes = axes[1:]
	}
	for _, axis := range axes {
		for _, group := range groups {
			s := r.finestSummary(ctx, axis, group, budget/(len(axes)*len(groups)-len(all)))
			all, budget = append(all, s), budget-s.size
		}
	}
	return all
}

// finestSummary returns the one with the most bins that fits, or else that with one bin. The
// width is a power of two, so that a bin holds whole steps or an even part of one.
func (r *run) finestSummary(ctx context.Context, axis string, group, budget int) *summary {
	const leastPerBin = 8 // This is about what one ink and a lateness take.
	ends := r.Extent.Time
	if axis == stepsAxis {
		ends = r.Extent.Steps
	}
	rows := (len(r.Threads) + group - 1) / group
	bins := int64(min(max(budget/leastPerBin/max(rows, 1), 1), mostBins))
	width := int64(1)
	for width <= (ends[1]-ends[0]-1)/bins {
		width *= 2
	}
	for ; ; width *= 2 {
		s, g := &summary{Axis: axis, Group: group, Width: width}, newGrid(ends, width, firstPhaseInk+len(r.Phases))
		isLast := len(g.lateness) == 1
		for first := 0; first < len(r.Threads) && (s.size <= budget || isLast) && ctx.Err() == nil; first += group {
			threads := min(group, len(r.Threads)-first)
			for thread := first; thread < first+threads; thread++ {
				g.addThread(r, thread, axis)
			}
			shares, lateness := g.drain(threads)
			s.Shares, s.Lateness, s.size = append(s.Shares, shares), append(s.Lateness, lateness), s.size+shares.size()+lateness.size()
		}
		if s.size <= budget || isLast {
			return s
		}
	}
}

// A grid sums up one row of a summary.
type grid struct {
	ends     [2]int64
	width    int64
	inks     int
	lengths  []float64 // They go by bin, and then by ink.
	lateness []int64
}

func newGrid(ends [2]int64, width int64, inks int) *grid {
	bins := int(max(ends[1]-ends[0]-1, 0)/width) + 1
	return &grid{ends, width, inks, make([]float64, bins*inks), make([]int64, bins)}
}

func (g *grid) addThread(r *run, thread int, axis string) {
	cells := r.steps[r.lanes[thread]]
	for _, c := range cells {
		at := [2]int64{nanos(c.Begin), nanos(c.End)}
		if axis == stepsAxis {
			at = cellExtent(c)
		}
		g.spread(at, func(bin int, _ int64) { g.lateness[bin] = max(g.lateness[bin], 1+nanos(c.Lateness)) })
	}
	for a := range r.activities(thread) {
		at, ink := [2]int64{nanos(a.Begin), nanos(a.End)}, r.ink(&a)
		if axis == stepsAxis {
			for len(cells) > 1 && cells[0].End <= a.Begin {
				cells = cells[1:]
			}
			at = stretch(cells, a.Span)
		}
		g.spread(at, func(bin int, length int64) { g.lengths[bin*g.inks+ink] += float64(length) })
	}
}

// spread gives each bin that a stretch reaches into, with the length that it has of it.
func (g *grid) spread(at [2]int64, visit func(bin int, length int64)) {
	for from, to := max(at[0], g.ends[0]), min(at[1], g.ends[1]); from < to; {
		bin := (from - g.ends[0]) / g.width
		length := min(to-from, g.width-(from-g.ends[0])%g.width)
		visit(int(bin), length)
		from += length
	}
}

// drain returns the tables of a row of so many threads, and starts over. It rounds the
// running sum of the shares, so that those of a full bin add up to 100.
func (g *grid) drain(threads int) (shares, lateness packed) {
	for bin := range g.lateness {
		room := float64(threads) * float64(max(min(g.width, g.ends[1]-g.ends[0]-int64(bin)*g.width), 1))
		var sum float64
		var written int64
		begins := int64(1)
		for ink, length := range g.lengths[bin*g.inks:][:g.inks] {
			sum += length
			percent := int64(math.Round(100*sum/room)) - written
			if percent > 0 || begins == 1 && ink == g.inks-1 {
				shares.add(2*int64(ink)+begins, percent)
				written, begins = written+percent, 0
			}
		}
	}
	lateness.add(g.lateness...)
	clear(g.lengths)
	clear(g.lateness)
	return shares, lateness
}
