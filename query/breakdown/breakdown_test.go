package breakdown_test

import (
	"fmt"
	"log"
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
	p.Metadata = map[string]string{"application_name": "kripke", "cluster": system}
	return p
}

func Example() {
	rule := breakdown.RuleFor("kripke") // keeps Solve
	rule.Exclude = []string{"Output"}
	var runs breakdown.Runs
	for _, p := range []*calltree.Profile{simulatedRun("alder", 7), simulatedRun("alder", 8), simulatedRun("birch", 5)} {
		if err := runs.AddProfile(p, rule); err != nil {
			log.Fatal(err)
		}
	}
	means, err := runs.Means(breakdown.Options{})
	if err != nil {
		log.Fatal(err)
	}
	rec := means.Record()
	defer rec.Release()
	if err := table.WriteCSV(os.Stdout, rec); err != nil {
		fmt.Println(err)
	}
	// Output:
	// application_name,cluster,part,time,trials
	// kripke,alder,Computation,7.5,2
	// kripke,alder,Communication,2,2
	// kripke,birch,Computation,5,1
	// kripke,birch,Communication,2,1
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
