package breakdown

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// solver returns a simulated run of 160.5 seconds, some of them spent waiting below Output.
func solver(path string, waiting float64) *calltree.Profile {
	var b calltree.Builder
	time := b.Metric(calltree.Metric{Name: "time", Unit: "sec"})
	b.Add(b.Path("main"), time, 150.5-waiting)
	b.Add(b.Path("main", "Solve"), time, 7)
	b.Add(b.Path("main", "Solve", "MPI_Wait"), time, 2)
	b.Add(b.Path("main", "Solve", "Output"), time, 1)
	b.Add(b.Path("main", "Solve", "Output", "MPI_Wait"), time, waiting)
	p := b.Profile()
	p.Metadata = map[string]string{query.PathKey: path}
	return p
}

func gather(t *testing.T, rule Rule, profiles ...*calltree.Profile) *Runs {
	t.Helper()
	var runs Runs
	for _, p := range profiles {
		if err := runs.AddProfile(p, rule); err != nil {
			t.Fatal(err)
		}
	}
	return &runs
}

func TestRegionsAreSummedByName(t *testing.T) {
	got := map[string]float64{}
	for _, r := range gather(t, RuleFor("kripke"), solver("a", 0.5)).regions {
		got[r.region] += r.value
	}
	if diff := cmp.Diff(map[string]float64{"Solve": 7, "MPI_Wait": 2.5, "Output": 1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRunsTellWhatTheyLeaveOut(t *testing.T) {
	for name, c := range map[string]struct {
		rule Rule
		rows int
	}{
		"no such region":       {Rule{Regions: []string{"Problem"}}, 0},
		"no such metric":       {Rule{Metric: "bytes"}, 0},
		"time in neither part": {Rule{Communication: []string{"Output"}}, 2},
	} {
		if runs := gather(t, c.rule, solver("a", 0.5)); len(runs.parts) != c.rows || len(runs.Warnings()) != 1 {
			t.Errorf("%s: got %v, %v", name, runs.parts, runs.Warnings())
		}
	}
}

func TestTimeInNeitherPartIsToldByItsLargestShare(t *testing.T) {
	got := gather(t, Rule{Communication: []string{"Output"}}, solver("a", 0.5), solver("b", 32.1), solver("c", 1), solver("d", 0)).Warnings()
	if len(got) != 1 || got[0].Count != 3 || !strings.HasPrefix(got[0].String(), "b: 20.0% of the time (32.1 sec) is in neither part") {
		t.Errorf("got %v", got)
	}
}

func TestChartsHaveSafeAndDistinctNames(t *testing.T) {
	a, b := solver("a", 1), solver("b", 1)
	a.Metadata[ApplicationKey], b.Metadata[ApplicationKey] = "../Up", "../up"
	means, err := gather(t, RuleFor(""), a, b).Means(Options{Defaults: map[string]string{SystemKey: "alder"}})
	if err != nil {
		t.Fatal(err)
	}
	charts, err := means.Bars()
	if err != nil || len(charts) != 2 || charts[0].Name != "_._Up-bars" || charts[1].Name != "_._up-bars_" {
		t.Errorf("got %v, %v", charts, err)
	}
	if len(a.Metadata) != 2 {
		t.Errorf("the profile was changed: %v", a.Metadata)
	}
}
