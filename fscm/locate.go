package fscm

import (
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

// tolerance is the error allowed in a lattice coordinate, in cells.
const tolerance = 1e-9

// locate finds the lattice coordinates of the points of a group, and returns how many
// needed Newton's iteration. A point that it cannot locate keeps the best coordinates
// that were tried.
func (m *Map) locate(g *group, opts Options) (iterated int) {
	clear(g.found[:])
	if m.bent.Dim == 2 && !opts.Robust {
		invertInPlane(m.bent, g)
	}
	for k := range g.n {
		if x, u := &g.x[k], &g.u[k]; !g.found[k] {
			iterated++
			m.bent.Middle(int(g.cell[k]), u)
			g.found[k] = m.bent.Newton(x, u, tolerance) > 0 || m.search(x, u)
		}
	}
	return iterated
}

// search tries the iteration from each cell whose bounding box holds x.
func (m *Map) search(x, u *lattice.Vec) bool {
	least := math.Inf(1)
	for c, b := range m.bounds() {
		if !b.hold(x) {
			continue
		}
		var try lattice.Vec
		m.bent.Middle(int(m.cells[c]), &try)
		if m.bent.Newton(x, &try, tolerance) > 0 {
			*u = try
			return true
		}
		if miss := m.miss(x, &try); miss < least {
			*u, least = try, miss
		}
	}
	return false
}

// miss returns the squared distance from x to where the mesh puts u.
func (m *Map) miss(x, u *lattice.Vec) (square float64) {
	var t lattice.Tangent
	m.bent.Eval(u, &t)
	for a := range x {
		square += (x[a] - t.At[a]) * (x[a] - t.At[a])
	}
	return square
}

// bounds is the box around a cell's corners, and so around the cell.
type bounds struct{ lo, hi lattice.Vec }

func (b *bounds) hold(x *lattice.Vec) bool {
	for a, v := range x {
		if v < b.lo[a] || v > b.hi[a] {
			return false
		}
	}
	return true
}

func (m *Map) cellBounds() []bounds {
	all, corners := make([]bounds, len(m.cells)), m.bent.Corners()
	for c, first := range m.cells {
		b := &all[c]
		b.lo, b.hi = m.bent.Nodes[first], m.bent.Nodes[first]
		for _, corner := range corners {
			for a, v := range m.bent.Nodes[int(first)+corner] {
				b.lo[a], b.hi[a] = min(b.lo[a], v), max(b.hi[a], v)
			}
		}
	}
	return all
}
