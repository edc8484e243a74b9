package caliper

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

type totalCase struct {
	file, metric, selection string
	want                    float64
}

func checkTotals(t *testing.T, dir string, cases []totalCase) {
	for _, c := range cases {
		for _, opts := range []Options{{}, {Metrics: []string{c.metric}}} {
			p := testenv.Must(ReadFile(t.Context(), filepath.Join(dir, c.file), opts))
			if got, err := p.Total(c.metric, testenv.Must(calltree.Parse(c.selection))); err != nil || !(math.Abs(got/c.want-1) < 1e-3) {
				t.Errorf("%+v: got %v, %v", c, got, err)
			}
		}
	}
}

func TestTotalsOfTheCases(t *testing.T) {
	checkTotals(t, "testdata/cases", []totalCase{
		{"min-max-summed/run.cali", "Msg size (max)", `"MPI_Send"`, 1000},
		{"min-max-summed/run.cali", "Msg size (min)", "all", 8},
		{"first-metric/run.cali", "Retiring", "all", (0.25*4 + 0.5*6) / 10},
		{"region-on-one-rank/run.cali", "Avg time/rank (exc)", "all", 10},
		{"region-on-one-rank/run.cali", "Avg time/rank", `all - "MPI_File_write"`, 9},
		{"region-on-one-rank/run.cali", "Avg time/rank", `"MPI_File_write"`, 8},
		{"samples-outside-regions/run.cali", "time", "all", 10},
		{"plain-json/run.json", "time", "all", 5},
		{"bare-quantifier/a.cali", "Total time", `[(".", {"name": "main"}), ("*")]`, 5},
	})
}

func TestTotalsOfPublicFiles(t *testing.T) {
	checkTotals(t, testenv.Data(t, "caliper", "public"), []totalCase{
		{"lulesh-mpi/lulesh_mpi_x8.cali", "Msg size (max)", `"MPI_Allreduce"`, 8},
		{"timeseries/lulesh-timeseries.cali", "alloc.region.highwatermark", "all", 63732320},
		{"lulesh-scaling/27_cores.cali", "Max time/rank", "all", 47.25},
		{"rajaperf/lassen/block_128.cali", "Max time/rank", `"RAJAPerf"`, 1.780923},
	})
}

// define returns the lines that define double attributes from the id 40 on. Caliper hides
// those with a dot in their operator.
func define(names ...string) string {
	text := "__rec=node,id=39,attr=10,data=128,parent=5\n"
	for i, name := range names {
		parent := 5
		if operator, _, found := strings.Cut(name, "#"); found && strings.Contains(operator, ".") {
			parent = 39
		}
		text += fmt.Sprintf("__rec=node,id=%d,attr=8,data=%s,parent=%d\n", 40+i, name, parent)
	}
	return text
}

func TestMeansCountByTheirWeights(t *testing.T) {
	for _, names := range [][]string{
		{"ratio#bytes/seconds", "sr.sum#seconds"},
		{"avg#size", "avg.count#size"},
		{"avg#size", "count"},
		{"avg#mpimsg.avg", "sum#mpicount.send"},
		{"any#topdown.retiring", "sum#time.duration.ns"},
	} {
		records := "__rec=ctx,ref=30,attr=25=40=41,data=0=10=1\n__rec=ctx,ref=30,attr=25=40=41,data=1=20=3\n__rec=ctx,ref=31,attr=25=40=41,data=1=30=4\n"
		p := read(t, preamble+define(names...)+records+ending, Options{Metrics: names[:1]})
		if got, err := p.Total(names[0], calltree.All()); err != nil || got != (10+60+120)/8.0 {
			t.Errorf("%s: got %v, %v", names, got, err)
		}
	}
}

func TestExtremesInALongTrace(t *testing.T) {
	text := bytes.NewBufferString(preamble + define("max#size", "min#size"))
	for i := range 60_000 {
		fmt.Fprintf(text, "__rec=ctx,ref=31,attr=25=40=41,data=%d=%d=%d\n", i/40_000, i%50_000, 60_000-i)
	}
	want := map[string]float64{
		"max#size main/solve": 49_999, "max#size main/solve@0": 39_999, "max#size main/solve@1": 49_999,
		"min#size main/solve": 1, "min#size main/solve@0": 20_001, "min#size main/solve@1": 1,
	}
	if diff := cmp.Diff(want, cells(read(t, text.String()+ending, Options{}))); diff != "" {
		t.Error(diff)
	}
}

func TestTreesOfTheCases(t *testing.T) {
	for file, want := range map[string]map[string]float64{
		"samples-without-regions/run.cali": {"time dot": 3, "time axpy": 1},
		"json-split-no-path/nopath.json":   {"time main": 1.5, "time main/work": 3.5},
		"file-per-rank/r2.cali":            {"time main": 4, "time main@2": 4},
	} {
		got := cells(testenv.Must(ReadFile(t.Context(), "testdata/cases/"+file, Options{Metrics: []string{"time"}})))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}

func TestJSONRecords(t *testing.T) {
	const records = `[{"time": 1}, {"path": "main", "mpi.rank": 1, "time": 2, "Msg size (max)": 5, "kind": "a,b=\"c\""},
		{"path": "main", "mpi.rank": 0, "time": 2.5, "Msg size (max)": 7}]`
	want := map[string]float64{
		"time [outside]": 1, "time main": 4.5, "time main@0": 2.5, "time main@1": 2,
		"Msg size (max) main": 7, "Msg size (max) main@0": 7, "Msg size (max) main@1": 5,
	}
	for _, text := range []string{records, `{"records": ` + records + `, "globals": {"cluster": "alder"}, "attributes": {}}`} {
		for name, saved := range testenv.SavedForms([]byte(text)) {
			p := read(t, string(saved), Options{})
			if diff := cmp.Diff(want, cells(p)); diff != "" || p.Attribute("kind").Values[1] != `a,b="c"` || (text[0] == '{') != (p.Metadata["cluster"] == "alder") {
				t.Errorf("%s: %v %v\n%s", name, p.Attributes, p.Metadata, diff)
			}
		}
		for name, damaged := range testenv.Damaged([]byte(text), 100) {
			_, err := Read(t.Context(), bytes.NewReader(damaged), Options{})
			testenv.CheckTyped(t, name, err)
		}
	}
	for _, other := range []string{`[1, 2]`, `[]`, `[{"name": "x", "ts": 1}]`} {
		if _, err := Read(t.Context(), strings.NewReader(other), Options{}); !errors.Is(err, ErrFormat) {
			t.Errorf("%s: got %v", other, err)
		}
	}
}

func TestTwoRunsInOneFileAreRefused(t *testing.T) {
	for _, run := range [][]byte{testenv.ReadFile(t, spotFile), mixedTrace(30_000)} {
		want := fmt.Sprintf("line %d: a second run starts here", 1+bytes.Count(run, []byte("\n")))
		if _, err := Read(t.Context(), bytes.NewReader(bytes.Repeat(run, 2)), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSnapshotsAreInTimeOrder(t *testing.T) {
	text := preamble + define("timeseries.snapshot") + "__rec=ctx,ref=30,attr=23,data=100\n"
	for _, snapshot := range []int{10, 9, 10} {
		text += fmt.Sprintf("__rec=ctx,ref=31,attr=40=23,data=%d=%[1]d\n", snapshot)
	}
	var got []string
	for _, p := range read(t, text+ending, Options{Snapshots: true}).Split() {
		got = append(got, fmt.Sprint(p.Metadata, cells(p)))
	}
	if diff := cmp.Diff([]string{"map[snapshot:9] map[time main:0 time main/solve:9]", "map[snapshot:10] map[time main:0 time main/solve:20]"}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := ReadFile(t.Context(), spotFile, Options{Snapshots: true}); err == nil || !strings.Contains(err.Error(), "no time series") {
		t.Errorf("got %v", err)
	}
}

func TestASummaryOfAllRanksGivesTheTimeOfOne(t *testing.T) {
	dir, host := testenv.Data(t, "caliper", "public", "cuda"), "inclusive#scale#sum#cupti.host.duration"
	mean := func(file, metric string) float64 {
		p := testenv.Must(ReadFile(t.Context(), filepath.Join(dir, file), Options{}))
		return testenv.Must(testenv.Must(p.Reduce(metric, calltree.Mean)).Total(metric, calltree.All()))
	}
	if got, want := mean("sw4-activity-summary.cali", host), mean("sw4-activity-per-rank.cali", "time"); math.Abs(got/want-1) > 1e-4 {
		t.Errorf("got %v s, and the records of the ranks give %v s", got, want)
	}
}
