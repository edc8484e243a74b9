package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/table"
)

// simulated returns a labelled table of burst-like points, as CSV.
func simulated(dim, n int) string {
	set, labels := burstset.Generate(1, dim, n)
	var text strings.Builder
	for a := range dim {
		fmt.Fprintf(&text, "x%d,", a+1)
	}
	text.WriteString("label\n")
	for i, label := range labels {
		for a := range dim {
			fmt.Fprintf(&text, "%.6f,", set[a][i])
		}
		fmt.Fprintln(&text, label)
	}
	return text.String()
}

// An outcome is a run that succeeded.
type outcome struct {
	clitest.Result
	t   *testing.T
	dir string
}

func curvature(t *testing.T, data, args string) outcome {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "résultats 1")
	all := append([]string{"--data", testenv.WriteFile(t, "points.csv", []byte(data)), "--outdir", dir}, strings.Fields(args)...)
	return outcome{clitest.OK(t, run, all...), t, dir}
}

func (o outcome) file(name string) []byte { return testenv.ReadFile(o.t, filepath.Join(o.dir, name)) }

func (o outcome) files() (names []string) {
	entries, _ := os.ReadDir(o.dir)
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

func (o outcome) clusters() (ids []string) {
	rows, err := csv.NewReader(bytes.NewReader(o.file("clusters.csv"))).ReadAll()
	if err != nil {
		o.t.Fatal(err)
	}
	for _, row := range rows[1:] {
		ids = append(ids, row[slices.Index(rows[0], "cluster")])
	}
	return ids
}

func (o outcome) mesh() *gsom.Mesh {
	model, err := pipeline.ReadModel(o.t.Context(), bytes.NewReader(o.file("model.arrow")), pipeline.ReadOptions{})
	if err == nil {
		err = model.Mesh().Check()
	}
	if err != nil {
		o.t.Fatal(err)
	}
	return model.Mesh()
}

// printed returns the number after "name=".
func (o outcome) printed(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + `=([-\d.]+)`).FindStringSubmatch(o.Stdout)
	if found == nil {
		o.t.Fatalf("no %s in:\n%s", name, o.Stdout)
	}
	v, _ := strconv.ParseFloat(found[1], 64)
	return v
}

func TestHelp(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
}

func TestUntunedRunWritesEverything(t *testing.T) {
	if testing.Short() {
		t.Skip("draws every picture")
	}
	data := simulated(2, 5000)
	o := curvature(t, data, "--label-column label --plot-area-heatmap")
	if ari := o.printed("ARI"); ari < 0.95 || o.printed("found_cell") != 100 {
		t.Errorf("got:\n%s", o.Stdout)
	}
	var listing bytes.Buffer
	for _, name := range o.files() {
		listing.WriteString(name)
		switch content := o.file(name); filepath.Ext(name) {
		case ".csv":
			header, _, _ := bytes.Cut(content, []byte("\n"))
			fmt.Fprintf(&listing, ": %s; %d lines", header, bytes.Count(content, []byte("\n")))
		case ".png":
			if _, err := png.Decode(bytes.NewReader(content)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		listing.WriteString("\n")
	}
	testenv.Golden(t, "testdata/outputs.txt", listing.Bytes())
}

func TestGeeWarpsCommandLine(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for 1,000 epochs")
	}
	o := curvature(t, simulated(2, 3000), "--epochs 1000 --alpha 0.10 --radius-cutoff --label-column label --no-plots")
	o.mesh()
	if o.printed("ARI") < 0.9 {
		t.Errorf("got:\n%s", o.Stdout)
	}
}

func TestAnyNumberOfFeatures(t *testing.T) {
	if testing.Short() {
		t.Skip("trains meshes in many dimensions")
	}
	for _, dim := range []int{3, 4, 6} {
		o := curvature(t, simulated(dim, 2000), "--label-column label --no-plots")
		if o.mesh().Dim() != dim || o.printed("ARI") < 0.7 {
			t.Errorf("%d features:\n%s", dim, o.Stdout)
		}
	}
}

func TestEachMeshOptionReachesTheMesh(t *testing.T) {
	data := simulated(2, 400)
	seen := map[string]string{}
	for _, args := range []string{
		"", "--grid 12x20", "--grid 15", "--grid-scale 0.5", "--epochs 5", "--alpha 0.05", "--sigma 0.06", "--sigma 2",
		"--zcap 2", "--radius-cutoff", "--gsom-sample-size 200", "--gsom-sample-size 200 --seed 1",
		"--trainer online --epochs 200", "--warmup-iters 50 --epochs 200", "--warmup-alpha 0.05 --epochs 200",
		"--warmup-sigma 2 --epochs 200", "--warmup-iters 0 --epochs 100",
	} {
		if testing.Short() && len(seen) > 1 {
			break
		}
		nodes := fmt.Sprint(curvature(t, data, "--no-plots "+args).mesh())
		if other, ok := seen[nodes]; ok {
			t.Errorf("%q gives the mesh of %q", args, other)
		}
		seen[nodes] = args
	}
	if got := curvature(t, data, "--no-plots --grid 12x20 --grid-scale 0.5").mesh().Shape; !slices.Equal(got, []int{6, 10}) {
		t.Errorf("got shape %v", got)
	}
}

func TestModes(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	data := simulated(2, 1000)
	hybrid, robust := curvature(t, data, "--no-plots --eps 0.02"), curvature(t, data, "--no-plots --eps 0.02 --fscm-mode robust")
	if !slices.Equal(hybrid.clusters(), robust.clusters()) || bytes.Equal(hybrid.file("warped_points.csv"), robust.file("warped_points.csv")) {
		t.Error("iteration should give the same clusters, with other rounding")
	}
	none := curvature(t, data, "--no-plots --eps 0.02 --fscm-mode none")
	if !bytes.Equal(none.file("warped_points.csv"), none.file("normalized_points.csv")) || slices.Equal(none.clusters(), hybrid.clusters()) {
		t.Error("mode none still warps")
	}
	bare := curvature(t, data, "--no-plots --no-dbscan --plot-area-heatmap")
	if diff := cmp.Diff([]string{"area_heatmap.png", "model.arrow", "normalized_points.csv", "warped_points.csv"}, bare.files()); diff != "" || strings.Contains(bare.Stdout, "DBSCAN") {
		t.Error(diff, bare.Stdout)
	}
}

func TestTextbookDBSCAN(t *testing.T) {
	const data = "x,cluster\n0,a\n1,a\n50,b\n,c\n98,d\n99,d\n100,d\n"
	for minPoints, want := range map[string][]string{"2": {"1", "1", "-1", "", "0", "0", "0"}, "3": {"-1", "-1", "-1", "", "0", "0", "0"}} {
		o := curvature(t, data, "--no-plots --fscm-mode none --eps 0.015 --min-points "+minPoints)
		if diff := cmp.Diff(want, o.clusters()); diff != "" || !strings.Contains(o.Stderr, "1 of 7 rows lack a feature") {
			t.Error(diff, o.Stderr)
		}
	}
}

func TestLabelsMayBeWordsOrAbsent(t *testing.T) {
	const data = "x,truth\n0,1\n1,1\n2,\n30,noise\n60,−1\n99,2\n100,2\n"
	o := curvature(t, data, "--no-plots --fscm-mode none --eps 0.015 --min-points 2 --label-column truth")
	if o.printed("ARI") != 1 || !strings.Contains(o.Stderr, "1 of 7 rows have no true label") {
		t.Error(o.Stdout, o.Stderr)
	}
}

func TestWeightsOrderTheClusters(t *testing.T) {
	data := "x,w\n" + strings.Repeat("1,1\n", 60) + strings.Repeat("2,100\n", 30)
	for args, want := range map[string]string{"--features x": "0", "--weight-column w": "1", "--weight-column 2": "1"} {
		if got := curvature(t, data, "--no-plots --eps 0.1 "+args).clusters()[0]; got != want {
			t.Errorf("%s: the light rows are cluster %s, want %s", args, got, want)
		}
	}
}

func TestSavedModelKeepsItsIDs(t *testing.T) {
	if testing.Short() {
		t.Skip("draws every picture")
	}
	data := simulated(2, 2000)
	first := curvature(t, data, "--no-plots")
	lines := strings.SplitAfter(data, "\n")
	second := curvature(t, lines[0]+strings.Join(lines[1501:], ""), "--model "+testenv.WriteFile(t, "m", first.file("model.arrow")))
	if diff := cmp.Diff(first.clusters()[1500:], second.clusters()); diff != "" {
		t.Error(diff)
	}
}

func TestEveryFormOfTableReadsTheSame(t *testing.T) {
	clean := simulated(2, 300)
	_, body, _ := strings.Cut(clean, "\n")
	read, err := table.Read(t.Context(), strings.NewReader(clean), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer read.Release()
	var ipc strings.Builder
	if err := table.WriteIPC(&ipc, read.Record); err != nil {
		t.Fatal(err)
	}
	const args = "--no-plots --grid 9 --label-column 3"
	want := curvature(t, clean, args)
	for name, data := range map[string]string{
		"tabs":           strings.ReplaceAll(clean, ",", "\t"),
		"decimal commas": strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"title":          "Simulated bursts\n\n" + clean,
		"no header":      body,
		"gzip":           string(testenv.Gzip([]byte(clean))),
		"Arrow IPC":      ipc.String(),
	} {
		if got := curvature(t, data, args); !slices.Equal(got.clusters(), want.clusters()) || got.printed("ARI") != want.printed("ARI") {
			t.Errorf("%s gives other clusters or scores:\n%s", name, got.Stdout)
		}
	}
}

func TestOtherColumnsComeOutAsTyped(t *testing.T) {
	data := testenv.ReadFile(t, "testdata/ids.csv")
	got := curvature(t, string(data), "--no-plots --features secs watts").file("clusters.csv")
	if diff := cmp.Diff(string(data), regexp.MustCompile(`(?m),[^,\n]*$`).ReplaceAllString(string(got), "")); diff != "" {
		t.Error(diff)
	}
	got = curvature(t, "id;x;cpus;n\n07;0,5;0,4;1.234\n08;-1,50;1,5;7\n", "--no-plots --eps 0.1 --features r=x/id").file("clusters.csv")
	if want := "07,0.5,\"0,4\",1.234,"; !strings.Contains(string(got), want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnIndexOrADateIsNoFeature(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	text := string(testenv.ReadFile(t, "testdata/filtered.csv"))
	want := curvature(t, text, "--no-plots --features x y").clusters()
	dated := "date" + regexp.MustCompile(`(?m)^\d*(\d),`).ReplaceAllString(text, "46${1}00,")
	for name, data := range map[string]string{"CSV": text, "Arrow": string(testenv.ReadFile(t, "testdata/filtered.arrow")), "dates": dated} {
		if o := curvature(t, data, "--no-plots"); !slices.Equal(o.clusters(), want) || slices.Contains(want, "2") || !strings.Contains(o.Stderr, "is no feature") {
			t.Errorf("%s gives other clusters:\n%s%s", name, o.Stdout, o.Stderr)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const good = "x,y,label\n1,2,a\n3,4,b\n5,6,b\n"
	for _, c := range []struct {
		data, args string
		status     int
		want       string
	}{
		{"x,y\n1,2\n3,oops\n5,6\n", "", 1, "points.csv:3:2"},
		{"x,y\n1,2\n3,oops\n5,6\n", "--features x y", 1, "points.csv:3:2"},
		{"x,y\n1,(2)\n3,(4)\n5,6\n", "", 1, "points.csv:2:2"},
		{"x,y\n1,2\n3,4\nTotal,6\n", "", 1, "points.csv:4:1"},
		{"x,y\n", "", 1, "points.csv"},
		{good, "--label-column truth", 1, `no column is called "truth"; there are ["x" "y" "label"]`},
		{good, "--features z", 1, "x, y"},
		{good, "--label-column x --features x y", 2, "neither a feature"},
		{good, "--alpha 0", 2, "--alpha must be above 0"},
		{good, "--alpha 7", 2, "at most 1"},
		{good, "--grid 3x", 2, "RxC"},
		{good, "--grid 100000", 1, "nodes"},
		{good, "--fscm-mode fast", 2, "hybrid"},
		{good, "--trainer batch --warmup-iters 5", 2, "only the online trainer"},
		{good, "--no-dbscan --eps 1", 2, "no effect"},
		{good, "--model m --seed 0", 2, "--seed shapes a new model"},
		{good, "--model main.go", 1, "main.go"},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		got := clitest.Run(t, run, append([]string{"--data", testenv.WriteFile(t, "points.csv", []byte(c.data)), "--outdir", dir}, strings.Fields(c.args)...)...)
		if left, _ := os.ReadDir(dir); got.Status != c.status || !strings.Contains(got.Stderr, c.want) || len(left) > 0 {
			t.Errorf("%q: got status %d, files %v and %q, want %d and %q", c.args, got.Status, left, got.Stderr, c.status, c.want)
		}
	}
}
