package load_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
)

const (
	haloCube    = "../../calltree/cube/testdata/halo/profile.cubex"
	constructed = "../../calltree/hpctoolkit/testdata/constructed"
)

// enterExperiments moves into a new folder with files of the given names. Each gets the content that its name calls for.
func enterExperiments(t *testing.T, names ...string) {
	samples := map[string]string{".cubex": haloCube, ".cali": spot, "meta.db": constructed + "/meta.db", "profile.db": constructed + "/profile.db"}
	files, dir := fstest.MapFS{}, t.TempDir()
	for _, name := range names {
		files[name] = &fstest.MapFile{Data: []byte(`<?xml version="1.0"?><!DOCTYPE HPCToolkitExperiment>`)}
		for ending, sample := range samples {
			if strings.HasSuffix(name, ending) {
				files[name].Data = testenv.ReadFile(t, sample)
			}
		}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func TestFindTakesEachExperimentOnce(t *testing.T) {
	enterExperiments(t,
		"scorep/a/profile.cubex", "scorep/a/summary.cubex", "scorep/a/scout.cubex", "scorep/b/scout.cubex", "scorep/b/trace.cubex",
		"scorep/c/one.cubex", "scorep/c/two.cubex", "scorep/other/notes-meta.db.txt", "mixed/run.cali", "mixed/profile.cubex",
		"hpc/db/meta.db", "hpc/db/profile.db", "hpc/half/profile.db", "hpc/old/experiment.xml", "hpc/measurements/a.hpcrun",
	)
	for _, c := range []struct{ named, want string }{
		{"scorep scorep/a", "scorep/a/profile.cubex scorep/b/scout.cubex scorep/c/one.cubex scorep/c/two.cubex"},
		{"scorep/a/scout.cubex", "scorep/a/scout.cubex"},
		{"mixed", "mixed/run.cali"},
		{"hpc hpc/db hpc/db/meta.db", "hpc/db hpc/half hpc/old"},
		{"hpc/db/", "hpc/db/"},
	} {
		files, err := load.Find(t.Context(), strings.Fields(c.named), load.FindOptions{Strict: true})
		if err != nil || filepath.ToSlash(strings.Join(files.Paths, " ")) != c.want {
			t.Errorf("%s: got %v, %v, want %s", c.named, files, err, c.want)
		}
	}
	if got := readFile(t, "scorep/a").Tree.Len(); got != 18 {
		t.Errorf("the folder of a run has %d call paths", got)
	}
	for path, want := range map[string]string{
		"hpc/half": "no meta.db", "hpc/old": "older XML", "hpc/measurements": "run hpcprof", "hpc/db/profile.db": "is a folder",
		"hpc/old/experiment.xml": "older XML", "hpc/measurements/a.hpcrun": "run hpcprof",
	} {
		if _, err := load.ReadFile(t.Context(), path, load.Options{}); !errors.Is(err, perfwarp.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestCubeIsKnownByItsContent(t *testing.T) {
	data := testenv.ReadFile(t, haloCube)
	for _, form := range [][]byte{data, testenv.Gzip(data)} {
		if got := readFile(t, testenv.WriteFile(t, "run.txt", form)).Tree.Len(); got != 18 {
			t.Errorf("got %d call paths", got)
		}
	}
}

func TestNamesOfRunsGiveParameters(t *testing.T) {
	cases := map[string]map[string]string{
		"lulesh.p27.size30.r1/profile.cubex":          {"p": "27", "size": "30"},
		"mm.x20,5.y1.5z3/profile.cubex":               {"x": "20.5", "y": "1.5", "z": "3"},
		"x10y1/profile.cubex":                         {"x": "10", "y": "1"},
		"n64.r12/profile.cubex":                       {"n": "64"},
		"a.n1/b.n2.cubex":                             {"n": "2"},
		"solver.n8.r2/meta.db":                        {"n": "8"},
		"solver.n9/hpctoolkit-database-77/meta.db":    {"n": "9"},
		"solver.r3/profile.cubex":                     {},
		"test2/profile.cubex":                         {},
		"v1.2/profile.cubex":                          {},
		"3fa9c1e/profile.cubex":                       {},
		"fa9c1e7/profile.cubex":                       {},
		"scorep-20260101_1200_123456/profile.cubex":   {},
		"hpctoolkit-lulesh2.0-database-12345/meta.db": {},
	}
	var names []string
	for name := range cases {
		names = append(names, name, filepath.Dir(name)+"/profile.db")
	}
	enterExperiments(t, names...)
	for name, want := range cases {
		got := readFile(t, name).Metadata
		for _, stored := range []string{"Creator", "title", "mpi.world.size", "threads"} {
			delete(got, stored)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSizesAreNoTrialsOfEachOther(t *testing.T) {
	enterExperiments(t, "halo.n1.r1/profile.cubex", "halo.n1.r2/profile.cubex", "halo.n2.r1/profile.cubex")
	runs := testenv.Must(load.Ensemble(t.Context(), []string{"."}, load.Options{}))
	if got := runs.Parameters(); len(runs.Profiles) != 3 || !slices.Equal(got, []string{"n"}) {
		t.Errorf("got %d runs with the parameters %q", len(runs.Profiles), got)
	}
}

func TestLinesOfADatabaseAreAProfile(t *testing.T) {
	lines := testenv.Must(load.OpenTable(t.Context(), constructed, load.TableOptions{Table: "lines"}))
	defer lines.Release()
	if !lines.Next() {
		t.Fatal(lines.Err())
	}
	p := testenv.Must(query.PerRank(testenv.Must(calltree.FromRecord(lines.Record())), "CPUTIME (sec)", new(calltree.Max)))
	if got, err := p.Total("CPUTIME (sec)", calltree.NameIs("solver.c:14")); got != 3.5 {
		t.Errorf("the slowest rank spent 3.5 s on this line, not %v, %v", got, err)
	}
}
