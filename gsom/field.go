package gsom

import "github.com/perfwarp/perfwarp/internal/lattice"

// A pull is the attraction on one node. For each axis it holds a mass and a moment,
// which is the mass times the coordinate that the node is pulled towards.
type pull struct {
	total        float64 // the sum of the masses
	mass, moment lattice.Vec
}

// A field holds a pull at each node. It lists the nodes that have any, since in
// three and four dimensions most have none.
type field struct {
	pulls  []pull
	active []int32
	parts  [1 << MaxDim]float64 // scratch for deposit
}

// add adds a positive fraction of the pull from to the pull at node p. The batch trainer
// spends most of its time here, so the loop over the axes is unrolled.
func (f *field) add(p, dim int, share float64, from *pull) {
	to := &f.pulls[p]
	if to.total == 0 {
		f.active = append(f.active, int32(p))
	}
	to.total += share * from.total
	to.mass[0] += share * from.mass[0]
	to.mass[1] += share * from.mass[1]
	to.moment[0] += share * from.moment[0]
	to.moment[1] += share * from.moment[1]
	if dim > 2 {
		to.mass[2] += share * from.mass[2]
		to.mass[3] += share * from.mass[3]
		to.moment[2] += share * from.moment[2]
		to.moment[3] += share * from.moment[3]
	}
}

// deposit shares a pull among the corners of a cell, by multilinear weights.
func (f *field) deposit(dim, first int, corners []int, offset *lattice.Vec, from *pull) {
	parts := &f.parts
	parts[0] = 1
	for a, count := 0, 1; a < dim; a, count = a+1, 2*count {
		for k := range count {
			parts[k+count] = parts[k] * offset[a]
			parts[k] -= parts[k+count]
		}
	}
	for k, corner := range corners {
		if parts[k]*from.total > 0 {
			f.add(first+corner, dim, parts[k], from)
		}
	}
}

// spread moves the pulls of f to the field to, smeared along one axis by a
// kernel. It drops any part whose mass is negligible.
func (f *field) spread(to *field, l *lattice.Lattice, axis int, kernel []float64, negligible float64) {
	stride, last := l.Stride[axis], l.Shape[axis]-1
	for _, p := range f.active {
		from, i := &f.pulls[p], l.Index(int(p), axis)
		reach := len(kernel) - 1
		for reach >= 0 && kernel[reach]*from.total <= negligible {
			reach--
		}
		for k, end := -min(reach, i), min(reach, last-i); k <= end; k++ {
			to.add(int(p)+k*stride, l.Dim, kernel[max(k, -k)], from)
		}
		*from = pull{}
	}
	f.active = f.active[:0]
}
