package model

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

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

// The figures of Extra-P 4.2.5 are the median errors of its default modeler on the same series and sizes.
func TestTheLargestSizeIsPredictedBetterThanByExtraP(t *testing.T) {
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
