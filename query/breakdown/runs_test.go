package breakdown

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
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

func TestRegionsOfOneNameStayApart(t *testing.T) {
	got, rows := map[string]float64{}, gather(t, RuleFor("kripke"), solver("a", 0.5)).regions
	shortenRegions(rows)
	for _, r := range rows {
		got[r.region] += r.value
	}
	if diff := cmp.Diff(map[string]float64{"Solve": 7, "Solve/MPI_Wait": 2, "Output": 1, "Output/MPI_Wait": 0.5}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRunsTellWhatTheyLeaveOut(t *testing.T) {
	for _, rule := range []Rule{{Regions: []string{"Problem"}}, {Metric: "bytes"}} {
		runs := gather(t, rule, solver("a", 0.5))
		if err := runs.AddProfile(solver("b", 0.5), Rule{}); err != nil {
			t.Fatal(err)
		}
		var table strings.Builder
		err := testenv.Must(runs.Means(Options{})).WriteCSV(&table)
		if err != nil || len(runs.parts) != 3 || len(runs.Warnings()) != 1 || !strings.Contains(table.String(), "# a: left out") {
			t.Errorf("%v: got %v, %v, %v\n%s", rule, runs.parts, runs.Warnings(), err, &table)
		}
	}
}

func TestThePartsAddUpToTheRun(t *testing.T) {
	for prefix, want := range map[string][]float64{"Output": {127.5, 1, 32}, "MPI_": {126.5, 34}} {
		var got []float64
		for _, part := range testenv.Must(gather(t, Rule{Communication: []string{prefix}}, solver("a", 32)).Means(Options{})).parts {
			got = append(got, part.value)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", prefix, diff)
		}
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

func TestSamplesInsideMPIAreCommunication(t *testing.T) {
	var b calltree.Builder
	time := b.Metric(calltree.Metric{Name: "time", Unit: "sec"})
	b.Add(b.Path("main", "solve"), time, 7)
	b.Add(b.Path("main", "solve", "PMPI_Allreduce", "progress"), time, 2)
	b.Add(b.Path("main", "MPI_Bcast", "MPIR_Bcast", "copy"), time, 4)
	wait := b.Child(b.Path("main"), b.Frame(calltree.Frame{Name: "MPI_Wait", Binary: "libmpi.so"}))
	b.Add(b.Child(wait, b.Name("poll")), time, 1)
	parts := testenv.Must(gather(t, RuleFor(""), b.Profile()).Means(Options{})).parts
	if len(parts) != 2 || parts[0].value != 7 || parts[1].value != 7 {
		t.Errorf("got %v", parts)
	}
}
