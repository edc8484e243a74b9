package fscm

import (
	"fmt"
	"math"
	"strings"
)

// A Report tells how a projection went. All its fields count points.
type Report struct {
	Points int
	// Found counts the points that lie in a cell, and Outside those beyond the mesh. Any
	// other point is put at the best place that the iteration reached. That happens only
	// if a mesh of three or four dimensions is folded inside a cell.
	Found, Outside int
	// Iterated counts the points that needed Newton's iteration, and not just the closed
	// form.
	Iterated int
	// OnBorder counts, for each lattice axis, the points that lie on the border of a
	// cell. Points far outside the mesh do, and so do equal values that fall on a line
	// of the lattice.
	OnBorder []int
}

// String returns the report as lines of percentages: "found_cell=100.0%", then a line
// such as "u@border=0.0" for each of the axes u, v, w and t, and last "outside=" if any
// points lie outside.
func (r Report) String() string {
	percent := func(count int) float64 { return 100 * float64(count) / float64(max(1, r.Points)) }
	var b strings.Builder
	// Rounded down, so that 100.0% means all.
	fmt.Fprintf(&b, "found_cell=%.1f%%", math.Floor(10*percent(r.Found))/10)
	for a, count := range r.OnBorder[:min(len(r.OnBorder), 4)] {
		fmt.Fprintf(&b, "\n%c@border=%.1f", "uvwt"[a], percent(count))
	}
	if r.Outside > 0 {
		fmt.Fprintf(&b, "\noutside=%.1f%%", math.Ceil(10*percent(r.Outside))/10)
	}
	return b.String()
}

func (r *Report) count(g *group) {
	for k := range g.n {
		if g.outside[k] {
			r.Outside++
		} else if g.found[k] {
			r.Found++
		}
	}
	for a := range r.OnBorder {
		for k := range g.n {
			if u := g.u[k][a]; math.Abs(u-float64(int(u+0.5))) <= tolerance {
				r.OnBorder[a]++
			}
		}
	}
}

func (r *Report) add(part Report) {
	r.Points += part.Points
	r.Found += part.Found
	r.Outside += part.Outside
	r.Iterated += part.Iterated
	for a, count := range part.OnBorder {
		r.OnBorder[a] += count
	}
}
