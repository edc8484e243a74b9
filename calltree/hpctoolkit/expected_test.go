package hpctoolkit_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/hpctoolkit"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// An answer is what HPCToolkit's own reader made of a real database.
type answer struct {
	Title   string
	Entries []string `json:"entry_points"`
	Depth   int      `json:"max_depth"`
	Metrics map[string]struct {
		Total   float64            `json:"root_inclusive"`
		Entries map[string]float64 `json:"entry_point_inclusive"`
		Top     [][2]any           `json:"top_functions_exclusive"`
	} `json:"metrics_with_values"`
}

func realFolder(t *testing.T, name string) fs.FS {
	at := testenv.Data(t, "hpctoolkit", name)
	if !strings.HasSuffix(name, ".tar.gz") {
		return os.DirFS(at)
	}
	unpacked, archive := fstest.MapFS{}, tar.NewReader(testenv.Must(gzip.NewReader(bytes.NewReader(testenv.ReadFile(t, at)))))
	for {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return unpacked
		}
		unpacked[path.Base(testenv.Must(h, err).Name)] = &fstest.MapFile{Data: testenv.Must(io.ReadAll(archive))}
	}
}

func TestRealDatabasesGiveTheAnswersOfHPCToolkit(t *testing.T) {
	var expected struct{ Files map[string]answer }
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "hpctoolkit", "expected.json")), &expected); err != nil || len(expected.Files) == 0 {
		t.Fatal("no answers:", err)
	}
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			folder := realFolder(t, name)
			for _, lines := range []bool{false, true} {
				p, err := hpctoolkit.Read(t.Context(), folder, hpctoolkit.Options{Lines: lines})
				if err != nil {
					t.Fatal(err)
				}
				checkShape(t, p, want, lines)
				checkTotals(t, p, want)
				if !lines {
					checkOwnCosts(t, p, want)
				}
			}
		})
	}
}

func checkShape(t *testing.T, p *calltree.Profile, want answer, lines bool) {
	var roots, metrics []string
	for root := range p.Tree.Children(-1) {
		roots = append(roots, p.Tree.Name(root))
	}
	for _, m := range p.Metrics {
		if m.Inclusive && m.Formula == "" {
			metrics = append(metrics, m.Name)
		}
	}
	slices.Sort(metrics)
	slices.Sort(want.Entries)
	if !slices.Equal(roots, want.Entries) || !slices.Equal(metrics, slices.Sorted(maps.Keys(want.Metrics))) || p.Metadata["title"] != want.Title || len(p.Warnings) > 0 {
		t.Errorf("got the roots %q and the metrics %q, with %v and %v", roots, metrics, p.Metadata, p.Warnings)
	}
	depth := 0
	for node := range p.Tree.Len() {
		depth = max(depth, p.Tree.Depth(node))
	}
	if lines && depth != want.Depth {
		t.Errorf("got the depth %d, want %d", depth, want.Depth)
	}
}

// checkTotals sets the sums of the threads' own profiles against HPCToolkit's summary.
func checkTotals(t *testing.T, p *calltree.Profile, want answer) {
	for name, m := range want.Metrics {
		checkClose(t, name, testenv.Must(p.Total(name, calltree.All())), m.Total)
		for entry, total := range m.Entries {
			checkClose(t, name+" of "+entry, p.Metric(name).Values[p.Tree.Find(entry)], total)
		}
		ofRanks := 0.0
		for _, rank := range p.Ranks() {
			ofRanks += testenv.Must(p.Rank(rank).Total(name, calltree.All()))
		}
		checkClose(t, name+" of all ranks", ofRanks, m.Total)
	}
}

func checkOwnCosts(t *testing.T, p *calltree.Profile, want answer) {
	for name, m := range want.Metrics {
		own := *p.Metric(name + " (exc)")
		for _, f := range m.Top {
			function := f[0].(string)
			checkClose(t, name+" in "+function, own.Sum(testenv.Must(p.Select(calltree.NameIs(function)))), f[1].(float64))
		}
		summed := testenv.Must((&calltree.Profile{Tree: p.Tree, Metrics: []calltree.Metric{own}}).Inclusive(own.Name))
		for node, stored := range p.Metric(name).Values {
			checkClose(t, name+" below "+p.Tree.Name(node), summed.Values[node], stored)
		}
	}
}

func checkClose(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
