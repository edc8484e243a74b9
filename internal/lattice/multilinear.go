package lattice

import "math"

// A Tangent is the map's first-order form at one lattice coordinate.
type Tangent struct {
	At   Vec
	Axes [MaxDim]Vec // the derivative along each lattice axis
}

// Eval fills t with the multilinear map of the cell whose first node is given,
// at an offset from that node.
func (l *Lattice) Eval(first int, offset *Vec, t *Tangent) {
	nodes, s := l.Nodes[first:], &l.Stride
	if l.Dim <= 2 {
		a, b, c, d := &nodes[0], &nodes[s[0]], &nodes[s[1]], &nodes[s[0]+s[1]]
		for j := range 2 {
			t.At[j], t.Axes[0][j], t.Axes[1][j] = bilinear(a[j], b[j], c[j], d[j], offset[0], offset[1])
		}
	} else {
		// Each corner of the square of axes 0 and 1 is a square of axes 2 and 3.
		var at, along2, along3 [4]Vec
		for k, p := range [4]int{0, s[0], s[1], s[0] + s[1]} {
			a, b, c, d := &nodes[p], &nodes[p+s[2]], &nodes[p+s[3]], &nodes[p+s[2]+s[3]]
			for j := range MaxDim {
				at[k][j], along2[k][j], along3[k][j] = bilinear(a[j], b[j], c[j], d[j], offset[2], offset[3])
			}
		}
		for j := range MaxDim {
			t.At[j], t.Axes[0][j], t.Axes[1][j] = bilinear(at[0][j], at[1][j], at[2][j], at[3][j], offset[0], offset[1])
			t.Axes[2][j], _, _ = bilinear(along2[0][j], along2[1][j], along2[2][j], along2[3][j], offset[0], offset[1])
			t.Axes[3][j], _, _ = bilinear(along3[0][j], along3[1][j], along3[2][j], along3[3][j], offset[0], offset[1])
		}
	}
	for a := l.Dim; a < MaxDim; a++ {
		t.Axes[a][a] = 1 // an absent axis leaves the determinant as it is
	}
}

// bilinear interpolates a at (0,0), b at (1,0), c at (0,1) and d at (1,1).
func bilinear(a, b, c, d, s, t float64) (value, alongS, alongT float64) {
	e, g := b-a, a-b+d-c
	alongT = c - a + s*g
	return a + s*e + t*alongT, e + t*g, alongT
}

// Det returns the determinant of the derivative.
func (t *Tangent) Det() float64 {
	p, q := wedge(&t.Axes[0], &t.Axes[1]), wedge(&t.Axes[2], &t.Axes[3])
	return p.volume(&q)
}

// solve returns the step in lattice coordinates that moves the map by r, by
// Cramer's rule, and the determinant.
func (t *Tangent) solve(dim int, r *Vec) (step Vec, det float64) {
	e := &t.Axes
	if dim <= 2 {
		det = e[0][0]*e[1][1] - e[0][1]*e[1][0]
		return Vec{(r[0]*e[1][1] - r[1]*e[1][0]) / det, (e[0][0]*r[1] - e[0][1]*r[0]) / det}, det
	}
	p, q := wedge(&e[0], &e[1]), wedge(&e[2], &e[3])
	p0, p1, q2, q3 := wedge(r, &e[1]), wedge(&e[0], r), wedge(r, &e[3]), wedge(&e[2], r)
	det = p.volume(&q)
	return Vec{p0.volume(&q) / det, p1.volume(&q) / det, p.volume(&q2) / det, p.volume(&q3) / det}, det
}

// A bivector holds the six 2x2 minors of two vectors.
type bivector [6]float64

func wedge(a, b *Vec) bivector {
	return bivector{
		a[0]*b[1] - a[1]*b[0], a[0]*b[2] - a[2]*b[0], a[0]*b[3] - a[3]*b[0],
		a[1]*b[2] - a[2]*b[1], a[1]*b[3] - a[3]*b[1], a[2]*b[3] - a[3]*b[2],
	}
}

// volume is Laplace's expansion of the determinant of the four vectors of p and q.
func (p *bivector) volume(q *bivector) float64 {
	return p[0]*q[5] - p[1]*q[4] + p[2]*q[3] + p[3]*q[2] - p[4]*q[1] + p[5]*q[0]
}

// Newton moves u to the lattice coordinate of the point x, until a step is
// shorter than tolerance, in cells. It returns the determinant there, or 0 if it
// did not arrive. The lattice must span about a unit box.
func (l *Lattice) Newton(x, u *Vec, tolerance float64) float64 {
	const (
		iterations = 200
		boldSteps  = 10    // of a whole cell; later ones shrink, which breaks cycles between cells
		rounding   = 4e-16 // a residual that no step can improve
	)
	var t Tangent
	for iteration := range iterations {
		first, offset := l.Cell(u)
		l.Eval(first, &offset, &t)
		r := Vec{x[0] - t.At[0], x[1] - t.At[1], x[2] - t.At[2], x[3] - t.At[3]}
		step, det := t.solve(l.Dim, &r)
		size := norm1(&step)
		if !(det > 0 && size <= math.MaxFloat64) {
			return 0
		}
		reach := float64(l.Dim)
		if iteration >= boldSteps {
			reach = 0.5 * boldSteps / float64(iteration)
		}
		share := 1.0
		if size > reach {
			share = reach / size
		}
		for a := range l.Dim {
			u[a] = Clamp(u[a]+share*step[a], 0, float64(l.Shape[a]-1))
		}
		if size < tolerance || norm1(&r) < rounding {
			return det
		}
	}
	return 0
}

func norm1(v *Vec) float64 {
	return math.Abs(v[0]) + math.Abs(v[1]) + math.Abs(v[2]) + math.Abs(v[3])
}

// Clamp returns the value in [lo, hi] that is nearest to v. It compares plainly,
// which is faster than min and max, as they allow for NaN.
func Clamp(v, lo, hi float64) float64 {
	if v < lo {
		return lo
	}
	if v > hi {
		return hi
	}
	return v
}
