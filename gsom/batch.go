package gsom

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
)

// These thresholds are fractions of [Options.Inertia]. A pull below negligiblePart is
// left out of a sum, and a pull below negligiblePull moves no node. Over all epochs,
// such pulls would shift a node by only a few thousandths of a cell.
const (
	negligiblePart = 1e-5
	negligiblePull = 1e-4
)

// A body is a point of the sample, which attracts the nodes around it.
type body struct {
	at, u lattice.Vec // its position, and its last known lattice coordinate
	goal  lattice.Vec // the width that it wants for its cell along each axis
}

// A batch is the state of the batch trainer.
type batch struct {
	*guard
	opts         *Options
	bodies       []body
	share        float64     // the fraction of the sample that one body makes up
	unbent       lattice.Vec // the widths of a cell before training
	corners      []int       // the offsets from the first node of a cell to its corners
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

func newBatch(l *lattice.Lattice, sample points.Set, want []lattice.Vec, opts *Options) *batch {
	b := &batch{guard: newGuard(l), opts: opts, share: 1 / float64(len(want)), corners: l.Corners()}
	b.field.pulls, b.spare.pulls = make([]pull, len(l.Nodes)), make([]pull, len(l.Nodes))
	for a, side := range l.Shape[:l.Dim] {
		b.unbent[a] = spacing(side)
		b.kernels = append(b.kernels, opts.kernel(nil, inCells(opts.Sigma, side), side))
	}
	b.bodies = make([]body, len(want))
	for i := range b.bodies {
		body := &b.bodies[i]
		for a, x := range sample.At(i, body.at[:]) {
			body.u[a] = (x + margin) / b.unbent[a]
			body.goal[a] = max(1e-100, b.unbent[a]*math.Exp(-want[i][a]))
		}
	}
	return b
}

// deposit adds the pull of each body to the corners of its cell. The mass of a body
// along an axis is the magnification that it still lacks there, so a body stops pulling
// once its cell is small enough.
func (b *batch) deposit() {
	const tolerance = 0.1 // in cells, for the last step; the error left is about its square
	for i := range b.bodies {
		body := &b.bodies[i]
		if body.goal == b.unbent { // The body asks for no magnification.
			continue
		}
		if b.Newton(&body.at, &body.u, tolerance) == 0 { // Its cell was not found.
			continue
		}
		var offset lattice.Vec
		var from pull
		first := b.Cell(&body.u, &offset)
		last := first + b.corners[len(b.corners)-1]
		for a, stride := range b.Stride[:b.Dim] {
			width := (b.Nodes[first+stride][a] - b.Nodes[first][a] + b.Nodes[last][a] - b.Nodes[last-stride][a]) / 2
			if width > body.goal[a] {
				from.mass[a] = b.share * math.Log(width/body.goal[a])
				from.moment[a] = from.mass[a] * body.at[a]
				from.total += from.mass[a]
			}
		}
		b.field.deposit(b.Dim, first, b.corners, &offset, &from)
	}
}

// blur smooths the field with the Gaussian neighbourhood, one axis at a time.
func (b *batch) blur() {
	for axis, kernel := range b.kernels {
		b.field.spread(&b.spare, b.Lattice, axis, kernel, negligiblePart*b.opts.Inertia)
		b.field, b.spare = b.spare, b.field
	}
}

// move steps each node towards the centre of the masses that pull it, and empties
// the field. It reports whether anything pulled.
func (b *batch) move() (pulled bool) {
	for p := range b.field.pulls { // This is the order in memory, which is faster than that of the active list.
		f := &b.field.pulls[p]
		if f.total > negligiblePull*b.opts.Inertia {
			step := b.propose(p)
			for a := range step {
				step[a] = b.opts.Alpha * (f.moment[a] - f.mass[a]*b.Nodes[p][a]) / (f.mass[a] + b.opts.Inertia)
			}
			pulled = true
		}
		*f = pull{}
	}
	b.field.active = b.field.active[:0]
	b.commit()
	return pulled
}
