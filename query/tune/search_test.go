package tune

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// noises are simulated disturbances of run number i, of about one unit.
var noises = map[string]func(r *rand.Rand, i int) float64{
	"normal":   func(r *rand.Rand, _ int) float64 { return r.NormFloat64() },
	"skewed":   func(r *rand.Rand, _ int) float64 { return math.Exp(r.NormFloat64()) },
	"drifting": func(r *rand.Rand, i int) float64 { return r.NormFloat64()/2 + float64(i)/10 },
	"coarse":   func(r *rand.Rand, _ int) float64 { return float64(r.IntN(2)) },
}

// winners returns the share of so many simulated searches that announce a winner. Over
// its range, the parameter moves the objective by so many units of the noise.
func winners(searches, runs int, effect float64, noise func(*rand.Rand, int) float64) float64 {
	var announced float64
	for seed := range uint64(searches) {
		s := Search{Space: Space{Int("x", 0, 100)}, Options: Options{Seed: seed}, Runs: runs, Repeats: 5}
		random := rand.New(rand.NewPCG(seed, 7))
		var made []Run
		for next := testenv.Must(s.Next(nil)); next.Setting != nil; next = testenv.Must(s.Next(made)) {
			next.Objective = 100 + effect*number(next.Setting, "x")/100 + noise(random, len(made))
			made = append(made, next)
		}
		if v, _ := s.Verdict(made); !v.Noise {
			announced++
		}
	}
	return announced / float64(searches)
}

func TestNoiseIsNoWinner(t *testing.T) {
	for name, noise := range noises {
		if share := winners(200, 6, 0, noise); share > 0.05 {
			t.Errorf("%s noise: a winner in %.0f%% of the searches", name, 100*share)
		}
	}
	if share := winners(50, 12, 10, noises["normal"]); share < 0.9 {
		t.Errorf("a clear effect is found in only %.0f%% of the searches", 100*share)
	}
}

// BenchmarkWinners reports how often a search of the default length announces a
// winner. Give -benchtime 1x.
func BenchmarkWinners(b *testing.B) {
	for name, noise := range noises {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(100*winners(400, 40, 0, noise), "%-no-effect")
				b.ReportMetric(100*winners(100, 40, 5, noise), "%-effect-5")
				b.ReportMetric(100*winners(100, 40, 10, noise), "%-effect-10")
			}
		})
	}
}

func TestVerdictInWords(t *testing.T) {
	s := Search{Space: Space{Choice("c", "a", "b", "c")}, Runs: 3, Repeats: 3}
	say := func(values map[string][]float64) string {
		var made []Run
		for next := testenv.Must(s.Next(nil)); next.Setting != nil; next = testenv.Must(s.Next(made)) {
			c := next.Setting["c"]
			next.Objective, values[c] = values[c][0], values[c][1:]
			made = append(made, next)
		}
		v, _ := s.Verdict(made)
		return v.Format(s.Space)
	}
	got := say(map[string][]float64{"a": {0, 2, 3, 4}, "b": {9, 1, 2, 3}, "c": {9, 50, math.NaN(), 50.5}})
	want := `MEAN   STD DEV  LEAST  GREATEST  RUNS  SETTING
2      1        1      3         3     c=b
3      1        2      4         3     c=a
50.25  0.35     50     50.5      2     c=c (1 more failed)
the best cannot be told from c=a
best of 3 runs: c=b: 2
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
	if got := say(map[string][]float64{"a": {0, 2, 3, 4}, "b": {9, 1, 2, 3}, "c": {9, 1, 5, 3}}); !strings.Contains(got, "no winner") {
		t.Errorf("got\n%s", got)
	}
}
