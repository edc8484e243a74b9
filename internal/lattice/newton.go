package lattice

import "math"

const (
	iterations = 200
	boldSteps  = 10    // the number of steps of up to about a cell; later ones shrink, which breaks cycles between cells
	rounding   = 4e-16 // a residual that no step can improve
)

// Newton finds the lattice coordinate of the point x by Newton's iteration. It starts at
// u, and updates u until a step is shorter than tolerance, in cells. It returns the
// determinant of the map there, or 0 if the iteration did not converge. The lattice must
// span about a unit box.
func (l *Lattice) Newton(x, u *Vec, tolerance float64) float64 {
	if l.Dim == 2 {
		return l.newtonInPlane(x, u, tolerance)
	}
	var t Tangent
	var r, step Vec
	for iteration := range iterations {
		l.Eval(u, &t)
		for a := range r {
			r[a] = x[a] - t.At[a]
		}
		det := t.solve(&r, &step)
		size := norm1(&step)
		if !(det > 0 && size <= math.MaxFloat64) {
			return 0
		}
		share := damping(iteration, l.Dim, size)
		for a := range l.Dim {
			u[a] = Clamp(u[a]+share*step[a], 0, float64(l.Shape[a]-1))
		}
		if size < tolerance || norm1(&r) < rounding {
			return det
		}
	}
	return 0
}

// newtonInPlane is Newton with everything in registers, which is three times as fast.
func (l *Lattice) newtonInPlane(x, u *Vec, tolerance float64) float64 {
	rows, columns := l.Shape[0], l.Shape[1]
	for iteration := range iterations {
		i, j := min(int(u[0]), rows-2), min(int(u[1]), columns-2)
		s, t := u[0]-float64(i), u[1]-float64(j)
		near, far := l.Nodes[i*columns+j:][:2], l.Nodes[(i+1)*columns+j:][:2]
		atX, sx, tx := bilinear(near[0][0], far[0][0], near[1][0], far[1][0], s, t)
		atY, sy, ty := bilinear(near[0][1], far[0][1], near[1][1], far[1][1], s, t)
		rx, ry, det := x[0]-atX, x[1]-atY, sx*ty-sy*tx
		ds, dt := (rx*ty-ry*tx)/det, (sx*ry-sy*rx)/det
		size := math.Abs(ds) + math.Abs(dt)
		if !(det > 0 && size <= math.MaxFloat64) {
			return 0
		}
		share := damping(iteration, 2, size)
		u[0], u[1] = Clamp(u[0]+share*ds, 0, float64(rows-1)), Clamp(u[1]+share*dt, 0, float64(columns-1))
		if size < tolerance || math.Abs(rx)+math.Abs(ry) < rounding {
			return det
		}
	}
	return 0
}

// damping returns the fraction of a step of the given size that should be taken.
func damping(iteration, dim int, size float64) float64 {
	reach := float64(dim)
	if iteration >= boldSteps {
		reach = 0.5 * boldSteps / float64(iteration)
	}
	if size > reach {
		return reach / size
	}
	return 1
}

func norm1(v *Vec) float64 {
	return math.Abs(v[0]) + math.Abs(v[1]) + math.Abs(v[2]) + math.Abs(v[3])
}

// Clamp returns the value in [lo, hi] that is nearest to v. Plain comparisons are faster
// than min and max, which must handle NaN.
func Clamp(v, lo, hi float64) float64 {
	if v < lo {
		return lo
	}
	if v > hi {
		return hi
	}
	return v
}
