package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

const phases = "../../paraver/testdata/phases.prv"

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// simulated writes a simulated trace with its .pcf, and returns its path.
func simulated(tb testing.TB, opts simulate.Options) string {
	var prv, pcf bytes.Buffer
	check(tb, simulate.WriteTrace(tb.Context(), &prv, opts))
	check(tb, simulate.WritePCF(&pcf, opts))
	path := testenv.WriteFile(tb, "simulated.prv", prv.Bytes())
	check(tb, os.WriteFile(paraver.Stem(path)+".pcf", pcf.Bytes(), 0o666))
	return path
}

// An outcome is a run that succeeded.
type outcome struct {
	clitest.Result
	t          *testing.T
	trace, dir string
}

func clusterTrace(t *testing.T, trace, args string) outcome {
	t.Helper()
	dir := t.TempDir()
	return outcome{clitest.OK(t, run, append([]string{trace, "--outdir", dir}, strings.Fields(args)...)...), t, trace, dir}
}

func (o outcome) file(name string) []byte { return testenv.ReadFile(o.t, filepath.Join(o.dir, name)) }

func (o outcome) clusteredTrace() []byte {
	return o.file(filepath.Base(paraver.Stem(o.trace)) + ".clustered.prv")
}

func files(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// column returns one of original_units_with_clusters.csv.
func (o outcome) column(name string) (values []float64) {
	rows, err := csv.NewReader(bytes.NewReader(o.file("original_units_with_clusters.csv"))).ReadAll()
	check(o.t, err)
	at := slices.Index(rows[0], name)
	if at < 0 {
		o.t.Fatalf("no %s among %v", name, rows[0])
	}
	for _, row := range rows[1:] {
		v, err := strconv.ParseFloat(row[at], 64)
		check(o.t, err)
		values = append(values, v)
	}
	return values
}

// summary returns the number of clusters, and the share of their time that is noise.
func (o outcome) summary() (clusters int, noise float64) {
	ids, total := o.column("ClusterID"), 0.0
	for i, duration := range o.column("Duration") {
		if total += duration; ids[i] == float64(paraver.Noise) {
			noise += duration
		}
	}
	return int(slices.Max(ids)) - int(paraver.Noise), noise / total
}

// agreement returns the ARI of the clusters against the true phases, which both
// the recorded and the simulated trace mark inside each burst.
func (o outcome) agreement() float64 {
	r, err := paraver.Open(o.t.Context(), o.trace, paraver.Options{Kinds: paraver.Events, Types: []uint32{simulate.PhaseEvent}})
	check(o.t, err)
	defer r.Close()
	tasks, begins, ends := o.column("TaskId"), o.column("Begin_Time"), o.column("End_Time")
	truth := slices.Repeat([]int32{dbscan.Noise}, len(tasks))
	for r.Scan() {
		mark := r.Record()
		phase, at := int32(mark.Events[len(mark.Events)-1].Value), float64(mark.Time)
		for i := 0; i < len(truth) && phase > 0; i++ {
			if int(tasks[i]) == mark.Thread && begins[i] <= at && at < ends[i] {
				truth[i] = phase
			}
		}
	}
	check(o.t, r.Err())
	var found []int32
	for _, id := range o.column("ClusterID") {
		found = append(found, int32(id)-int32(paraver.FirstCluster))
	}
	scores, err := dbscan.Score(truth, found, nil)
	check(o.t, err)
	return scores.ARI
}

// checkMesh fails the test if the saved mesh is folded or lost a point.
func (o outcome) checkMesh() {
	model, err := pipeline.ReadModel(o.t.Context(), bytes.NewReader(o.file("model.arrow")), pipeline.ReadOptions{})
	check(o.t, err)
	check(o.t, model.Mesh().Check())
	if !strings.Contains(o.Stdout, "found_cell=100.0%") {
		o.t.Errorf("got:\n%s", o.Stdout)
	}
}

// listing names each output, with the header of a table, and checks that pictures open.
func (o outcome) listing() []byte {
	var text bytes.Buffer
	for _, name := range files(o.dir) {
		text.WriteString(name)
		switch header, _, _ := bytes.Cut(o.file(name), []byte("\n")); filepath.Ext(name) {
		case ".csv":
			header, _, _ = bytes.Cut(header, []byte(",Cluster 2"))
			fmt.Fprintf(&text, ": %s", header)
		case ".png":
			_, err := png.Decode(bytes.NewReader(o.file(name)))
			check(o.t, err)
		}
		text.WriteString("\n")
	}
	return text.Bytes()
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
