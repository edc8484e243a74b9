package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func TestHelp(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
}

func TestSimulatedTraceWithNoFlags(t *testing.T) {
	o := clusterTrace(t, simulated(t, simulate.Options{Steps: 100}), "")
	testenv.Golden(t, "testdata/outputs.txt", o.listing())
	expect(t, o.Stdout, "Projection report:\nfound_cell=100.0%\nu@border=0.0\nv@border=0.0\n", "DBSCAN@X\neps≈", "DBSCAN@X'\neps≈",
		"\nclusters=", "\nnoise=", "\nsilhouette=", "Cluster 1 ", "Shares of all Running time", "Missing Data    0.00%")
	if ari := o.agreement(); ari < 0.95 || o.Stderr != "" {
		t.Errorf("ARI %.3f, with the notes %q", ari, o.Stderr)
	}
}

func TestRecordedTraceGetsItsFourPhases(t *testing.T) {
	o := clusterTrace(t, phases, "")
	expect(t, o.Stderr, "so the feature is Duration")
	if ari := o.agreement(); ari < 0.9 {
		t.Errorf("ARI %.3f:\n%s", ari, o.Stdout)
	}
}

func TestOutputsAreTheSameOnAnyCores(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 60})
	var one, eight outcome
	testenv.WithThreads(1, func() { one = clusterTrace(t, trace, "--no-plots") })
	testenv.WithThreads(8, func() { eight = clusterTrace(t, trace, "--no-plots") })
	for _, name := range files(one.dir) {
		if !bytes.Equal(one.file(name), eight.file(name)) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestFilters(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 20})
	all := clusterTrace(t, trace, "--no-plots --grid 9")
	durations, instructions := all.column("Duration"), all.column("d_PAPI_TOT_INS")
	median := func(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }
	short, few := median(durations), median(instructions)
	for args, passes := range map[string]func(i int) bool{
		fmt.Sprintf("--min-duration %.0f", short):                             func(i int) bool { return durations[i] >= short },
		fmt.Sprintf("--min-duration %.3fus", short/1000):                      func(i int) bool { return durations[i] >= short },
		fmt.Sprintf("--min-tot-ins %.0f --ignore-use-column", few):            func(i int) bool { return instructions[i] >= few },
		fmt.Sprintf("--min-tot-ins %.0f --ignore-instruction-filters", few*9): func(int) bool { return true },
	} {
		var want []float64
		for i, instance := range all.column("Instance") {
			if passes(i) {
				want = append(want, instance)
			}
		}
		if diff := cmp.Diff(want, clusterTrace(t, trace, "--no-plots --grid 9 "+args).column("Instance")); diff != "" {
			t.Errorf("%s:\n%s", args, diff)
		}
	}
}

func TestFeaturesBecomeColumns(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 10})
	for args, want := range map[string]string{
		"--feature-set temporal":                          "Instance,Duration,TaskId,ClusterID\n",
		"--feature-set cache":                             "Instance,d_IPC,l3_miss_rate,ClusterID\n",
		"--features CPI mine=PAPI_L3_TCM/Duration TaskId": "Instance,CPI,mine,TaskId,ClusterID\n",
		"--features Duration:linear x_PAPI_L3_TCM:log":    "Instance,Duration,x_PAPI_L3_TCM,ClusterID\n",
	} {
		expect(t, string(clusterTrace(t, trace, "--no-plots --grid 7 "+args).file("normalized_points.csv")[:80]), want)
	}
}

func TestWarnsWhenClustersHoldLittleOfTheRun(t *testing.T) {
	expect(t, clusterTrace(t, phases, "--no-plots --min-duration 150ms").Stderr, "warning: only", "filtered out")
	expect(t, clusterTrace(t, phases, "--no-plots --eps 1e-9 --min-points 9").Stderr, "warning: only 0.0%", "is noise")
	expect(t, clusterTrace(t, phases, "--no-plots --min-tot-ins 5").Stderr, "--min-tot-ins filters nothing")
}

// withoutStates returns the recorded trace with its events alone.
func withoutStates(t *testing.T) string {
	lines := slices.DeleteFunc(bytes.SplitAfter(testenv.ReadFile(t, phases), []byte("\n")), func(line []byte) bool { return bytes.HasPrefix(line, []byte("1:")) })
	return testenv.WriteFile(t, "events.prv", bytes.Join(lines, nil))
}

func TestBurstsBetweenEvents(t *testing.T) {
	trace := withoutStates(t)
	refused := clitest.Run(t, run, trace, "--outdir", t.TempDir())
	expect(t, refused.Stderr, "has no bursts", "--burst-events", "1000 (about 960 bursts)")
	if got := len(clusterTrace(t, trace, "--no-plots --burst-events 1000").column("Instance")); got != 960 || refused.Status != 1 {
		t.Errorf("got %d bursts, and status %d without the flag", got, refused.Status)
	}
}

func TestClusteringAgainReplacesTheIDs(t *testing.T) {
	first := clusterTrace(t, phases, "--no-plots --eps 0.002")
	again := clusterTrace(t, filepath.Join(first.dir, "phases.clustered.prv"), "--no-plots")
	if !bytes.Equal(again.clusteredTrace(), clusterTrace(t, phases, "--no-plots").clusteredTrace()) {
		t.Error("the old ids left a trace")
	}
}

func TestModelGivesASecondRunTheSameIDs(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	first := clusterTrace(t, simulated(t, simulate.Options{Seed: 1}), "--no-plots")
	model := filepath.Join(first.dir, "model.arrow")
	if same := clusterTrace(t, first.trace, "--no-plots --model "+model); !bytes.Equal(same.clusteredTrace(), first.clusteredTrace()) {
		t.Error("the model labels its own trace otherwise")
	}
	// Both runs pass through the phases in the same order, task by task.
	inOrder := func(o outcome) (ids []float64) {
		tasks := o.column("TaskId")
		for i, id := range o.column("ClusterID") {
			if tasks[i] == 0 {
				ids = append(ids, id)
			}
		}
		return ids
	}
	want, got := inOrder(first), inOrder(clusterTrace(t, simulated(t, simulate.Options{Seed: 2, Steps: 50}), "--model "+model))
	equal := 0
	for i, id := range got {
		if id == want[i] {
			equal++
		}
	}
	if equal*100 < 95*len(got) {
		t.Errorf("%d of %d bursts keep their id", equal, len(got))
	}
	clitest.OK(t, run, first.trace, "--no-plots", "--model", model, "--outdir", first.dir) // beside the model
}

func TestNoDBSCANStopsAfterTheWarp(t *testing.T) {
	o := clusterTrace(t, phases, "--no-dbscan --no-plots --plot-area-heatmap")
	if diff := cmp.Diff([]string{"area_heatmap.png", "model.arrow", "normalized_points.csv", "warped_points.csv"}, files(o.dir)); diff != "" {
		t.Error(diff)
	}
	expect(t, clitest.Run(t, run, phases, "--model", filepath.Join(o.dir, "model.arrow"), "--outdir", o.dir).Stderr, "has no clusters")
}

func TestCutTraceNeedsKeepPartial(t *testing.T) {
	whole := testenv.ReadFile(t, phases)
	cut := testenv.WriteFile(t, "cut.prv", whole[:bytes.LastIndex(whole[:100_000], []byte("\n1:"))+8])
	if refused := clitest.Run(t, run, cut, "--outdir", t.TempDir()); refused.Status != 1 || !strings.Contains(refused.Stderr, "--keep-partial") {
		t.Errorf("got %+v", refused)
	}
	kept := clusterTrace(t, cut, "--no-plots --keep-partial")
	expect(t, kept.Stderr, "cut.prv:")
	if n := len(kept.column("Instance")); n < 300 || n > 600 {
		t.Errorf("got %d of the 992 bursts", n)
	}
}

func TestLimitsCanBeRaised(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	trace := testenv.WriteFile(t, "wide.prv", []byte("#Paraver (d):5_ns:1(1):1:1(1048577:1)\n1:1:1:1:1:0:5:1\n"))
	args := []string{trace, "--outdir", t.TempDir(), "--no-plots", "--no-dbscan"}
	expect(t, clitest.Run(t, run, args...).Stderr, "Limits.Threads", "--raise-limits N")
	clitest.OK(t, run, append(args, "--raise-limits", "2")...)
}

func TestMistakesAreNamedAndLeaveNoFile(t *testing.T) {
	lines := bytes.SplitAfter(testenv.ReadFile(t, phases), []byte("\n"))
	lines[99] = []byte("1:1:1:1:1:soon:5:1\n")
	bad := testenv.WriteFile(t, "bad.prv", bytes.Join(lines, nil))
	for _, c := range []struct {
		trace, args string
		status      int
		want        string
	}{
		{bad, "", 1, "bad.prv:100"},
		{"absent.prv", "", 1, "absent.prv"},
		{paraver.Stem(phases) + ".pcf", "", 1, ".pcf"},
		{".", "", 1, "folder"},
		{phases, "--features PAPI_TOT_INS", 1, "Begin_Time"},
		{phases, "--min-duration 1h", 1, "the filters leave none of its 992 bursts"},
		{phases, "--min-duration soon", 2, "10us"},
		{phases, "--min-tot-ins=-1", 2, "from 0 up"},
		{phases, "--feature-set fast", 2, "speculation"},
		{phases, "--feature-set memory --features Duration", 2, "not both"},
		{phases, "--model m --feature-set memory", 2, "its own features"},
	} {
		dir := t.TempDir()
		got := clitest.Run(t, run, append([]string{c.trace, "--outdir", dir}, strings.Fields(c.args)...)...)
		if got.Status != c.status || !strings.Contains(got.Stderr, c.want) || got.Stdout != "" || files(dir) != nil {
			t.Errorf("%s %s: got %+v and files %v, want status %d and %q", c.trace, c.args, got, files(dir), c.status, c.want)
		}
	}
}

// An interrupter is a context that is cancelled once a folder holds so many files.
type interrupter struct {
	context.Context
	cancel func()
	dir    string
	files  int
}

func (i interrupter) Err() error {
	if len(files(i.dir)) >= i.files {
		i.cancel()
	}
	return i.Context.Err()
}

func TestInterruptLeavesEarlierOutputsWhole(t *testing.T) {
	testenv.CheckGoroutines(t)
	earlier := clusterTrace(t, phases, "--no-plots --eps 0.002")
	names, trace := files(earlier.dir), earlier.clusteredTrace()
	for _, begun := range []int{0, 1, 5, 10} { // at once, and in the trace, a table and a picture
		ctx, cancel := context.WithCancel(t.Context())
		env := &cli.Env{Args: []string{phases, "--outdir", earlier.dir}, Stdout: io.Discard, Stderr: io.Discard}
		status := cli.Run(interrupter{ctx, cancel, earlier.dir, len(names) + begun}, env, run)
		if status != 130 || !slices.Equal(files(earlier.dir), names) || !bytes.Equal(earlier.clusteredTrace(), trace) {
			t.Errorf("in file %d: got status %d and files %v", begun, status, files(earlier.dir))
		}
	}
}
