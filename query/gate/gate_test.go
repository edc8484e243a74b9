package gate

import (
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
)

// trials returns three simulated runs of one size, whose regions have nearly the given costs.
func trials(m calltree.Metric, size string, costs ...float64) (runs []*calltree.Profile) {
	for trial := range 3 {
		var b calltree.Builder
		metric := b.Metric(m)
		for i, cost := range costs {
			b.Add(b.Path("main", fmt.Sprint("step", i)), metric, cost*(1+0.001*float64(trial)))
		}
		p := b.Profile()
		p.Metadata = map[string]string{"size": size, "trial": fmt.Sprint(trial)}
		runs = append(runs, p)
	}
	return runs
}

var seconds = calltree.Metric{Name: "time", Unit: "sec"}

func ExampleJudge() {
	base, changed := &query.Ensemble{Profiles: trials(seconds, "10", 8, 2)}, &query.Ensemble{Profiles: trials(seconds, "10", 7, 3)}
	report, err := Judge(base, changed, Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %s\n", report.Verdict, report.Reason)
	// Output: regression: main/step1 takes 50% more, 3.003 s against 2.002 s
}

func TestLikeIsComparedWithLike(t *testing.T) {
	small, large := trials(seconds, "10", 1), trials(seconds, "50", 100)
	nanoseconds, peak := calltree.Metric{Name: "time", Unit: "ns"}, calltree.Metric{Name: "peak", OverRegions: calltree.Max, OverRanks: calltree.Max}
	for want, sides := range map[string][2][]*calltree.Profile{
		"regression: main/step0 takes 20% more, 1.201 s against 1.001 s with size=10": {append(small, large...), append(trials(seconds, "10", 1.2), large...)},
		"cannot tell: only one side has such runs with size=50":                       {append(small, large...), small},
		"passed": {small, trials(nanoseconds, "10", 1e9)},
		"regression: main/step1 takes 100% more, ": {trials(peak, "10", 9, 2), trials(peak, "10", 9, 4)},
	} {
		r := testenv.Must(Judge(&query.Ensemble{Profiles: sides[0]}, &query.Ensemble{Profiles: sides[1]}, Options{}))
		if got := fmt.Sprintf("%v: %s", r.Verdict, r.Reason); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// runsOf returns five simulated runs with 1% of noise, given the own cost of each call path.
func runsOf(seed uint64, costs map[string]float64, metadata ...string) *query.Ensemble {
	runs, random := new(query.Ensemble), rand.New(rand.NewPCG(seed, 0))
	for range 5 {
		var b calltree.Builder
		metric := b.Counter(seconds)
		for _, path := range slices.Sorted(maps.Keys(costs)) {
			b.Add(b.Path(strings.Split(path, "/")...), metric, costs[path]*(1+0.01*random.NormFloat64()))
		}
		p := b.Profile()
		p.Metadata = map[string]string{"CI_PIPELINE_ID": fmt.Sprint(random.Int())}
		for pair := range slices.Chunk(metadata, 2) {
			p.Metadata[pair[0]] = pair[1]
		}
		runs.Profiles = append(runs.Profiles, p)
	}
	return runs
}

func TestCostThatOnlyMovesIsNoRegression(t *testing.T) {
	type costs = map[string]float64
	base := runsOf(1, costs{"main": 50, "main/solve": 4, "main/solve/dot": 2, "main/io": 1})
	for name, c := range map[string]struct {
		want  Verdict
		costs costs
	}{
		"renamed":             {Passed, costs{"main": 50, "main/cg": 4, "main/cg/dot": 2, "main/io": 1}},
		"split":               {Passed, costs{"main": 50, "main/solve": 1, "main/solve/spmv": 3, "main/solve/dot": 2, "main/io": 1}},
		"inlined":             {Passed, costs{"main": 50, "main/solve": 6, "main/io": 1}},
		"renamed and slower":  {Regressed, costs{"main": 50, "main/cg": 4.6, "main/cg/dot": 2, "main/io": 1}},
		"inlined and slower":  {Regressed, costs{"main": 50, "main/solve": 6.6, "main/io": 1}},
		"a saving elsewhere":  {Regressed, costs{"main": 50, "main/solve": 4, "main/solve/dot": 2, "main/solve/check": 1}},
		"traded, but not new": {Regressed, costs{"main": 50, "main/solve": 3, "main/solve/dot": 3, "main/io": 1}},
	} {
		if r := testenv.Must(Judge(base, runsOf(2, c.costs), Options{})); r.Verdict != c.want {
			t.Errorf("%s: got %v: %s", name, r.Verdict, r.Reason)
		}
	}
}

func TestASelectedRegionHasItsCalleesInAnInclusiveMetric(t *testing.T) {
	inclusive := func(runs *query.Ensemble) *query.Ensemble {
		for _, p := range runs.Profiles {
			p.Metrics[0] = testenv.Must(p.Inclusive("time"))
		}
		return runs
	}
	base, slower := inclusive(runsOf(1, map[string]float64{"solve": 1, "solve/dot": 2})), inclusive(runsOf(2, map[string]float64{"solve": 1, "solve/dot": 3}))
	for text, want := range map[string]Verdict{`"solve"`: Regressed, `"solve" - "dot"`: Passed} {
		if r := testenv.Must(Judge(base, slower, Options{Select: testenv.Must(calltree.Parse(text))})); r.Verdict != want {
			t.Errorf("%s: got %v: %s", text, r.Verdict, r.Reason)
		}
	}
}

func TestStraySamplesHideNoRegression(t *testing.T) {
	withStrays := func(runs *query.Ensemble) *query.Ensemble {
		for run, p := range runs.Profiles {
			for node, cost := range p.Metrics[0].Values {
				if cost < 2 {
					p.Metrics[0].Values[node] = float64((run + node) % 3)
				}
			}
		}
		return runs
	}
	costs := map[string]float64{"spmv": 300, "dot": 30, "irq1": 1, "irq2": 1, "irq3": 1, "irq4": 1}
	base := withStrays(runsOf(1, costs))
	costs["dot"] = 36
	if r := testenv.Must(Judge(base, withStrays(runsOf(2, costs)), Options{})); !strings.HasPrefix(r.Reason, "dot takes") {
		t.Errorf("got %v: %s", r.Verdict, r.Reason)
	}
}

func TestOneDifferenceInTheMetadataHidesNoOther(t *testing.T) {
	costs := map[string]float64{"main": 1}
	r := testenv.Must(Judge(runsOf(1, costs, "commit", "a", "jobsize", "8"), runsOf(2, costs, "commit", "b", "jobsize", "16"), Options{}))
	if want := "jobsize 8 against 16, commit a against b"; r.Differences != want {
		t.Errorf("got %q, want %q", r.Differences, want)
	}
}
