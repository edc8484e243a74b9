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
}

// add adds a positive share of from to the pull at node p.
func (f *field) add(p int, share float64, from *pull) {
	to := &f.pulls[p]
	if to.mass == 0 {
		f.active = append(f.active, int32(p))
	}
	to.mass += share * from.mass
	to.moment[0] += share * from.moment[0]
	to.moment[1] += share * from.moment[1]
	to.moment[2] += share * from.moment[2]
	to.moment[3] += share * from.moment[3]
}

// spread moves the pulls of f to the field to, smeared along one axis by a
// kernel. It drops any part whose mass is negligible.
func (f *field) spread(to *field, l *lattice.Lattice, axis int, kernel []float64, negligible float64) {
	stride, last := l.Stride[axis], l.Shape[axis]-1
	for _, p := range f.active {
		from, i := f.pulls[p], l.Index(int(p), axis)
		f.pulls[p] = pull{}
		reach := len(kernel) - 1
		for reach >= 0 && kernel[reach]*from.mass <= negligible {
			reach--
		}
		if reach >= 0 {
			to.addLine(int(p), stride, kernel, min(reach, i), min(reach, last-i), &from)
		}
	}
	f.active = f.active[:0]
}

// addLine is add for the nodes from before steps back to after steps on from p.
// Most of the batch trainer's time goes here, so it is spelled out.
func (f *field) addLine(p, stride int, kernel []float64, before, after int, from *pull) {
	mass, x, y, z, w := from.mass, from.moment[0], from.moment[1], from.moment[2], from.moment[3]
	pulls := f.pulls
	p -= before * stride
	for i := -before; i <= after; i, p = i+1, p+stride {
		share, to := kernel[max(i, -i)], &pulls[p]
		if to.mass == 0 {
			f.active = append(f.active, int32(p))
		}
		to.mass += share * mass
		to.moment[0] += share * x
		to.moment[1] += share * y
		to.moment[2] += share * z
		to.moment[3] += share * w
	}
}
