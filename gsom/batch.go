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

// A body is a point of the sample.
type body struct {
	at, u        lattice.Vec // its position, and its last known lattice coordinate
	volume, goal float64     // of a cell, where it is: at present, and as it wants it
}

// A batch is the state of the batch trainer.
type batch struct {
	*guard
	opts         *Options
	bodies       []body
	share        float64 // of the sample that one body is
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
	b := &batch{guard: newGuard(l), opts: opts, share: 1 / float64(len(want)), corners: l.Corners()}
	b.field.pulls, b.spare.pulls = make([]pull, len(l.Nodes)), make([]pull, len(l.Nodes))
	unbent := 1.0
	for _, side := range l.Shape[:l.Dim] {
		unbent *= spacing(side)
		b.kernels = append(b.kernels, opts.kernel(nil, inCells(opts.Sigma, side), side))
	}
	b.bodies = make([]body, len(want))
	for i := range b.bodies {
		body := &b.bodies[i]
		body.goal = max(1e-100, unbent*math.Exp(-float64(l.Dim)*want[i]))
		for a, x := range sample.At(i, body.at[:]) {
			body.u[a] = (x + margin) / spacing(l.Shape[a])
		}
	}
	return b
}

// deposit gives each body the mass of the magnification that it still lacks, so
// one that has enough stops pulling, and shares that among its cell's corners.
func (b *batch) deposit() {
	const tolerance = 0.1 // cells, for the last step; what remains is about its square
	for i := range b.bodies {
		body := &b.bodies[i]
		body.volume = b.Newton(&body.at, &body.u, tolerance) // 0 if the body is lost
	}
	perAxis := b.share / float64(b.Dim)
	for i := range b.bodies {
		if body := &b.bodies[i]; body.volume > body.goal {
			b.field.deposit(b.Lattice, b.corners, body, perAxis*math.Log(body.volume/body.goal))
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
			step := b.propose(p)
			rate := b.opts.Alpha / (f.mass + b.opts.Inertia)
			for a := range step {
				step[a] = rate * (f.moment[a] - f.mass*b.Nodes[p][a])
			}
			pulled = true
		}
		*f = pull{}
	}
	b.field.active = b.field.active[:0]
	b.commit()
	return pulled
}
