package insight_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func meet(work, call int) act { return act{work: work, call: call, members: []int{0, 1}} }

func times(n int, acts ...act) []act { return slices.Repeat(acts, n) }

// when returns some acts if a condition holds.
func when(holds bool, acts ...act) []act {
	if !holds {
		return nil
	}
	return acts
}

// inStep returns the trace of some ranks that all make the same collective calls, and the second at
// which each act ends. Noise is the share by which a burst may be longer or shorter.
func inStep(t *testing.T, ranks int, acts []act, noise float64, seed uint64) (*insight.Trace, []float64) {
	t.Helper()
	var text strings.Builder
	var ends []float64
	random, now := rand.New(rand.NewPCG(seed, 1)), 0
	for _, a := range acts {
		own, end := slices.Repeat([]act{a}, ranks), now
		for rank := range own {
			own[rank].work += int(noise * (2*random.Float64() - 1) * float64(a.work))
			end = max(end, now+own[rank].work+1)
		}
		var lines []line
		for rank, a := range own {
			a.begin, a.end = now+a.work, end
			lines = append(lines, a.lines(rank)...)
		}
		slices.SortStableFunc(lines, func(a, b line) int { return a.time - b.time })
		for _, l := range lines {
			text.WriteString(l.text + "\n")
		}
		now, ends = end, append(ends, float64(end)/1e6)
	}
	all := header(now, fmt.Sprintf("%d(%s)", ranks, strings.Repeat(",1:1", ranks)[1:])) + text.String()
	return testenv.Must(insight.Read(t.Context(), strings.NewReader(all), insight.Options{})), ends
}

// loops has the calls of iteration i of n in some programs.
var loops = map[string]func(i, n int, random *rand.Rand) []act{
	"one call": func(_, _ int, _ *rand.Rand) []act { return []act{meet(10*ms, barrier)} },
	"three phases": func(_, _ int, _ *rand.Rand) []act {
		return []act{meet(2*ms, bcast), meet(7*ms, reduce), meet(ms, barrier)}
	},
	"one call twice": func(_, _ int, _ *rand.Rand) []act { return []act{meet(10*ms, barrier), meet(100, barrier)} },
	"each call twice": func(_, _ int, _ *rand.Rand) []act {
		return append(times(2, meet(4*ms, alltoall)), times(2, meet(ms, allreduce))...)
	},
	"a light solver": func(_, _ int, random *rand.Rand) []act {
		return slices.Concat(times(1, meet(6*ms, bcast)), times(10+random.IntN(10), meet(200, barrier)), times(1, meet(ms, reduce)))
	},
	"a heavy solver": func(_, _ int, random *rand.Rand) []act {
		return append(times(1, meet(300, allgather)), times(3+random.IntN(15), meet(ms, alltoall), meet(100, allreduce))...)
	},
	"a solver before the step's end": func(_, _ int, random *rand.Rand) []act {
		return append(times(4+random.IntN(12), meet(ms, allreduce)), meet(200, allgather))
	},
	"a solver with no call of its own": func(_, _ int, random *rand.Rand) []act {
		return append(times(1, meet(8*ms, allreduce)), times(4+random.IntN(12), meet(ms, allreduce))...)
	},
	"a solver of fixed length": func(_, _ int, _ *rand.Rand) []act {
		return append(times(1, meet(5*ms, allgather)), times(12, meet(ms, allreduce))...)
	},
	"two stages": func(_, _ int, _ *rand.Rand) []act { return append(times(2, meet(5*ms, alltoall)), meet(50, allreduce)) },
	"four stages": func(_, _ int, _ *rand.Rand) []act {
		return append(times(4, meet(2*ms, alltoall), meet(ms, allgather)), meet(50, allreduce))
	},
	"six stages": func(_, _ int, _ *rand.Rand) []act { return append(times(6, meet(2*ms, alltoall)), meet(50, allreduce)) },
	"two solvers": func(_, _ int, random *rand.Rand) []act {
		first, second := times(3+random.IntN(8), meet(ms, allreduce)), times(10+random.IntN(20), meet(400, allreduce))
		return slices.Concat(times(1, meet(2*ms, allgather)), first, times(1, meet(2*ms, alltoall)), second)
	},
	"a solver of one to three sweeps": func(_, _ int, random *rand.Rand) []act {
		return append(times(1, meet(2*ms, allgather)), times(1+random.IntN(3), meet(3*ms, alltoall), meet(50, allreduce))...)
	},
	"a V-cycle": func(_, _ int, _ *rand.Rand) (acts []act) {
		for _, work := range []int{8000, 1000, 130, 20, 130, 1000, 8000} {
			acts = append(acts, meet(work, alltoall))
		}
		return append(acts, meet(100, allreduce))
	},
	"one call after unequal work": func(_, _ int, _ *rand.Rand) []act { return []act{meet(6*ms, allreduce), meet(3*ms, allreduce)} },
	"checkpoints that outlast the steps": func(i, _ int, _ *rand.Rand) []act {
		return append([]act{meet(8*ms, alltoall), meet(100, allreduce)}, when(i%5 == 2, meet(100*ms, barrier))...)
	},
	"checkpoints": func(i, _ int, _ *rand.Rand) []act {
		return append([]act{meet(8*ms, barrier), meet(2*ms, reduce)}, when(i%7 == 3, meet(25*ms, bcast))...)
	},
	"checkpoints from the first step": func(i, _ int, _ *rand.Rand) []act {
		return append([]act{meet(8*ms, barrier), meet(2*ms, allreduce)}, when(i%5 == 0, meet(15*ms, allgather))...)
	},
	"a norm in every fifth step": func(i, _ int, _ *rand.Rand) []act {
		return append(times(1, meet(10*ms, alltoall)), when(i%5 == 4, meet(300, allreduce))...)
	},
	"output in every third step": func(i, _ int, _ *rand.Rand) []act {
		return append([]act{meet(8*ms, alltoall), meet(2*ms, allreduce)}, when(i%3 == 2, meet(ms, reduce))...)
	},
	"stragglers": func(i, _ int, _ *rand.Rand) []act {
		if slices.Contains([]int{1, 7, 12, 30}, i) {
			return []act{meet(40*ms, alltoall), meet(ms, allreduce)}
		}
		return []act{meet(8*ms, alltoall), meet(ms, allreduce)}
	},
	"growing work": func(i, _ int, _ *rand.Rand) []act { return []act{meet(3*ms*(i+1), alltoall), meet(100, allreduce)} },
	"shrinking work": func(i, n int, _ *rand.Rand) []act {
		return []act{meet(ms*(n-i)*(n-i), allgather), meet(100, allreduce)}
	},
	"a change of pace": func(i, n int, _ *rand.Rand) []act {
		return []act{meet(4*ms+20*ms*(2*i/n), alltoall), meet(100, allreduce)}
	},
	"a change of calls": func(i, n int, _ *rand.Rand) []act {
		return append([]act{meet(8*ms, alltoall), meet(ms, allreduce)}, when(2*i >= n, meet(6*ms, allgather))...)
	},
}

func TestIterationsAreFoundBetweenStartUpAndShutDown(t *testing.T) {
	if testing.Short() {
		t.Skip("analyses hundreds of traces")
	}
	for name, iteration := range loops {
		for _, n := range []int{8, 10, 40} {
			for seed, noise := range []float64{0, 0.03, 0.2} {
				t.Run(fmt.Sprint(name, "/", n, "/", noise), func(t *testing.T) {
					acts := []act{meet(60*ms, bcast), meet(10, bcast), meet(10, bcast), meet(10, bcast), meet(500, barrier)}
					startUp, random := len(acts), rand.New(rand.NewPCG(uint64(seed), 0))
					for i := range n {
						acts = append(acts, iteration(i, n, random)...)
					}
					trace, ends := inStep(t, 2, append(acts, meet(45*ms, reduce)), noise, uint64(seed))
					checkFocus(t, trace, n, ends[startUp-1], ends[len(acts)-1])
				})
			}
		}
	}
}

func TestShortAndLongLoops(t *testing.T) {
	for _, name := range []string{"one call", "three phases", "one call twice", "a light solver", "checkpoints", "four stages"} {
		for _, n := range []int{3, 4, 6, 120} {
			t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) {
				acts, random := []act{meet(2*ms, allgather+1)}, rand.New(rand.NewPCG(1, 0))
				for i := range n {
					acts = append(acts, loops[name](i+4, n, random)...)
				}
				trace, ends := inStep(t, 2, acts, 0.03, 0)
				checkFocus(t, trace, n, ends[0], ends[len(acts)-1])
			})
		}
	}
}

func checkFocus(t *testing.T, trace *insight.Trace, n int, begin, end float64) {
	t.Helper()
	f := report(t, trace, nil).Focus
	if f == nil {
		t.Fatal("there is no focus")
	}
	if tolerance := (end - begin) / float64(n) / 4; f.Iterations != n || max(f.Begin-begin, begin-f.Begin, f.End-end, end-f.End) > tolerance {
		t.Errorf("got %d iterations from %g to %g, not %d from %g to %g", f.Iterations, f.Begin, f.End, n, begin, end)
	}
}

func TestASetUpLoopIsNotTheFocus(t *testing.T) {
	for name, setUp := range map[string][]act{
		"other calls":     times(40, meet(4*ms, bcast)),
		"a shared call":   times(40, meet(4*ms, allreduce)),
		"the same, brief": times(30, meet(20, alltoall), meet(20, allreduce)),
	} {
		t.Run(name, func(t *testing.T) {
			trace, ends := inStep(t, 2, slices.Concat(setUp, times(10, meet(9*ms, alltoall), meet(ms, allreduce)), times(20, meet(500, reduce))), 0.05, 1)
			checkFocus(t, trace, 10, ends[len(setUp)-1], ends[len(setUp)+19])
		})
	}
}

func TestStartUpInTheFirstIterationIsCutOff(t *testing.T) {
	step := []act{meet(100, allgather), meet(ms, alltoall), meet(9*ms, allreduce)}
	for slow := range 2 {
		acts := times(10, step...)
		acts[slow].work += 8 * ms
		trace, ends := inStep(t, 2, acts, 0, 0)
		checkFocus(t, trace, 10, 0.008, ends[len(ends)-1])
	}
}

func TestADelayInTheFirstIterationIsNoStartUp(t *testing.T) {
	for _, c := range []struct{ rank, act int }{{5, 0}, {5, 1}, {0, 1}} {
		r := onEight(t, 0.03, func(rank, step int) []act {
			acts := []act{{work: ms, call: allgather, members: eight}, {work: ms, call: alltoall, members: eight}, {work: 9 * ms, call: allreduce, members: eight}}
			acts[c.act].work += plus(step == 0 && rank == c.rank, 8*ms)
			return acts
		})
		if f := r.Findings[0]; r.Focus.Iterations != 16 || r.Focus.Begin != 0 || f.Rank != c.rank || f.Part != "" {
			t.Errorf("%v: the focus is %d iterations from %g s, and the finding %v", c, r.Focus.Iterations, r.Focus.Begin, f)
		}
	}
}

func TestRunsWithoutALoopHaveNoFocus(t *testing.T) {
	const initialise, finalise = 31, 32
	programs := map[string][]act{
		"two steps":                  slices.Concat(times(1, meet(10*ms, initialise)), times(2, meet(10*ms, allreduce)), times(1, meet(10*ms, finalise))),
		"input, and then one phase":  append(times(33, meet(ms, bcast)), meet(300*ms, barrier)),
		"one phase, and then output": append(times(1, meet(300*ms, barrier)), times(33, meet(300, reduce))...),
		"other calls at a like pace": nil,
	}
	for call := 7; call < 19; call++ {
		programs["other calls at a like pace"] = append(programs["other calls at a like pace"], meet(10*ms, call))
	}
	for seed := range uint64(180) {
		random, name := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("random ", seed)
		for range 10 + seed%60 {
			programs[name] = append(programs[name], meet(100+random.IntN(20*ms), 7+random.IntN(3+int(seed/30))))
		}
	}
	for name, acts := range programs {
		trace, _ := inStep(t, 2, acts, 0.02, 0)
		if r := report(t, trace, nil); r.Focus != nil {
			t.Errorf("%s has %d iterations from %g to %g of %g", name, r.Focus.Iterations, r.Focus.Begin, r.Focus.End, r.End)
		} else if !says(r, "No iterations") {
			t.Errorf("%s: the notes are %v", name, r.Gaps)
		}
	}
}
