package gsom

import "github.com/perfwarp/perfwarp/internal/lattice"

// A pull is a mass, and the mass times the position that it pulls towards.
type pull struct {
	mass   float64
	moment lattice.Vec
}

// A field holds a pull at each node. It lists the nodes that have any, since in
// three and four dimensions most have none.
type field struct {
	pulls  []pull
	active []int32
	parts  [1 << MaxDim]float64 // scratch for deposit
}

// add adds a mass at (x, y, z, w) to the pull at node p.
func (f *field) add(p int, mass, x, y, z, w float64) {
	to := &f.pulls[p]
	if to.mass == 0 {
		f.active = append(f.active, int32(p))
	}
	to.mass += mass
	to.moment[0] += mass * x
	to.moment[1] += mass * y
	to.moment[2] += mass * z
	to.moment[3] += mass * w
}

// deposit shares a body's mass among the corners of its cell, by multilinear weights.
func (f *field) deposit(l *lattice.Lattice, corners []int, b *body, mass float64) {
	var offset lattice.Vec
	first := l.Cell(&b.u, &offset)
	parts := &f.parts
	parts[0] = mass
	for a, count := 0, 1; a < l.Dim; a, count = a+1, 2*count {
		for k := range count {
			parts[k+count] = parts[k] * offset[a]
			parts[k] -= parts[k+count]
		}
	}
	x, y, z, w := b.at[0], b.at[1], b.at[2], b.at[3]
	for k, corner := range corners {
		if parts[k] > 0 {
			f.add(first+corner, parts[k], x, y, z, w)
		}
	}
}

// spread moves the pulls of f to the field to, smeared along one axis by a
// kernel. It drops any part whose mass is negligible.
func (f *field) spread(to *field, l *lattice.Lattice, axis int, kernel []float64, negligible float64) {
	stride, last := l.Stride[axis], l.Shape[axis]-1
	for _, p := range f.active {
		from, i := &f.pulls[p], l.Index(int(p), axis)
		mass, inverse := from.mass, 1/from.mass
		reach := len(kernel) - 1
		for reach >= 0 && kernel[reach]*mass <= negligible {
			reach--
		}
		x, y, z, w := from.moment[0]*inverse, from.moment[1]*inverse, from.moment[2]*inverse, from.moment[3]*inverse
		for k, end := -min(reach, i), min(reach, last-i); k <= end; k++ {
			to.add(int(p)+k*stride, kernel[max(k, -k)]*mass, x, y, z, w)
		}
		*from = pull{}
	}
	f.active = f.active[:0]
}
