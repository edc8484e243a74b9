package gsom

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
)

// An online is the state of the trainer of Mahdavi, Labarta and Gimenez (IJCNN 2022).
type online struct {
	*guard
	opts    *Options
	mass    []float64 // the mass of each node: 1, plus the iterations that it has won
	total   float64
	kernels [MaxDim][]float64
}

// A phase is a run of iterations over which the learning rate and the radius fall to a
// third.
type phase struct {
	iterations   int
	alpha, sigma float64
	gravity      bool // nodes gain mass, and so reach further and move faster
}

// trainOnline bends l around a sample in the unit box.
func trainOnline(ctx context.Context, l *lattice.Lattice, sample points.Set, random *rand.Rand, opts *Options) error {
	o := &online{guard: newGuard(l), opts: opts, mass: make([]float64, len(l.Nodes)), total: float64(len(l.Nodes))}
	for p := range o.mass {
		o.mass[p] = 1
	}
	done, total := int64(0), int64(opts.WarmupIters)+int64(opts.Epochs)
	for _, phase := range []phase{
		{opts.WarmupIters, opts.WarmupAlpha, opts.WarmupSigma, false},
		{opts.Epochs, opts.Alpha, opts.Sigma, true},
	} {
		for t := range phase.iterations {
			if err := ctx.Err(); err != nil {
				return err
			}
			var x lattice.Vec
			sample.At(random.IntN(sample.Len()), x[:])
			o.iterate(&x, phase, 1/(1+2*float64(t)/float64(phase.iterations)))
			done++
			opts.Progress(done, total)
		}
	}
	return nil
}

// iterate pulls the node that x attracts most, and the nodes around it, towards x.
func (o *online) iterate(x *lattice.Vec, phase phase, decay float64) {
	winner := o.winner(x)
	rate := min(1, phase.alpha*decay*o.amplification(winner))
	if phase.gravity {
		o.mass[winner]++
		o.total++
	}
	for a, side := range o.Shape[:o.Dim] {
		o.kernels[a] = o.opts.kernel(o.kernels[a], inCells(phase.sigma, side)*decay, side)
	}
	o.attract(x, winner, 0, rate)
	o.commit()
}

// amplification returns the ratio of a node's mass to the mean mass, kept between 1 and
// ZCap.
func (o *online) amplification(p int) float64 {
	return lattice.Clamp(o.mass[p]*float64(len(o.mass))/o.total, 1, o.opts.ZCap)
}

// winner returns the node for which amplification divided by squared distance from x is
// greatest.
func (o *online) winner(x *lattice.Vec) int {
	best, least := 0, math.Inf(1)
	for p := range o.Nodes {
		w := &o.Nodes[p]
		a, b, c, d := x[0]-w[0], x[1]-w[1], x[2]-w[2], x[3]-w[3]
		square := a*a + b*b + c*c + d*d
		if o.mass[p] > 1 {
			square /= o.amplification(p)
		}
		if square < least {
			best, least = p, square
		}
	}
	return best
}

// attract proposes a step towards x for the nodes around p, along the given axis
// and the later ones, at a rate that falls with the kernels.
func (o *online) attract(x *lattice.Vec, p, axis int, rate float64) {
	const negligibleRate = 1e-6
	if rate < negligibleRate {
		return
	}
	if axis == o.Dim {
		step := o.propose(p)
		for a := range step {
			step[a] = rate * (x[a] - o.Nodes[p][a])
		}
		return
	}
	kernel, i := o.kernels[axis], o.Index(p, axis)
	for k := -min(len(kernel)-1, i); k < min(len(kernel), o.Shape[axis]-i); k++ {
		o.attract(x, p+k*o.Stride[axis], axis+1, rate*kernel[max(k, -k)])
	}
}
