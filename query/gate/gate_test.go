package gate

import (
	"fmt"
	"log"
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
