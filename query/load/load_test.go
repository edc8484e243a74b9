package load_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

const spot = "../../caliper/testdata/own/ragged/base/profile.cali"

func readFile(t *testing.T, path string) *calltree.Profile {
	t.Helper()
	p, err := load.ReadFile(t.Context(), path, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// samples returns a file of each format, by a metric that only its reader gives.
func samples(t *testing.T) map[string][]byte {
	p := readFile(t, spot)
	var exported, packed bytes.Buffer
	rec := p.Record()
	defer rec.Release()
	if err := errors.Join(table.WriteIPC(&exported, rec), pprof.Write(&packed, p, "Calls (total)")); err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{
		"Avg time/rank":       testenv.ReadFile(t, spot),
		"Max time/rank":       exported.Bytes(),
		"Calls (total)":       packed.Bytes(),
		"samples":             []byte("main;solve 3\nmain 1\n"),
		"calls":               testenv.ReadFile(t, "../../paraver/testdata/phases.prv"),
		"time":                testenv.ReadFile(t, "../../caliper/testdata/own/json-split/per-rank.json"),
		"Avg time/rank (exc)": testenv.ReadFile(t, "../internal/lammps/testdata/log.lammps"),
		"cpu-clock":           testenv.ReadFile(t, "../../perfdata/testdata/flat.data"),
	}
}

func TestReaderIsChosenByContent(t *testing.T) {
	for metric, data := range samples(t) {
		forms := [][]byte{data}
		if data[0] != 0x1f {
			forms = append(forms, testenv.Gzip(data))
		}
		for _, form := range forms {
			p := readFile(t, testenv.WriteFile(t, "run é.txt", form))
			if !slices.ContainsFunc(p.Metrics, func(m calltree.Metric) bool { return strings.HasPrefix(m.Name, metric) }) || p.Tree.Len() == 0 {
				t.Errorf("no %q in\n%v", metric, p)
			}
		}
	}
}

func TestResultFoldersAndReports(t *testing.T) {
	for _, path := range []string{
		"../../perfdata/adaptyst/testdata/constructed", "../../perfdata/testdata/threads-dir.data",
		"../../snprof/testdata/run", "../../snprof/testdata/run/reports/snprof/summary.csv",
	} {
		files, err := load.Find(t.Context(), []string{path, path}, load.FindOptions{})
		if err != nil || len(files.Paths) != 1 || readFile(t, files.Paths[0]).Tree.Len() == 0 {
			t.Errorf("%s: %v, %v", path, files, err)
		}
	}
}

func TestWrongFilesAreNamed(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir():                                           "this is a folder",
		"../../paraver/testdata/phases.pcf":                   "this is a Paraver configuration",
		testenv.WriteFile(t, "a", nil):                        "this is an empty file",
		testenv.WriteFile(t, "a", []byte("Dear reader,\n")):   "this is a table or other text",
		testenv.WriteFile(t, "a", []byte(`{"a": 1}`)):         "this is JSON of another kind",
		testenv.WriteFile(t, "a.cali", []byte("error: 42\n")): "not a Caliper file",
	} {
		if _, err := load.ReadFile(t.Context(), path, load.Options{}); !errors.Is(err, perfwarp.ErrFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	path := filepath.Join(t.TempDir(), "profile")
	for metric, data := range samples(t) {
		for name, damaged := range testenv.Damaged(data[:min(len(data), 1<<16)], 20) {
			if err := os.WriteFile(path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			_, err := load.ReadFile(t.Context(), path, load.Options{})
			testenv.CheckTyped(t, metric+", "+name, err)
		}
	}
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"w/a/1.cali", "w/a/2.CALI", "w/b/3.Cali.GZ", "w/b/notes.txt", "w/.snapshot/1.cali", "w/a/._1.cali", "far/4.cali", "w/b/log.run", "w/b/job.out", "none/x"} {
		text := "LAMMPS (2 Aug 2023)\n"
		if strings.HasSuffix(path, ".out") {
			text = "done\n"
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"w/0-latest": "b", "w/a/up": "..", "w/c": "../far", "w/0.cali": "a/1.cali", "w/gone.cali": "nowhere", "w/self": "self",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	all := "w/a/1.cali w/a/2.CALI w/b/3.Cali.GZ w/c/4.cali"
	for name, c := range map[string]struct {
		args, want string
		opts       load.FindOptions
		warnings   int
	}{
		"links and loops":      {args: "w", want: all, warnings: 1},
		"named twice":          {args: "w w/ ./w/a w/a/1.cali far", want: all, warnings: 1},
		"as typed":             {args: "./far/", want: "./far/4.cali"},
		"a file of any name":   {args: "w/b/notes.txt", want: "w/b/notes.txt"},
		"a folder with none":   {args: "far none", want: "far/4.cali", warnings: 1},
		"logs of LAMMPS":       {args: "w/b", want: "w/b/3.Cali.GZ w/b/log.run", opts: load.FindOptions{LAMMPS: true}},
		"other suffixes":       {args: "w/b", want: "w/b/notes.txt", opts: load.FindOptions{Suffixes: []string{".TXT"}}},
		"nothing at all":       {args: "none", want: "none: no .cali file is under this folder, nor a run of Score-P or HPCToolkit; for other formats, name each run"},
		"strict":               {args: "w", want: "w/gone.cali: no such file or directory", opts: load.FindOptions{Strict: true}},
		"a folder that is not": {args: "far typo", want: "typo: no such file or directory"},
	} {
		files, err := load.Find(t.Context(), strings.Fields(c.args), c.opts)
		if err != nil {
			files = &load.Files{Paths: []string{err.Error()}}
		}
		if diff := cmp.Diff(c.want, filepath.ToSlash(strings.Join(files.Paths, " "))); diff != "" || len(files.Skipped) != c.warnings {
			t.Errorf("%s: warnings %v\n%s", name, files.Skipped, diff)
		}
	}
}

func TestProseIsTheWrongKindOfFile(t *testing.T) {
	for _, text := range []string{
		"Some Library\nCopyright 2016, its authors\n\nThis product includes software, written by many, at\nsome foundation.\n",
		"one, two\nthree, four\nfive\nsix, seven, eight\nnine, \"ten",
	} {
		if _, err := load.ReadFile(t.Context(), testenv.WriteFile(t, "NOTICE", []byte(text)), load.Options{}); !errors.Is(err, perfwarp.ErrFormat) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestARaggedReportIsToldByItsLine(t *testing.T) {
	const text = "step,time (ns),percent\nTOTAL,10,100\nRUN HW,9,90\nXFER,1,10,7,7\nSAMBA,0,0\n"
	_, err := load.ReadFile(t.Context(), testenv.WriteFile(t, "summary.csv", []byte(text)), load.Options{})
	if e, ok := errors.AsType[*perfwarp.Error](err); !ok || e.Line != 4 || errors.Is(err, perfwarp.ErrFormat) {
		t.Errorf("got %v", err)
	}
}

func TestIdentify(t *testing.T) {
	file := func(text string) string { return testenv.WriteFile(t, "file", []byte(text)) }
	for path, want := range map[string]load.Format{
		"../../paraver/testdata/phases.prv":            load.Paraver,
		"../../perfdata/testdata/threads-dir.data":     load.Perf,
		"../../perfdata/adaptyst/testdata/constructed": load.Adaptyst,
		"../../snprof/testdata/run/reports/snprof":     "a SambaTune report",
		t.TempDir():                           "a folder with no known layout",
		file("main;run_hw 3\nmain;total 1\n"): "a file of folded stacks",
		file("Name,Cluster 1\nDensity,4\nTotal,5\nMean,6\n"):              "a table or other text",
		file(`{"data": [[1]], "column_metadata": [], "run_hw": "total"}`): "a Caliper profile in JSON",
		file(`{"TOTAL": 10, "RUN HW": 9}`):                                "a SambaTune report",
		file(`{"traceEvents": []}`):                                       load.TraceEvents,
		file(`{"nodes": []}`):                                             "JSON of another kind",
		file("PAR1\x00"):                                                  "a Parquet file",
	} {
		if got, err := load.Identify(t.Context(), path); got != want || err != nil {
			t.Errorf("%s is %q, %v; want %q", path, got, err, want)
		}
	}
}
