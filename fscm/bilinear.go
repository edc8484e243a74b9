package fscm

import (
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

// invertInPlane finds the lattice coordinates of a group in closed form. The test
// of each result also catches a walk that went in circles, as one can among very
// skewed cells.
func invertInPlane(l *lattice.Lattice, g *group) {
	var cells [groupSize]struct{ i, j int }
	for k := range g.n {
		cells[k].i, cells[k].j = walk(l, &g.x[k], int(g.cell[k]))
	}
	for k, cell := range cells[:g.n] {
		s, t := inverseBilinear(corners(l, cell.i, cell.j, &g.x[k]))
		g.found[k] = math.Abs(s-0.5) <= 0.5+tolerance && math.Abs(t-0.5) <= 0.5+tolerance
		g.u[k][0], g.u[k][1] = float64(cell.i)+s, float64(cell.j)+t
	}
}

// walk returns the cell that holds x. It starts at the cell whose first node is start,
// and keeps crossing the edges that x lies beyond, which works because cells are convex.
func walk(l *lattice.Lattice, x *lattice.Vec, start int) (i, j int) {
	rows, columns := l.Shape[0], l.Shape[1]
	i = int(uint32(start) / uint32(columns))
	j = start - i*columns
	for range rows + columns {
		a, b, c, d := corners(l, i, j, x)
		di, dj := negative(b.cross(c))-negative(d.cross(a)), negative(c.cross(d))-negative(a.cross(b))
		if di|dj == 0 {
			break
		}
		i, j = max(0, min(i+di, rows-2)), max(0, min(j+dj, columns-2))
	}
	return i, j
}

// corners returns the corners of cell (i, j), counter-clockwise and relative to x.
func corners(l *lattice.Lattice, i, j int, x *lattice.Vec) (a, b, c, d vec) {
	first, from := i*l.Stride[0]+j, vec{x[0], x[1]}
	near, far := (*[2]lattice.Vec)(l.Nodes[first:]), (*[2]lattice.Vec)(l.Nodes[first+l.Stride[0]:])
	return vec{near[0][0], near[0][1]}.minus(from), vec{far[0][0], far[0][1]}.minus(from),
		vec{far[1][0], far[1][1]}.minus(from), vec{near[1][0], near[1][1]}.minus(from)
}

// inverseBilinear returns the coordinates of the origin in the quadrilateral abcd:
// s along ab and t along ad. Of the two forms of the quadratic's root it takes the
// one without cancellation, so a parallelogram needs no case of its own.
func inverseBilinear(a, b, c, d vec) (s, t float64) {
	e, f, p := b.minus(a), d.minus(a), vec{-a.x, -a.y}
	g := c.minus(d).minus(e)
	k2, k1, k0 := g.cross(f), e.cross(f)+p.cross(g), p.cross(e)
	root := math.Sqrt(k1*k1 - 4*k2*k0)
	if k1 > 0 {
		t = -2 * k0 / (k1 + root)
	} else {
		t = (root - k1) / (2 * k2)
	}
	along := vec{e.x + t*g.x, e.y + t*g.y}
	return vec{p.x - t*f.x, p.y - t*f.y}.dot(along) / along.dot(along), t
}

type vec struct{ x, y float64 }

func (v vec) minus(w vec) vec     { return vec{v.x - w.x, v.y - w.y} }
func (v vec) dot(w vec) float64   { return v.x*w.x + v.y*w.y }
func (v vec) cross(w vec) float64 { return v.x*w.y - v.y*w.x }

// negative returns 1 if v is negative, and otherwise 0. It compiles without a branch.
func negative(v float64) int {
	if v < 0 {
		return 1
	}
	return 0
}
