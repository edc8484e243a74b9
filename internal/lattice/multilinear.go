package lattice

// A Tangent holds the value and the derivative of the map at one lattice coordinate.
type Tangent struct {
	At   Vec
	Axes [MaxDim]Vec // the derivative along each lattice axis
}

// Eval fills t with the map at the lattice coordinate u.
func (l *Lattice) Eval(u *Vec, t *Tangent) {
	var offset Vec
	nodes, s := l.Nodes[l.Cell(u, &offset):], &l.Stride
	x, y, z, w := offset[0], offset[1], offset[2], offset[3]
	// face returns the four corners of a square of axes 0 and 1.
	face := func(p int) (a, b, c, d *Vec) {
		return &nodes[p], &nodes[p+s[0]], &nodes[p+s[1]], &nodes[p+s[0]+s[1]]
	}
	a0, b0, c0, d0 := face(0)
	a1, b1, c1, d1 := face(s[2])
	a2, b2, c2, d2 := face(s[3])
	a3, b3, c3, d3 := face(s[2] + s[3])
	for j := range l.Dim {
		v0, x0, y0 := bilinear(a0[j], b0[j], c0[j], d0[j], x, y)
		v1, x1, y1 := bilinear(a1[j], b1[j], c1[j], d1[j], x, y)
		at, alongX, alongY, alongZ := v0+z*(v1-v0), x0+z*(x1-x0), y0+z*(y1-y0), v1-v0
		if l.Dim == 4 {
			v2, x2, y2 := bilinear(a2[j], b2[j], c2[j], d2[j], x, y)
			v3, x3, y3 := bilinear(a3[j], b3[j], c3[j], d3[j], x, y)
			alongW := v2 + z*(v3-v2) - at
			at, t.Axes[3][j] = at+w*alongW, alongW
			alongX += w * (x2 + z*(x3-x2) - alongX)
			alongY += w * (y2 + z*(y3-y2) - alongY)
			alongZ += w * (v3 - v2 - alongZ)
		}
		t.At[j], t.Axes[0][j], t.Axes[1][j], t.Axes[2][j] = at, alongX, alongY, alongZ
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
	var p, q bivector
	p.wedge(&t.Axes[0], &t.Axes[1])
	q.wedge(&t.Axes[2], &t.Axes[3])
	return p.volume(&q)
}

// solve sets step to the change of lattice coordinate that moves the map by r, by
// Cramer's rule, and returns the determinant.
func (t *Tangent) solve(r, step *Vec) (det float64) {
	var p, q bivector
	e := &t.Axes
	p.wedge(&e[0], &e[1])
	q.wedge(&e[2], &e[3])
	det = p.volume(&q)
	inverse := 1 / det
	x, y, z, w := q.normal(r)
	step[0] = -inverse * (x*e[1][0] + y*e[1][1] + z*e[1][2] + w*e[1][3])
	step[1] = inverse * (x*e[0][0] + y*e[0][1] + z*e[0][2] + w*e[0][3])
	x, y, z, w = p.normal(r)
	step[2] = -inverse * (x*e[3][0] + y*e[3][1] + z*e[3][2] + w*e[3][3])
	step[3] = inverse * (x*e[2][0] + y*e[2][1] + z*e[2][2] + w*e[2][3])
	return det
}

// A bivector holds the six 2x2 minors of two vectors.
type bivector [6]float64

func (p *bivector) wedge(a, b *Vec) {
	p[0], p[1], p[2] = a[0]*b[1]-a[1]*b[0], a[0]*b[2]-a[2]*b[0], a[0]*b[3]-a[3]*b[0]
	p[3], p[4], p[5] = a[1]*b[2]-a[2]*b[1], a[1]*b[3]-a[3]*b[1], a[2]*b[3]-a[3]*b[2]
}

// volume is Laplace's expansion of the determinant of the four vectors of p and q.
func (p *bivector) volume(q *bivector) float64 {
	return p[0]*q[5] - p[1]*q[4] + p[2]*q[3] + p[3]*q[2] - p[4]*q[1] + p[5]*q[0]
}

// normal returns the vector whose dot product with any v is the determinant of v,
// r and the two vectors of p.
func (p *bivector) normal(r *Vec) (x, y, z, w float64) {
	return r[1]*p[5] - r[2]*p[4] + r[3]*p[3], r[2]*p[2] - r[0]*p[5] - r[3]*p[1],
		r[0]*p[4] - r[1]*p[2] + r[3]*p[0], r[1]*p[1] - r[0]*p[3] - r[2]*p[0]
}
