package report

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

// older is [simulated] as another program, with another clock, no waits, and a
// quarter of the time in solve itself.
func older() *Run {
	r := simulated()
	r.Recording.Events[0].Name, r.Recording.OffCPU = "task-clock:ppp", false
	solver := r.Recording.Threads[0]
	solver.Names, solver.Costs = []string{"solver_v1"}, solver.Costs[:2]
	solver.Costs[0].Weight /= 4
	return r
}

func asProfile(r *Run) *Run {
	return &Run{Profile: testenv.Must(r.Recording.Profile(perfdata.View{}, perfdata.ProfileOptions{ByThread: true, AllEvents: true}))}
}

func TestOtherClocksAndProgramsCompareByFunction(t *testing.T) {
	sameName := older()
	sameName.Recording.Threads[0].Names = []string{"solver"}
	for name, c := range map[string]struct{ run, base *Run }{
		"recordings":          {simulated(), older()},
		"profiles":            {asProfile(simulated()), asProfile(sameName)},
		"against a profile":   {simulated(), asProfile(sameName)},
		"against a recording": {asProfile(simulated()), sameName},
	} {
		s, err := c.run.Stacks(Options{Base: c.base})
		check(t, err)
		var folded, exported bytes.Buffer
		check(t, s.WriteFolded(&folded))
		check(t, s.WritePprof(&exported))
		total := testenv.Must(testenv.Must(pprof.Read(t.Context(), &exported, pprof.Options{})).Total("", calltree.All()))
		if want := "solver;main;solve 30000000\n"; folded.String() != want || total != 30e6 {
			t.Errorf("%s: got %q and in pprof %g, want %q", name, &folded, total, want)
		}
		opts := Options{Base: c.base}
		prepared := testenv.Must(c.run.prepare(&opts))
		g := testenv.Must(prepared.graph(t.Context(), opts))
		if n := len(slices.DeleteFunc(g.Function, func(f int32) bool { return g.Functions[f].Name != "main" })); n != 1 {
			t.Errorf("%s: the page has %d frames for main", name, n)
		}
		page := string(html(t, c.run, Options{Base: c.base}))
		if strings.Count(page, "left out, as only some") != 1 || strings.Contains(page, `"name":"blocked"`) {
			t.Errorf("%s: the page compares time that only the run measured, or does not say so", name)
		}
	}
}

func TestProfilesWithOtherClocksAddUp(t *testing.T) {
	parts := map[string]*Run{"new": simulated(), "old": older()}
	r, err := ReadProfiles([]string{"new", "old"}, func(path string) (*calltree.Profile, error) { return asProfile(parts[path]).Profile, nil })
	check(t, err)
	if total := testenv.Must(r.Profile.Total("cpu-clock", calltree.All())); total != 160e6+130e6 || r.Profile.Metric(perfdata.BlockedTime) != nil {
		t.Errorf("the clock has %g ns, and the metrics are %v", total, r.Profile.Metrics)
	}
}
