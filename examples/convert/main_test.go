package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

const (
	trace     = "../../paraver/testdata/phases.prv"
	recording = "../../perfdata/testdata/switch-stacks.data"
	profile   = "../../caliper/testdata/own/per-rank/profile.cali"
	report    = "../../snprof/testdata/run"
)

// tables has every table of every format, with a column to sum.
var tables = []struct{ input, table, column string }{
	{trace, "states", "end"}, {trace, "events", "value"}, {trace, "messages", "bytes"}, {trace, "bursts", "Duration"},
	{trace, "timeline", "duration"}, {trace, "profile", "time"},
	{recording, "samples", "weight"}, {recording, "timeline", "duration"}, {recording, "profile", "blocked"},
	{profile, "profile", "time"}, {profile, "records", "time"},
	{report, "steps", "time_ns"}, {report, "profile", "time"},
}

func convert(t *testing.T, input, name string, args ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), name)
	clitest.OK(t, run, append([]string{input, output}, args...)...)
	return output
}

func TestATableLosesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"kernel,time,calls\nsum,0.4,2\ndot,2.0,1\naxpy,3.5,1\n":                     "",
		"phase,s\nsetup,1\nsolve,2\ntotal,3\n":                                      "",
		"job,version,ip\n000100,1.10,192.168.100.101\n000101,1.2,192.168.100.102\n": "",
		"event_type,n\n#pragma omp,2\n":                                             "event_type,n\n\"#pragma omp\",2\n",
		"ipc\tsecs\tcpus\n1.473\t12.704\t0,4\n1.571\t12.397\t1,5\n":                 "ipc,secs,cpus\n1.473,12.704,\"0,4\"\n1.571,12.397,\"1,5\"\n",
		"x;y\r1,5;2\r":        "x,y\n1.5,2\n",
		"# x y\n1.5 2\n3 4\n": "x,y\n1.5,2\n3,4\n",
		"Run 3\n\nx,y\n1,2\n": "x,y\n1,2\n",
	} {
		if want == "" {
			want = text
		}
		if got := clitest.OK(t, run, testenv.WriteFile(t, "t.csv", []byte(text)), "-").Stdout; got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	ambiguous := testenv.WriteFile(t, "t.csv", []byte("x;v\n1,5;1.100\n"))
	if got := clitest.Run(t, run, ambiguous, "-"); got.Status != 1 || !strings.Contains(got.Stderr, `t.csv:2:2: "1.100"`) {
		t.Errorf("got %+v", got)
	}
	if got := clitest.OK(t, run, ambiguous, "-", "--text", "v").Stdout; got != "x,v\n1.5,1.100\n" {
		t.Errorf("got %q", got)
	}
}

func sumOf(t *testing.T, path, name string) (sum float64) {
	t.Helper()
	rec, err := table.ReadFile(t.Context(), path, table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer rec.Release()
	if err := rec.RequireNumbers(name); err != nil {
		t.Fatal(err)
	}
	values, _ := column.Float64s(column.Named(rec, name))
	for _, v := range slices.DeleteFunc(slices.Clone(values), math.IsNaN) {
		sum += v
	}
	return sum
}

func TestHelpAndColumns(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
	var headers bytes.Buffer
	for _, c := range tables {
		header, _, _ := strings.Cut(clitest.OK(t, run, c.input, "-", "--table", c.table).Stdout, "\n")
		fmt.Fprintf(&headers, "%s %s: %s\n", filepath.Base(c.input), c.table, header)
	}
	testenv.Golden(t, "testdata/columns.txt", headers.Bytes())
}

// The other tools are found as bench.Find says, and skipped if they are absent.
func TestEveryReaderFindsTheSameSums(t *testing.T) {
	const pyarrow = "import sys, pyarrow as a, pyarrow.compute as c; t = a.ipc.open_file(sys.argv[1]).read_all(); t.validate(full=True); print(c.sum(t[sys.argv[2]]))"
	duckdb, python := bench.Find("duckdb"), bench.Find("python")
	if python != "" && exec.CommandContext(t.Context(), python, "-c", "import pyarrow").Run() != nil {
		python = ""
	}
	for _, c := range tables {
		t.Run(filepath.Base(c.input)+"/"+c.table, func(t *testing.T) {
			ipc := convert(t, c.input, "t.arrow", "--table", c.table)
			want := sumOf(t, ipc, c.column)
			check := func(tool string, got float64) {
				if !(want > 0) || math.Abs(got/want-1) > 1e-12 {
					t.Errorf("%s finds %v, and we find %v", tool, got, want)
				}
			}
			ask := func(tool string, args ...string) {
				if tool == "" || testing.Short() {
					return
				}
				out, err := exec.CommandContext(t.Context(), tool, args...).CombinedOutput()
				got, parseErr := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
				if err != nil || parseErr != nil {
					t.Fatalf("%s: %v\n%s", tool, err, out)
				}
				check(tool, got)
				t.Log(filepath.Base(tool), "finds", got)
			}
			check("CSV", sumOf(t, convert(t, ipc, "t.CSV"), c.column))
			ask(python, "-c", pyarrow, ipc, c.column)
			ask(duckdb, "-csv", "-noheader", "-c", fmt.Sprintf(`select sum("%s") from '%s'`, c.column, convert(t, c.input, "t.parquet", "--table", c.table)))
		})
	}
}

func TestProfileSurvivesExportAndImport(t *testing.T) {
	for _, input := range []string{profile, recording, trace, report, "../../caliper/testdata/own/names/utf8/profile.cali"} {
		want, err := load.ReadFile(t.Context(), input, load.Options{})
		got, gotErr := load.ReadFile(t.Context(), convert(t, input, "p.arrow", "--table", "profile"), load.Options{})
		if err != nil || gotErr != nil {
			t.Fatal(err, gotErr)
		}
		ignored := cmpopts.IgnoreFields(*want, "Tree")
		if diff := gocmp.Diff(want, got, ignored, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" || got.String() != want.String() {
			t.Errorf("%s: %s", input, diff)
		}
	}
}

type event struct {
	Ph, Name string
	Pid, Tid int
	Ts, Dur  float64
	Args     struct{ Name string }
}

// tracks returns the microseconds under each slice name, by the last word of the track's name.
// It fails if the slices of a track do not nest, as the viewer drops those.
func tracks(t *testing.T, path string) map[string]map[string]float64 {
	var doc struct{ TraceEvents []event }
	if err := json.Unmarshal(testenv.ReadFile(t, path), &doc); err != nil {
		t.Fatal(err)
	}
	slices.SortStableFunc(doc.TraceEvents, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.Ph, b.Ph), cmp.Compare(a.Ts, b.Ts), cmp.Compare(b.Dur, a.Dur))
	})
	totals, layers, ends := map[string]map[string]float64{}, map[int]string{}, map[int][]float64{}
	for _, e := range doc.TraceEvents {
		if e.Ph == "M" {
			layers[e.Tid] = e.Args.Name[strings.LastIndexByte(e.Args.Name, ' ')+1:]
			totals[layers[e.Tid]] = map[string]float64{}
			continue
		}
		totals[layers[e.Tid]][e.Name] += e.Dur
		open := slices.DeleteFunc(ends[e.Tid], func(end float64) bool { return end < e.Ts+1e-4 })
		if len(open) > 0 && e.Ts+e.Dur > open[len(open)-1]+1e-4 {
			t.Fatalf("%+v does not nest", e)
		}
		ends[e.Tid] = append(open, e.Ts+e.Dur)
	}
	return totals
}

func TestTraceTimelineHasClusters(t *testing.T) {
	got := tracks(t, convert(t, trace, "t.json"))
	var clustered float64
	for _, us := range got["clusters"] {
		clustered += us
	}
	running := sumOf(t, convert(t, trace, "b.arrow", "--table", "bursts"), "Duration") / 1e3
	if math.Abs(got["states"]["Running"]-running) > 1e-3 || math.Abs(clustered-running) > 1e-3 || got["clusters"]["Cluster 2"] == 0 || got["calls"]["MPI_Allreduce"] == 0 {
		t.Errorf("got %v, want %v µs of Running", got, running)
	}
	if got := tracks(t, convert(t, trace, "t.json", "--no-clusters")); got["clusters"] != nil {
		t.Errorf("got %v", got["clusters"])
	}
}

func TestTimelineKeepsATracesOwnClusters(t *testing.T) {
	own := testenv.WriteFile(t, "own.prv", []byte("#Paraver (01/01/2026 at 00:00):30:1(1):1:1(1:1)\n"+
		"2:1:1:1:1:0:90000001:9\n1:1:1:1:1:0:10:1\n2:1:1:1:1:10:90000001:0:90000001:5\n1:1:1:1:1:10:30:1\n"))
	if diff := gocmp.Diff(map[string]float64{"Cluster 4": 10, "Noise": 20}, tracks(t, convert(t, own, "t.json"))["clusters"]); diff != "" {
		t.Error(diff)
	}
}

func TestRecordingTimeline(t *testing.T) {
	const switches = "../../perfdata/testdata/switch.data"
	got := tracks(t, convert(t, switches, "t.json", "--symfs", "../../perfdata/testdata/symfs"))
	blocked := sumOf(t, convert(t, switches, "p.arrow", "--table", "profile"), "blocked") / 1e3
	if math.Abs(got["waits"]["blocked"]-blocked) > 1e-3 || got["stacks"]["main"] == 0 {
		t.Errorf("got %v, want %v µs blocked", got, blocked)
	}
}

func TestMistakes(t *testing.T) {
	whole := testenv.ReadFile(t, trace)
	cut, out := testenv.WriteFile(t, "cut.prv", whole[:bytes.LastIndex(whole, []byte("\n1:"))+6]), filepath.Join(t.TempDir(), "t.parquet")
	for want, args := range map[string][]string{
		"known ending":           {trace, "out.txt"},
		`there is no table "x"`:  {trace, out, "--table", "x"},
		`no table "timeline"`:    {profile, out + ".json"},
		"would replace":          {cut, cut, "--format", "csv"},
		"pass --keep-partial":    {cut, out},
		"Paraver configuration":  {"../../paraver/testdata/phases.pcf", out},
		`this table has no "pro`: {trace, out + ".json", "--table", "states"},
	} {
		if r := clitest.Run(t, run, args...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%q: got %d, %s", args, r.Status, r.Stderr)
		}
	}
	if left, _ := filepath.Glob(filepath.Dir(out) + "/*"); left != nil {
		t.Errorf("left %v", left)
	}
}
