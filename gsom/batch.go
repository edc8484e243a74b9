package gsom

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A pull under these shares of the inertia is dropped from a sum, or moves no
// node. Over all epochs it would shift a node by a few thousandths of a cell.
const (
	negligiblePart = 1e-5
	negligiblePull = 1e-4
)

// A body is a point of the sample that wants magnifying.
type body struct {
	at, u lattice.Vec // its position, and its last known lattice coordinate
	want  float64     // the log of the linear magnification that it asks for
}

// A batch is the state of the batch trainer.
type batch struct {
	*guard
	opts         *Options
	bodies       []body
	share        float64 // of the sample that one body is
	cellVolume   float64 // of an unbent cell
	corners      []int
	kernels      [][]float64
	field, spare field
}

// trainBatch bends l around a sample in the unit box.
func trainBatch(ctx context.Context, l *lattice.Lattice, sample points.Set, opts *Options) error {
	want, err := wantedMagnification(ctx, sample, opts)
	if err != nil {
		return err
	}
	b := newBatch(l, sample, want, opts)
	for epoch := range opts.Epochs {
		if err := ctx.Err(); err != nil {
			return err
		}
		opts.Progress(int64(epoch), int64(opts.Epochs))
		b.deposit()
		b.blur()
		if !b.move() {
			break
		}
	}
	opts.Progress(int64(opts.Epochs), int64(opts.Epochs))
	return nil
}

func newBatch(l *lattice.Lattice, sample points.Set, want []float64, opts *Options) *batch {
	b := &batch{guard: newGuard(l), opts: opts, share: 1 / float64(len(want)), cellVolume: 1, corners: l.Corners()}
	b.field.pulls, b.spare.pulls = make([]pull, len(l.Nodes)), make([]pull, len(l.Nodes))
	for _, side := range l.Shape[:l.Dim] {
		b.cellVolume *= spacing(side)
		b.kernels = append(b.kernels, opts.kernel(nil, inCells(opts.Sigma, side), side))
	}
	b.bodies = make([]body, len(want))
	for i := range b.bodies {
		body := &b.bodies[i]
		body.want = want[i]
		for a, x := range sample.At(i, body.at[:]) {
			body.u[a] = (x + margin) / spacing(l.Shape[a])
		}
	}
	return b
}

// deposit gives each body the mass of the magnification that it still lacks, so
// one that has enough stops pulling, and shares that among its cell's corners.
func (b *batch) deposit() {
	const tolerance = 0.03 // cells, for the last step; what remains is about its square
	var weights [1 << MaxDim]float64
	for i := range b.bodies {
		body := &b.bodies[i]
		volume := b.Newton(&body.at, &body.u, tolerance)
		lack := body.want - math.Log(b.cellVolume/volume)/float64(b.Dim)
		if !(lack > 0) { // also a body that Newton lost, whose volume is 0
			continue
		}
		from := pull{mass: lack * b.share}
		for a, x := range body.at {
			from.moment[a] = from.mass * x
		}
		first, offset := b.Cell(&body.u)
		weights[0] = 1
		for a, t := range offset[:b.Dim] {
			for k, w := range weights[:1<<a] {
				weights[k], weights[k+1<<a] = w*(1-t), w*t
			}
		}
		for k, corner := range b.corners {
			if weights[k]*from.mass > 0 {
				b.field.add(first+corner, weights[k], &from)
			}
		}
	}
}

func (b *batch) blur() {
	for axis, kernel := range b.kernels {
		b.field.spread(&b.spare, b.Lattice, axis, kernel, negligiblePart*b.opts.Inertia)
		b.field, b.spare = b.spare, b.field
	}
}

// move steps each node towards the centre of the masses that pull it, and empties
// the field. It reports whether anything pulled.
func (b *batch) move() (pulled bool) {
	for p := range b.field.pulls { // in the order of memory, which the active list is not
		f := &b.field.pulls[p]
		if f.mass > negligiblePull*b.opts.Inertia {
			var step lattice.Vec
			rate := b.opts.Alpha / (f.mass + b.opts.Inertia)
			for a := range step {
				step[a] = rate * (f.moment[a] - f.mass*b.Nodes[p][a])
			}
			b.propose(int32(p), step)
			pulled = true
		}
		*f = pull{}
	}
	b.field.active = b.field.active[:0]
	b.commit()
	return pulled
}
