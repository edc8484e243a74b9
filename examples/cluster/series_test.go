package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func TestASeriesSharesItsIDs(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	// The phases trade ranks, and both traces have the same name.
	at := func(tasks int, solve float64) string {
		return simulated(t, simulate.Options{Tasks: tasks, Steps: 20, Phases: []simulate.Phase{
			{Name: "solve", Instructions: solve, IPC: 2, Spread: 0.01, Collective: true}, {Name: "setup", Instructions: 1e7, IPC: 1, Spread: 0.01},
		}})
	}
	first, second := at(2, 8e7), at(16, 1e7)
	o := clusterTrace(t, first, second+" --grid 5")
	o.listing()
	rows := strings.Split(string(o.file("tracking.csv")), "\n")
	expect(t, rows[0], "trace,cluster,bursts,seconds,instructions,ipc")
	for k, want := range []string{first + ",1,40,", first + ",2,40,", second + ",1,320,", second + ",2,320,"} {
		expect(t, rows[k+1], want, []string{"solve", "setup"}[k%2])
	}
	expect(t, o.Stdout, "Every run has the same phases.")
	expect(t, strings.Join(files(o.dir), " "), "simulated.clustered.prv", "simulated-2.clustered.prv", "simulated-2.model.arrow", "trends.png")

	// Each trace's model gives the ids of the series.
	again := clusterTrace(t, second, "--no-plots --model "+filepath.Join(o.dir, "simulated-2.model.arrow"))
	if !bytes.Equal(again.clusteredTrace(), o.file("simulated-2.clustered.prv")) {
		t.Error("the model gives other ids")
	}
}

func TestSmallClustersAreThresholdFiltered(t *testing.T) {
	for args, want := range map[string]int{"": 5, "--min-share 1%": 3, "--eps 0.02 --fscm-mode none --min-share 1%": 2} {
		o := clusterTrace(t, phases, "--no-plots --grid 5 "+args)
		if clusters, _ := o.summary(); clusters < want || clusters > want+1 || len(o.column("ClusterID")) != 992 || !bytes.Contains(o.clusteredTrace(), []byte(":90000001:4\n")) {
			t.Errorf("%s: got\n%s", args, o.Stdout)
		}
	}
	if o := clusterTrace(t, phases, "--no-plots --grid 5 --min-share 0"); bytes.Contains(o.clusteredTrace(), []byte(":90000001:4\n")) {
		t.Errorf("got\n%s", o.Stdout)
	}
	expect(t, clitest.Run(t, run, phases, "--min-share", "0.5").Stderr, "such as 0.5%")
}

// The edit lies where the digest that tells one trace from another does not look.
func TestShardsOfAnEditedTraceAreStale(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	trace := simulated(t, simulate.Options{Bytes: 3 << 20})
	byModel := "--model " + filepath.Join(clusterTrace(t, trace, "--no-plots --grid 5").dir, "model.arrow")
	made := map[string][]string{"": shards(t, trace, 2, ""), byModel: shards(t, trace, 2, byModel)}
	text := testenv.ReadFile(t, trace)
	at := len(text) - 150<<10
	at += bytes.Index(text[at:], []byte(":42000050:")) + len(":42000050:")
	text[at] = '1' + text[at]%9
	check(t, os.WriteFile(trace, text, 0o666))
	for args, paths := range made {
		got := clitest.Run(t, run, append(strings.Fields(args), trace, "--outdir", t.TempDir(), "--merge", paths[0], paths[1])...)
		if expect(t, got.Stderr, "1-of-2.arrow", "the trace has changed"); got.Status != 1 {
			t.Errorf("status %d", got.Status)
		}
	}
}

func TestASecondRunLeavesNothingOfTheFirstThatSeemsItsOwn(t *testing.T) {
	first := clusterTrace(t, phases, "--grid 5 --plot-area-heatmap")
	clitest.OK(t, run, simulated(t, simulate.Options{Steps: 3}), "--outdir", first.dir, "--no-plots", "--no-dbscan")
	want := "model.arrow normalized_points.csv phases.clustered.pcf phases.clustered.prv phases.clustered.row warped_points.csv"
	if got := strings.Join(files(first.dir), " "); got != want {
		t.Errorf("got %s", got)
	}
}
