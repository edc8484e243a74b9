package tune

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A landscape is a standard test function over a box, with its least value.
type landscape struct {
	name   string
	f      func([]float64) float64
	lo, hi []float64
	least  float64
}

var landscapes = []landscape{
	{"Branin", functions.BraninHoo{}.Func, []float64{-5, 0}, []float64{10, 15}, 0.397887},
	{"six-hump camel", functions.CamelSix{}.Func, []float64{-3, -2}, []float64{3, 2}, -1.031629},
	{"Rosenbrock", functions.ExtendedRosenbrock{}.Func, []float64{-2, -2, -2}, []float64{2, 2, 2}, 0},
	{"Ackley", functions.Ackley{}.Func, []float64{-10, -20, -10, -20}, []float64{20, 10, 20, 10}, 0},
	{"Levy", functions.Levy{}.Func, []float64{-10, -10, -10, -10}, []float64{10, 10, 10, 10}, 0},
}

func number(s Setting, name string) float64 {
	v, _ := strconv.ParseFloat(s[name], 64)
	return v
}

// regret searches l in so many runs, whose noise is 5% of the excess over the least
// value, plus 0.02. It returns the true excess at the setting that measured best.
func (l landscape) regret(length int, seed uint64, next func(Space, []Run) Setting) float64 {
	var space Space
	for i := range l.lo {
		space = append(space, Real(fmt.Sprint("x", i), l.lo[i], l.hi[i]))
	}
	excess := func(s Setting) float64 {
		x := make([]float64, len(space))
		for i, p := range space {
			x[i] = number(s, p.name)
		}
		return l.f(x) - l.least
	}
	noise := rand.New(rand.NewPCG(seed, 1))
	var runs []Run
	for range length {
		s := next(space, runs)
		runs = append(runs, Run{Setting: s, Objective: excess(s)*(1+0.05*noise.NormFloat64()) + 0.02*noise.NormFloat64()})
	}
	best, _ := Best(runs, Options{})
	return excess(best.Setting)
}

func suggest(t testing.TB, space Space, runs []Run, opts Options) Setting {
	t.Helper()
	s, err := Suggest(space, runs, opts)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBeatsRandomSearch(t *testing.T) {
	if testing.Short() {
		t.Skip("100 searches")
	}
	median := func(v []float64) float64 { slices.Sort(v); return (v[9] + v[10]) / 2 }
	for _, l := range landscapes {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			var tuned, random []float64
			for seed := range uint64(20) {
				tuned = append(tuned, l.regret(40, seed, func(space Space, runs []Run) Setting { return suggest(t, space, runs, Options{Seed: seed}) }))
				dice := rand.New(rand.NewPCG(seed, 2))
				random = append(random, l.regret(40, seed, func(space Space, _ []Run) Setting {
					return space.setting((&suggester{space: space, random: dice}).anywhere())
				}))
			}
			t.Logf("median regret: tuned %.3g, random %.3g", median(tuned), median(random))
			if median(tuned) >= median(random) {
				t.Fail()
			}
		})
	}
}

func TestMixedSpaceWithFailures(t *testing.T) {
	space := Space{Int("block", 1, 1024).Log(), Real("omega", -1, 1), Choice("order", "ijk", "ikj", "kij")}
	opts := Options{Maximize: true, Seed: 3}
	var runs []Run
	for range 40 {
		s := suggest(t, space, runs, opts)
		block, omega := number(s, "block"), number(s, "omega")
		if block != math.Trunc(block) || block < 1 || block > 1024 || math.Abs(omega) > 1 {
			t.Fatalf("%v is out of bounds", s)
		}
		r := Run{Setting: s, Objective: -math.Abs(math.Log2(block/32)) - 4*omega*omega}
		if s["order"] != "ikj" {
			r.Objective -= 3
		}
		if block > 200 {
			r.Failure = "out of memory"
		}
		runs = append(runs, r)
	}
	if best, _ := Best(runs, opts); best.Objective < -0.25 {
		t.Errorf("best is %v", best)
	}
	if late := slices.DeleteFunc(slices.Clone(runs[10:]), func(r Run) bool { return !r.Failed() }); len(late) > 3 {
		t.Errorf("the search kept failing: %v", late)
	}
	for _, threads := range []int{1, 8} {
		testenv.WithThreads(threads, func() {
			if again := suggest(t, space, runs[:39], opts); !maps.Equal(again, runs[39].Setting) {
				t.Errorf("got %v, then %v", runs[39].Setting, again)
			}
		})
	}
}

func TestSmallSpaceIsExhaustedBeforeARepeat(t *testing.T) {
	space := Space{Int("n", 1, 4), Choice("c", "a", "b", "c"), Real("fixed", 2, 2)}
	seen := map[string]bool{}
	var runs []Run
	for i := range 20 {
		s := suggest(t, space, runs, Options{})
		r := Run{Setting: s, Objective: number(s, "n")}
		if s["c"] == "a" {
			r.Failure = "crash"
		}
		if seen[space.Format(s)] != (i >= 12) || i >= 12 && r.Failed() {
			t.Fatalf("run %d is %v", i, s)
		}
		seen[space.Format(s)], runs = true, append(runs, r)
	}
}

func TestManyRuns(t *testing.T) {
	var runs []Run
	for n := range 1000 {
		runs = append(runs, Run{Setting: Setting{"n": strconv.Itoa(2 * n)}, Objective: math.Abs(float64(2*n - 701))})
	}
	if s := suggest(t, Space{Int("n", 0, 2000)}, runs, Options{}); math.Abs(number(s, "n")-701) > 20 {
		t.Errorf("got %v", s)
	}
}

func TestGradientEqualsFiniteDifferences(t *testing.T) {
	s := suggester{space: Space{Real("x", 0, 1), Choice("c", "a", "b", "c")}, random: rand.New(rand.NewPCG(1, 1))}
	for range 12 {
		s.trials = append(s.trials, trial{s.anywhere(), float64(len(s.trials))})
	}
	g, theta, got := s.model(), []float64{-1, 0.3, 0.2, -2}, make([]float64, 4)
	g.gradient(got, theta)
	if want := fd.Gradient(nil, g.cost, theta, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}
