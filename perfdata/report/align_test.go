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

// ofStacks returns a simulated run with one sample in each folded stack. A name that
// ends in "+" has debug information, and one that ends in "*" is inlined.
func ofStacks(stacks string) *Run {
	r, thread := simulated(), &perfdata.Thread{Names: []string{"app"}}
	r.Recording.Threads = []*perfdata.Thread{thread}
	for stack := range strings.FieldsSeq(stacks) {
		var s *perfdata.Stack
		for name := range strings.SplitSeq(stack, ";") {
			plain := strings.TrimRight(name, "+*")
			s = s.Push(&perfdata.Frame{Name: plain, HasDebugInfo: name != plain, Inlined: strings.HasSuffix(name, "*")})
		}
		thread.Costs = append(thread.Costs, perfdata.Cost{Weight: 1, Stack: s})
	}
	return r
}

func TestHowAProgramWasBuiltIsNoChange(t *testing.T) {
	const dynamic = "_start;__libc_start_main;__libc_start_call_main;main;f clone3;start_thread;work"
	for name, c := range map[string]struct{ run, base, want string }{
		"static":              {dynamic, "_start;__libc_start_main_impl;__libc_start_call_main;main;f __clone3;start_thread;work", ""},
		"libc has no symbols": {dynamic, "_start;__libc_start_main;[libc.so.6];main;f [libc.so.6];[libc.so.6];work", ""},
		"frame pointers":      {dynamic, "__libc_start_call_main;main;f start_thread;work", ""},
		"a thread has gone":   {"clone3;start_thread;a", "[libc.so.6];a [libc.so.6];b", "app;clone3;start_thread;b -1\n"},
		"aliases":             {"main;__GI___libc_read main;__qsort_r", "main;read main;qsort_r", ""},
		"no -g":               {"main+;f*;g+;h*;i* main+;f*", "main;g main", ""},
		"no -g and no -O":     {"main+;f*;g+;h*", "main;f;g;h", ""},
		"inlined recursion":   {"main+;f+;f*;f+", "main;f;f", ""},
		"a new inlined call":  {"main+;f* main+;g*", "main+;f*", "app;main;g 1\n"},
		"a cut stack":         {"_start;main", "[truncated];main", "app;[truncated];main -1\napp;_start;main 1\n"},
	} {
		for form, base := range map[string]*Run{"recording": ofStacks(c.base), "profile": asProfile(ofStacks(c.base))} {
			var folded bytes.Buffer
			check(t, testenv.Must(ofStacks(c.run).Stacks(Options{Base: base})).WriteFolded(&folded))
			got := strings.Join(slices.Sorted(strings.Lines(folded.String())), "")
			if form == "profile" { // Its names stay, and the run takes them.
				got = strings.ReplaceAll(got, "[libc.so.6]", "clone3;start_thread")
			}
			if got != c.want {
				t.Errorf("%s, against a %s: got %q, want %q", name, form, got, c.want)
			}
		}
		if s := testenv.Must(ofStacks(c.base).Stacks(Options{Base: ofStacks(c.run)})); c.want == "" && slices.ContainsFunc(s.costs.Metrics[0].Values, func(v float64) bool { return v > 0 || v < 0 }) {
			t.Errorf("%s: the other way round, there are changes", name)
		}
	}
}

func TestARenamedProgramMatchesItsExport(t *testing.T) {
	old := ofStacks("_start;main;f")
	old.Recording.Threads[0].Names = []string{"app_v1"}
	var folded bytes.Buffer
	check(t, testenv.Must(ofStacks("_start;main;f _start;main;g").Stacks(Options{Base: asProfile(old)})).WriteFolded(&folded))
	if want := "app_v1;_start;main;g 1\n"; folded.String() != want {
		t.Errorf("got %q, want %q", &folded, want)
	}
}
