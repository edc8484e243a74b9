package fscm

import (
	"math/bits"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

// hints guess the cell in which a point lies. They form a complete k-d tree over the
// centres of the cells, so the guess is good however small the cells are. A uniform grid
// would guess worst in the dense places, where most points are.
type hints struct {
	depth  int
	cuts   []cut   // in heap order, from 1
	leaves []int32 // the first node of a cell
}

type cut struct {
	at   float64
	axis uint8
}

// A site is the middle of a cell.
type site struct {
	at, u [lattice.MaxDim]float32 // in space, and in the lattice
	first int32
}

func newHints(l *lattice.Lattice, cells []int32) hints {
	sites := make([]site, len(cells))
	var t lattice.Tangent
	var middle lattice.Vec
	for c, first := range cells {
		l.Middle(int(first), &middle)
		l.Eval(&middle, &t)
		sites[c].first = first
		for a, u := range middle {
			sites[c].at[a], sites[c].u[a] = float32(t.At[a]), float32(u)
		}
	}
	h := hints{depth: bits.Len(uint(len(cells) - 1))}
	h.cuts, h.leaves = make([]cut, 1<<h.depth), make([]int32, 1<<h.depth)
	h.divide(1, sites, l.Dim)
	return h
}

// divide halves the sites across the axis along which they span the most cells.
func (h *hints) divide(node int, sites []site, dim int) {
	if node >= len(h.cuts) {
		h.leaves[node-len(h.cuts)] = sites[0].first
		return
	}
	below, above := sites, sites
	if half := len(sites) / 2; half > 0 {
		axis := longestAxis(sites, dim)
		partition(sites, axis, half)
		below, above = sites[:half], sites[half:]
		highest := below[0].at[axis]
		for i := range below {
			highest = max(highest, below[i].at[axis])
		}
		h.cuts[node] = cut{float64(highest+above[0].at[axis]) / 2, uint8(axis)}
	}
	h.divide(2*node, below, dim)
	h.divide(2*node+1, above, dim)
}

func longestAxis(sites []site, dim int) (axis int) {
	const enough = 32 // This many sites are enough to judge by.
	longest := float32(-1)
	for a := range dim {
		lo, hi := sites[0].u[a], sites[0].u[a]
		for i := 0; i < len(sites); i += len(sites)/enough | 1 {
			lo, hi = min(lo, sites[i].u[a]), max(hi, sites[i].u[a])
		}
		if hi-lo > longest {
			axis, longest = a, hi-lo
		}
	}
	return axis
}

// partition reorders the sites by Hoare's selection, so that along the axis none before
// index k lies above site k, and none after it lies below.
func partition(sites []site, axis, k int) {
	for lo, hi := 0, len(sites)-1; lo < hi; {
		pivot, i, j := sites[k].at[axis], lo, hi
		for i <= j {
			for sites[i].at[axis] < pivot {
				i++
			}
			for sites[j].at[axis] > pivot {
				j--
			}
			if i <= j {
				sites[i], sites[j] = sites[j], sites[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			lo = i
		}
		if k < i {
			hi = j
		}
	}
}

// find sets starts[k] to the first node of a cell near xs[k]. It takes all points down
// the tree one level at a time, without branches, so that their memory loads overlap.
func (h *hints) find(xs []lattice.Vec, starts []int32) {
	starts, cuts := starts[:len(xs)], h.cuts
	for k := range starts {
		starts[k] = 1
	}
	for range h.depth {
		for k, node := range starts {
			c := &cuts[node]
			starts[k] = 2*node + int32(negative(c.at-xs[k][c.axis%lattice.MaxDim]))
		}
	}
	for k, node := range starts {
		starts[k] = h.leaves[int(node)-len(cuts)]
	}
}
