package simulate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	cyclesPerNanosecond = 2.5
	latency             = 2000 // of a call of MPI, in nanoseconds
)

// A turn is one task's pass through one phase. Times are in nanoseconds.
type turn struct {
	begin, call, leave   int64
	instructions, cycles int64
	misses               float64 // a factor near 1 on the phase's rates of misses
}

// A round is all tasks' pass through one phase.
type round struct {
	step, phase int
	first       bool // of its step
	turns       []turn
}

// run calls each for every round, and returns the time at which the last one ends.
func run(ctx context.Context, o Options, each func(*round) error) (int64, error) {
	random := rand.New(rand.NewPCG(o.Seed, 0x707276))
	r := &round{turns: make([]turn, o.Tasks)}
	var end int64
	for r.step = 0; r.step < o.Steps; r.step++ {
		r.first = true
		for i, p := range o.Phases {
			if r.step%max(p.Every, 1) != 0 {
				continue
			}
			r.phase = i
			r.compute(p, random)
			if d := o.Delay; r.first && r.step == d.Step && d.Duration > 0 {
				r.turns[d.Task-1].call += int64(min(d.Duration, 1<<62))
			}
			end = r.communicate(p)
			if end >= 1<<61 {
				return 0, errors.New("simulate: the run lasts more than 2^61 ns")
			}
			if err := each(r); err != nil {
				return 0, err
			}
			r.first = false
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	return end, nil
}

func (r *round) compute(p Phase, random *rand.Rand) {
	vary := func(spread float64) float64 { return math.Exp(spread * min(max(random.NormFloat64(), -4), 4)) }
	for i := range r.turns {
		t := &r.turns[i]
		instructions, slowdown := p.Instructions*vary(2*p.Spread), vary(p.Spread)
		cycles := min(instructions/p.IPC*slowdown, 1e18)
		t.instructions, t.cycles, t.misses = max(int64(instructions), 1), max(int64(cycles), 1), slowdown*vary(p.Spread)
		t.begin = t.leave
		t.call = t.begin + max(int64(cycles/cyclesPerNanosecond), 1)
	}
}

// communicate lets each task leave once those that it waits for have arrived,
// and returns when the last one does.
func (r *round) communicate(p Phase) int64 {
	last := slices.MaxFunc(r.turns, func(a, b turn) int { return cmp.Compare(a.call, b.call) }).call
	for i := range r.turns {
		t := &r.turns[i]
		t.leave = last + latency
		if !p.Collective {
			t.leave = max(t.call, r.turns[(i+len(r.turns)-1)%len(r.turns)].call) + latency
		}
	}
	return last + latency
}
