package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// knownLaws are costs of the kinds that programs have. The last ones are of no form that a model can take.
var knownLaws = []struct {
	name string
	cost func(p float64) float64
}{
	{"constant", func(float64) float64 { return 3 }},
	{"tree", func(p float64) float64 { return 1 + 0.5*math.Log2(p) }},
	{"squared tree", func(p float64) float64 { return 2 + 0.1*math.Log2(p)*math.Log2(p) }},
	{"root", func(p float64) float64 { return 2 + math.Sqrt(p) }},
	{"cube root", func(p float64) float64 { return 2 * math.Cbrt(p) }},
	{"linear", func(p float64) float64 { return 5 + 0.2*p }},
	{"sort", func(p float64) float64 { return 1 + 0.05*p*math.Log2(p) }},
	{"three halves", func(p float64) float64 { return 1 + 0.02*p*math.Sqrt(p) }},
	{"square", func(p float64) float64 { return 4 + 0.01*p*p }},
	{"cube", func(p float64) float64 { return 0.001 * p * p * p }},
	{"ideal", func(p float64) float64 { return 100 / p }},
	{"Amdahl", func(p float64) float64 { return 2 + 100/p }},
	{"strong with a tree", func(p float64) float64 { return 200/p + 0.5*math.Log2(p) }},
	{"strong with a gather", func(p float64) float64 { return 200/p + 0.05*p }},
	{"levels off", func(p float64) float64 { return 5 * (p - 1) / p }},
	{"odd power", func(p float64) float64 { return math.Pow(p, 1.15) }},
}

// simulate measures a cost at sizes that double from 4, with relative noise.
func simulate(random *rand.Rand, cost func(float64) float64, sizes, repetitions int, noise float64) (points []Point) {
	for i := range sizes {
		p := Point{At: []float64{float64(int(4) << i)}}
		for range repetitions {
			p.Values = append(p.Values, cost(p.At[0])*(1+noise*random.NormFloat64()))
		}
		points = append(points, p)
	}
	return points
}

// trial returns the errors at 8 times the largest size in ascending order, and how many intervals hold the truth.
func trial(cost func(float64) float64, seeds, sizes, repetitions int, noise float64) (errors []float64, covered int) {
	for seed := range seeds {
		points := simulate(rand.New(rand.NewPCG(uint64(seed), 18)), cost, sizes, repetitions, noise)
		far := 8 * points[sizes-1].At[0]
		got := testenv.Must(Fit([]string{"p"}, points)).Predict(far)
		errors = append(errors, math.Abs(got.Value/cost(far)-1))
		if got.Low <= cost(far) && cost(far) <= got.High {
			covered++
		}
	}
	slices.Sort(errors)
	return errors, covered
}

func TestPredictionsAtEightTimesTheSize(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many series")
	}
	const seeds = 6
	covered := 0
	for _, law := range knownLaws {
		errors, in := trial(law.cost, seeds, 5, 3, 0.01)
		if covered += in; errors[seeds-2] > 0.15 {
			t.Errorf("%s: the errors are %.3f", law.name, errors)
		}
	}
	if all := seeds * len(knownLaws); covered < all*95/100 {
		t.Errorf("%d of %d intervals hold the truth", covered, all)
	}
}

// BenchmarkAccuracy gives the figures of docs/profiles.md.
func BenchmarkAccuracy(b *testing.B) {
	const seeds = 50
	for _, c := range []struct {
		sizes, repetitions int
		noise              float64
	}{{5, 1, 0.01}, {5, 5, 0.01}, {6, 1, 0.01}, {5, 1, 0.05}} {
		b.Run(fmt.Sprint(c), func(b *testing.B) {
			var all []float64
			covered := 0
			for _, law := range knownLaws {
				errors, in := trial(law.cost, seeds, c.sizes, c.repetitions, c.noise)
				all, covered = append(all, errors...), covered+in
				if within, _ := slices.BinarySearch(errors, 0.15); within < seeds {
					b.Logf("%s: %d of %d within 15%%", law.name, within, seeds)
				}
			}
			slices.Sort(all)
			within, _ := slices.BinarySearch(all, 0.15)
			b.ReportMetric(100*all[len(all)/2], "median-%-error")
			b.ReportMetric(100*float64(within)/float64(len(all)), "%-within-15")
			b.ReportMetric(100*float64(covered)/float64(len(all)), "%-covered")
		})
	}
}

func TestExactLawsAreFound(t *testing.T) {
	for i, want := range map[int]string{0: "3", 1: "1 + 0.5 * log2(p)", 6: "1 + 0.05 * p * log2(p)", 9: "0.001 * p^3", 11: "2 + 100 * p^(-1)", 14: "5 - 5 * p^(-1)"} {
		points := simulate(rand.New(rand.NewPCG(1, 1)), knownLaws[i].cost, 5, 1, 0)
		if got := testenv.Must(Fit([]string{"p"}, points)).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoiseIsSeldomFitted(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many series")
	}
	const seeds = 40
	errors, _ := trial(knownLaws[0].cost, seeds, 5, 1, 0.1)
	if within, _ := slices.BinarySearch(errors, 0.15); within < seeds*4/5 {
		t.Errorf("the errors for a constant with 10%% noise are %.2f", errors)
	}
}

func TestFallingTimesStayPositive(t *testing.T) {
	for seed := range 20 {
		points := simulate(rand.New(rand.NewPCG(uint64(seed), 3)), func(p float64) float64 { return 10 - math.Log2(p) }, 5, 1, 0.03)
		if got := testenv.Must(Fit([]string{"p"}, points)).Predict(1 << 20); !(got.Low > 0 && got.Low <= got.Value && got.Value <= got.High) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestTwoParameters(t *testing.T) {
	for name, cost := range map[string]func(p, n float64) float64{
		"product":  func(p, n float64) float64 { return 1 + 0.001*n*math.Log2(p) },
		"sum":      func(p, n float64) float64 { return 1 + 0.1*p + 1e-6*n*n },
		"strong":   func(p, n float64) float64 { return n/p + 2*math.Log2(p) },
		"only one": func(_, n float64) float64 { return 0.01 * n * math.Log2(n) },
	} {
		random := rand.New(rand.NewPCG(4, 4))
		var points []Point
		for i := range 25 {
			p, n := float64(int(4)<<(i/5)), float64(int(100)<<(i%5))
			points = append(points, Point{[]float64{p, n}, []float64{cost(p, n) * (1 + 0.01*random.NormFloat64())}})
		}
		m := testenv.Must(Fit([]string{"p", "n"}, points))
		for _, at := range [][]float64{{512, 1600}, {64, 12800}, {512, 12800}} {
			if got, want := m.Predict(at...), cost(at[0], at[1]); math.Abs(got.Value/want-1) > 0.15 || want < got.Low || want > got.High {
				t.Errorf("%s is fitted as %v: at %v got %+v, want %v", name, m, at, got, want)
			}
		}
	}
}

func TestWhatHasNoModel(t *testing.T) {
	line := func(values ...float64) (points []Point) {
		for i, v := range values {
			points = append(points, Point{[]float64{float64(i + 1)}, []float64{v}})
		}
		return points
	}
	for want, points := range map[string][]Point{
		"at 2 values of p":       line(0, 1, 2),
		"no cost at the largest": line(1, 2, 3, 0),
		"not a positive number":  {{[]float64{0}, []float64{1}}},
	} {
		if _, err := Fit([]string{"p"}, points); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if m := testenv.Must(Fit([]string{"p"}, line(0, 0, 0))); m.String() != "0" || m.Predict(9) != (Prediction{}) {
		t.Errorf("got %v", m)
	}
}
