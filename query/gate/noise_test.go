package gate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
)

// A noise returns what a run measures of a region's cost, given a normal deviate of the whole run.
type noise func(random *rand.Rand, run float64, region int, cost float64) float64

var noises = []struct {
	name string
	noise
}{
	{"normal 2%", func(r *rand.Rand, _ float64, _ int, cost float64) float64 { return cost * (1 + 0.02*r.NormFloat64()) }},
	{"log-normal 20%", func(r *rand.Rand, _ float64, _ int, cost float64) float64 {
		return cost * math.Exp(0.2*r.NormFloat64())
	}},
	{"whole run 10%", func(r *rand.Rand, run float64, _ int, cost float64) float64 {
		return cost * math.Exp(0.1*run+0.01*r.NormFloat64())
	}},
	{"1% to 40% by region", func(r *rand.Rand, _ float64, region int, cost float64) float64 {
		return cost * math.Exp([]float64{0.01, 0.02, 0.01, 0.05, 0.01, 0.4, 0.15}[region%7]*r.NormFloat64())
	}},
	{"one region in ten 30%", func(r *rand.Rand, _ float64, region int, cost float64) float64 {
		if region%10 == 0 {
			return cost * math.Exp(0.3*r.NormFloat64())
		}
		return cost * (1 + 0.02*r.NormFloat64())
	}},
	{"delays with a heavy tail", func(r *rand.Rand, _ float64, _ int, cost float64) float64 {
		return cost * (0.9 + 0.1*distuv.Pareto{Xm: 1, Alpha: 1.5, Src: r}.Rand())
	}},
	{"two speeds", func(r *rand.Rand, _ float64, _ int, cost float64) float64 {
		return cost * (1 + 0.3*float64(r.IntN(2)) + 0.01*r.NormFloat64())
	}},
	{"2,000 samples", func(r *rand.Rand, _ float64, _ int, cost float64) float64 {
		return distuv.Poisson{Lambda: 2000 * cost, Src: r}.Rand() / 2000
	}},
}

// simulatedRuns returns runs of a second, whose regions have a share that falls with their number.
// The second is slower by a factor.
func simulatedRuns(random *rand.Rand, measure noise, runs, regions int, slower float64) *query.Ensemble {
	harmonic := 0.0
	for i := range regions {
		harmonic += 1 / float64(i+1)
	}
	e := new(query.Ensemble)
	var b calltree.Builder
	for range runs {
		b.Reset()
		time, run := b.Metric(calltree.Metric{Name: "time", Unit: "sec"}), random.NormFloat64()
		for i := range regions {
			cost := 1 / float64(i+1) / harmonic
			if i == 1 {
				cost *= slower
			}
			if v := measure(random, run, i, cost); v > 0 {
				b.Add(b.Path("main", fmt.Sprint("phase", i%4), fmt.Sprint("region", i)), time, v)
			}
		}
		e.Profiles = append(e.Profiles, b.Profile())
	}
	return e
}

// alarms returns how many of some pairs of sides are called a regression.
func alarms(pairs int, measure noise, runs, regions int, slower float64) (count int) {
	for seed := range pairs {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(1000*runs+regions)))
		base, changed := simulatedRuns(random, measure, runs, regions, 1), simulatedRuns(random, measure, runs, regions, slower)
		if testenv.Must(Judge(base, changed, Options{})).Verdict == Regressed {
			count++
		}
	}
	return count
}

func TestNoiseRaisesFewAlarms(t *testing.T) {
	if testing.Short() {
		t.Skip("makes many comparisons")
	}
	const pairs = 100
	for _, n := range noises {
		if count := alarms(pairs, n.noise, 3, 30, 1) + alarms(pairs, n.noise, 5, 5, 1); count > 2*pairs/20 {
			t.Errorf("%s: %d false alarms in %d", n.name, count, 2*pairs)
		}
	}
}

func TestPlantedRegressionsAreFound(t *testing.T) {
	if count := alarms(50, noises[0].noise, 5, 30, 1.15); count < 49 {
		t.Errorf("%d of 50 regressions of 15%% were found", count)
	}
	if count := alarms(50, noises[0].noise, 10, 30, 1.02); count > 2 {
		t.Errorf("%d of 50 slowdowns under the threshold were called regressions", count)
	}
}

// BenchmarkRates gives the figures of docs/profiles.md. Run it with -v -benchtime 1x.
func BenchmarkRates(b *testing.B) {
	const pairs = 1000
	for _, n := range noises {
		b.Run(n.name, func(b *testing.B) {
			var line strings.Builder
			for _, runs := range []int{3, 5, 10} {
				fmt.Fprintf(&line, "%d runs:", runs)
				for _, regions := range []int{2, 10, 50, 300} {
					fmt.Fprintf(&line, " %.1f", 100*float64(alarms(pairs, n.noise, runs, regions, 1))/pairs)
				}
				line.WriteString("; ")
			}
			b.Logf("false alarms in %% with 2, 10, 50 and 300 regions: %s", &line)
			line.Reset()
			for _, runs := range []int{3, 5, 10} {
				fmt.Fprintf(&line, "%d runs:", runs)
				for _, slower := range []float64{1.1, 1.25, 2} {
					fmt.Fprintf(&line, " %.0f", float64(alarms(200, n.noise, runs, 50, slower))/2)
				}
				line.WriteString("; ")
			}
			b.Logf("found in %% of one region in 50 that is 10%%, 25%% and 100%% slower: %s", &line)
		})
	}
}
