package breakdown_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/table"
)

// simulatedRun returns a profile whose solver computes for the given time.
func simulatedRun(system string, seconds float64) *calltree.Profile {
	var b calltree.Builder
	time := b.Metric(calltree.Metric{Name: "time", Unit: "sec"})
	b.Add(b.Path("main"), time, 100)
	b.Add(b.Path("main", "MPI_Bcast"), time, 50)
	b.Add(b.Path("main", "Solve"), time, seconds)
	b.Add(b.Path("main", "Solve", "MPI_Wait"), time, 2)
	b.Add(b.Path("main", "Solve", "Output"), time, 1)
	b.Add(b.Path("main", "Solve", "Output", "MPI_Wait"), time, 0.5)
	p := b.Profile()
	p.Metadata = map[string]string{"cluster": system}
	return p
}

func Example() {
	rule := breakdown.RuleFor("kripke") // keeps Solve
	rule.Exclude = []string{"Output"}
	var rows []breakdown.Row
	for _, p := range []*calltree.Profile{simulatedRun("alder", 7), simulatedRun("alder", 8), simulatedRun("birch", 5)} {
		parts, _ := rule.Split(p)
		rows = append(rows, parts...)
	}
	means := breakdown.Mean(rows, "sec", "cluster")
	defer means.Release()
	if err := table.WriteCSV(os.Stdout, means); err != nil {
		fmt.Println(err)
	}
	// Output:
	// cluster,region,time,trials
	// alder,Computation,7.5,2
	// alder,Communication,2,2
	// birch,Computation,5,1
	// birch,Communication,2,1
}

func TestByRegionSumsNames(t *testing.T) {
	got := map[string]float64{}
	for _, r := range breakdown.RuleFor("kripke").ByRegion(simulatedRun("alder", 7)) {
		got[r.Region] += r.Value
	}
	if diff := cmp.Diff(map[string]float64{"Solve": 7, "MPI_Wait": 2.5, "Output": 1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSplitTellsWhatItLeavesOut(t *testing.T) {
	for name, c := range map[string]struct {
		rule breakdown.Rule
		rows int
	}{
		"no such region":       {breakdown.Rule{Regions: []string{"Problem"}}, 0},
		"no such metric":       {breakdown.Rule{Metric: "bytes"}, 0},
		"time in neither part": {breakdown.Rule{Communication: []string{"Output"}}, 2},
	} {
		if rows, warnings := c.rule.Split(simulatedRun("alder", 7)); len(rows) != c.rows || len(warnings) != 1 {
			t.Errorf("%s: got %v, %v", name, rows, warnings)
		}
	}
}

func TestInherit(t *testing.T) {
	var profiles []*calltree.Profile
	add := func(path, system, version string) {
		profiles = append(profiles, &calltree.Profile{Metadata: map[string]string{query.PathKey: path, breakdown.SystemKey: system, breakdown.ROCmKey: version}})
	}
	add("wkp/rocm720-tuo/amg/a.cali", "tuolumne", "7.20")
	add("wkp/rocm720-tuo/kripke/b.cali", "tuolumne", "")
	add("wkp/cpu/amg/c.cali", "dane", "")
	add("wkp/rocm720-tuo/lammps/1/log.lammps", "", "")
	add("wkp/rocm642-tioga/lammps/log.lammps", "", "")
	add("wkp/other/log.lammps", "", "")
	filled, warnings := breakdown.Inherit(profiles, breakdown.SystemKey, breakdown.ROCmKey)
	var got []string
	for _, p := range filled {
		got = append(got, p.Metadata[breakdown.SystemKey]+" "+p.Metadata[breakdown.ROCmKey])
	}
	want := []string{"tuolumne 7.20", "tuolumne ", "dane ", "tuolumne 7.20", "tioga 6.4.2", " "}
	if diff := cmp.Diff(want, got); diff != "" || len(warnings) != 2 || profiles[3].Metadata[breakdown.SystemKey] != "" {
		t.Error(diff, warnings)
	}
}
