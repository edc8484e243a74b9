package model

import (
	"context"
	"fmt"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
)

// simulatedStudy returns runs whose solver scales strongly, and whose gather grows with the ranks.
func simulatedStudy(problems ...float64) *query.Ensemble {
	e := new(query.Ensemble)
	for _, n := range problems {
		for ranks := 4.0; ranks <= 64; ranks *= 2 {
			var b calltree.Builder
			time := b.Metric(calltree.Metric{Name: "time", Unit: "sec", Inclusive: true})
			b.Add(b.Path("main"), time, n/ranks+0.01*ranks)
			b.Add(b.Path("main", "gather"), time, 0.01*ranks)
			p := b.Profile()
			p.Metadata = map[string]string{"jobsize": fmt.Sprint(ranks), "nodes": fmt.Sprint(ranks / 4), "n": fmt.Sprint(n)}
			e.Profiles = append(e.Profiles, p)
		}
	}
	return e
}

func ExampleForecast() {
	outlook, err := Forecast(context.Background(), simulatedStudy(100), []Size{{Value: 1000}}, Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range outlook.Series[0].Regions {
		fmt.Printf("%v: %v, which is %.0f%% of the run\n", r.Path, r.Own.Model, 100*r.Share)
	}
	// Output:
	// [main gather]: 0.01 * jobsize, which is 99% of the run
	// [main]: 100 * jobsize^(-1), which is 1% of the run
}

func TestAnotherParameterMakesSeriesOrASecondAxis(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many series")
	}
	runs := simulatedStudy(100, 200, 400)
	apart := testenv.Must(Forecast(t.Context(), runs, []Size{{Value: 1000}}, Options{}))
	if len(apart.Series) != 3 || apart.Series[1].Setting != "n=200" || math.Abs(apart.Series[1].Regions[1].Stored.Value-10.2) > 1e-3 {
		t.Errorf("got %+v", apart.Series)
	}
	joint := testenv.Must(Forecast(t.Context(), runs, []Size{{"jobsize", 1000}, {"n", 1e5}}, Options{}))
	if main := joint.Series[0].Regions[0]; len(joint.Series) != 1 || math.Abs(main.Stored.Value-110) > 0.01 || math.Abs(main.Own.Value-100) > 0.01 {
		t.Errorf("got %v and %v", main.Stored.Model, main.Own.Model)
	}
	if whole := joint.Series[0].Whole; math.Abs(whole.Value-110) > 0.01 {
		t.Errorf("the whole run is %v", whole.Model)
	}
}

// The total of these laws has more terms than one law can hold, and the gather, which will
// dominate, has only 3% of the largest run.
func TestATotalFollowsItsParts(t *testing.T) {
	laws := func(p float64) map[string]float64 {
		return map[string]float64{"setup": 0.5, "solve": 400 / p, "reduce": 0.1 * math.Log2(p), "halo": 8 / math.Sqrt(p), "gather": 0.004 * p}
	}
	runs, random := new(query.Ensemble), rand.New(rand.NewPCG(1, 2))
	for run := range 15 {
		var b calltree.Builder
		time, ranks := b.Metric(calltree.Metric{Name: "time", Unit: "sec", Inclusive: true}), float64(int(4)<<(run/3))
		for _, name := range slices.Sorted(maps.Keys(laws(ranks))) {
			cost := laws(ranks)[name] * (1 + 0.01*random.NormFloat64())
			b.Add(b.Path("main"), time, cost)
			b.Add(b.Path("main", name), time, cost)
		}
		p := b.Profile()
		p.Metadata = map[string]string{"jobsize": fmt.Sprint(ranks)}
		runs.Profiles = append(runs.Profiles, p)
	}
	want := floats.Sum(slices.Collect(maps.Values(laws(1024))))
	s := testenv.Must(Forecast(t.Context(), runs, []Size{{Value: 1024}}, Options{})).Series[0]
	main := s.Regions[slices.IndexFunc(s.Regions, func(r Region) bool { return len(r.Path) == 1 })]
	for name, g := range map[string]Growth{"the run": s.Whole, "main": main.Stored} {
		if math.Abs(g.Value/want-1) > 0.03 || g.Low > want || g.High < want || math.Abs(g.Model.Predict(1024).Value-g.Value) > 1e-9 {
			t.Errorf("%s: got %+v from %v, want %g", name, g.Prediction, g.Model, want)
		}
	}
}

// The figures of Extra-P 4.2.5 are the median errors of its default modeler on the same series and sizes.
func TestTheLargestSizeIsPredictedBetterThanByExtraP(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many series")
	}
	for file, extraP := range map[string]float64{
		"lulesh_weak.txt": 0.1172, "one_parameter_1.txt": 0.00072, "one_parameter_2.txt": 0.00409, "one_parameter_6.txt": 0.01295,
	} {
		runs := testenv.Must(load.Ensemble(t.Context(), []string{testenv.Data(t, "extrap", file)}, load.Options{}))
		key := runs.Parameters()[0]
		sizes := testenv.Must(runs.GroupBy(key))
		largest := sizes[len(sizes)-1]
		var at Size
		if err := at.UnmarshalText([]byte(largest.Values[0])); err != nil {
			t.Fatal(err)
		}
		var errors []float64
		for _, metric := range runs.Catalog().Metrics {
			smaller := runs.Meeting(query.Condition{Key: key, Operator: "<", Value: largest.Values[0]})
			truth := testenv.Must(largest.Statistics(metric))
			for _, r := range testenv.Must(Forecast(t.Context(), smaller, []Size{at}, Options{Metric: metric})).Series[0].Regions {
				if want := truth.Nodes[truth.Tree.Find(r.Path...)].Mean; want > 0 {
					errors = append(errors, math.Abs(r.Stored.Value/want-1))
				}
			}
		}
		if median := query.Summarize(errors).Median; !(median < extraP) || slices.ContainsFunc(errors, math.IsNaN) {
			t.Errorf("%s: the median of %d errors is %.4g, and Extra-P's is %.4g", strings.TrimSuffix(file, ".txt"), len(errors), median, extraP)
		}
	}
}
