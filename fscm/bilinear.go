package fscm

import (
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

// walk crosses the edges of a plane mesh from the cell whose first node is start,
// until it is in the convex cell that holds x, and inverts that cell's bilinear
// map. It gives up if it goes in circles, as it can among very skewed cells.
func walk(l *lattice.Lattice, x, u *lattice.Vec, start int) bool {
	rows, columns := l.Shape[0], l.Shape[1]
	i := int(uint32(start) / uint32(columns))
	j := start - i*columns
	for range rows + columns {
		// The corners, counter-clockwise, as seen from x.
		near, far := l.Nodes[i*columns+j:][:2], l.Nodes[(i+1)*columns+j:][:2]
		a, b := vec{near[0][0] - x[0], near[0][1] - x[1]}, vec{far[0][0] - x[0], far[0][1] - x[1]}
		c, d := vec{far[1][0] - x[0], far[1][1] - x[1]}, vec{near[1][0] - x[0], near[1][1] - x[1]}
		di, dj := negative(b.cross(c))-negative(d.cross(a)), negative(c.cross(d))-negative(a.cross(b))
		if di|dj == 0 {
			s, t := inverseBilinear(a, b, c, d)
			u[0], u[1] = float64(i)+lattice.Clamp(s, 0, 1), float64(j)+lattice.Clamp(t, 0, 1)
			return math.Abs(s-0.5) <= 0.5+tolerance && math.Abs(t-0.5) <= 0.5+tolerance
		}
		i, j = max(0, min(i+di, rows-2)), max(0, min(j+dj, columns-2))
	}
	return false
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

// negative returns 1 or 0. It compiles to no branch.
func negative(v float64) int {
	if v < 0 {
		return 1
	}
	return 0
}
