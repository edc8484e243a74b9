package insight_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

func meet(work, call int) act { return act{work: work, call: call, members: []int{0, 1}} }

// loops has the calls of one iteration of some programs. The generator is the same on each rank.
var loops = map[string]func(i int, random *rand.Rand) []act{
	"one call":       func(int, *rand.Rand) []act { return []act{meet(10*ms, barrier)} },
	"three phases":   func(int, *rand.Rand) []act { return []act{meet(2*ms, bcast), meet(7*ms, reduce), meet(ms, barrier)} },
	"one call twice": func(int, *rand.Rand) []act { return []act{meet(10*ms, barrier), meet(100, barrier)} },
	"a solver of varying length": func(_ int, random *rand.Rand) []act {
		acts := []act{meet(6*ms, bcast)}
		for range 10 + random.IntN(10) {
			acts = append(acts, meet(200, barrier))
		}
		return append(acts, meet(ms, reduce))
	},
	"checkpoints": func(i int, _ *rand.Rand) []act {
		acts := []act{meet(8*ms, barrier), meet(2*ms, reduce)}
		if i%7 == 3 {
			acts = append(acts, meet(25*ms, bcast))
		}
		return acts
	},
	"growing work": func(i int, _ *rand.Rand) []act { return []act{meet(8*ms+40*i, reduce), meet(2*ms, barrier)} },
}

func TestIterationsAreFoundBetweenStartUpAndShutDown(t *testing.T) {
	for name, iteration := range loops {
		for _, n := range []int{6, 20, 120} {
			for _, noise := range []float64{0, 0.03, 0.2} {
				t.Run(fmt.Sprint(name, "/", n, "/", noise), func(t *testing.T) {
					startUp := []act{meet(60*ms, bcast), meet(10, bcast), meet(10, bcast), meet(10, bcast), meet(500, barrier)}
					s := make(script, 2)
					for rank := range s {
						shared, own := rand.New(rand.NewPCG(1, 0)), rand.New(rand.NewPCG(2, uint64(rank)))
						s[rank] = append(s[rank], startUp...)
						for i := range n {
							for _, a := range iteration(i, shared) {
								a.work += int(noise * (2*own.Float64() - 1) * float64(a.work))
								s[rank] = append(s[rank], a)
							}
						}
						s[rank] = append(s[rank], meet(45*ms, reduce))
					}
					text, _ := s.play()
					f := analyze(t, text).Focus
					if f == nil || f.Iterations != n {
						t.Fatalf("got %+v", f)
					}
					within(t, "the beginning", f.Begin, float64(s[0][len(startUp)-1].end)/1e6, 0.002)
					within(t, "the end", f.End, float64(s[0][len(s[0])-2].end)/1e6, 0.003)
				})
			}
		}
	}
}

func TestWorkThatDoublesHasNoFocus(t *testing.T) {
	text, _ := spmd(2, 12, func(_, step int) []act { return []act{meet(10<<step, bcast), meet(1, reduce)} }).play()
	if r := analyze(t, text); r.Focus != nil || !says(r, "No iterations") {
		t.Errorf("got %+v", r.Focus)
	}
}

func TestWindowsAddUp(t *testing.T) {
	for _, name := range []string{"phases", "recorded/hybrid", "recorded/off", "recorded/opencl", "recorded/burst"} {
		trace := read(t, name)
		whole := report(t, trace, nil)
		var runtime, useful, waiting, kernels float64
		const parts = 3
		for i := range parts {
			at := func(i int) time.Duration { return time.Duration(whole.End*1e9*float64(i)/parts + 0.5) }
			r, err := trace.Analyze(t.Context(), insight.AnalyzeOptions{From: at(i), To: at(i + 1)})
			if err != nil {
				t.Fatal(err)
			}
			checkLaws(t, r)
			if r.Focus.Begin != at(i).Seconds() && !near(r.Focus.Begin, at(i).Seconds()) || r.Focus.Useful != r.Useful {
				t.Errorf("%s: the focus is %+v", name, r.Focus)
			}
			runtime, useful, waiting, kernels = runtime+r.Runtime, useful+r.Useful, waiting+r.Waiting, kernels+r.DeviceUseful
		}
		within(t, name+"'s runtime", runtime, whole.Runtime, 0.002)
		if !near(useful, whole.Useful) || !near(waiting, whole.Waiting) || !near(kernels, whole.DeviceUseful) {
			t.Errorf("%s: the windows have %g s useful, %g s of waiting and %g s of kernels", name, useful, waiting, kernels)
		}
	}
}

// Each rank is slow in one of two clusters within one step, so evening out either gains nothing.
func TestImbalancesThatCancelSaveNothing(t *testing.T) {
	text, _ := spmd(2, 4, func(rank, _ int) []act {
		return []act{{work: 100 + 50*rank, call: irecv}, meet(150-50*rank, barrier)}
	}).play()
	trace, err := insight.Read(t.Context(), strings.NewReader(text), insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int32]int32{}
	threads := trace.Bursts().Record.Column(2).(*array.Int32).Int32Values()
	for _, c := range report(t, trace, func(row int) int32 { seen[threads[row]]++; return seen[threads[row]] % 2 }).Clusters {
		if c.LoadBalance > 0.85 || c.Saving > 1e-12 || c.StepSaving > 1e-12 {
			t.Errorf("got %+v", c)
		}
	}
}
