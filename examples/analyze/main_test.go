package main

import (
	"bytes"
	"encoding/csv"
	"image/png"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/breakdown"
	"github.com/perfwarp/perfwarp/query/load"
)

const (
	workspace = "../../caliper/testdata/own/wkp"
	cases     = "../../caliper/testdata/cases/"
)

func TestHelp(t *testing.T) {
	testenv.Golden(t, "testdata/help.txt", []byte(clitest.OK(t, run, "--help").Stdout))
}

// analyze returns the output folder, and the times in its table by the cells before them.
func analyze(t *testing.T, args ...string) (dir string, times map[string]float64) {
	t.Helper()
	dir, times = t.TempDir(), map[string]float64{}
	clitest.OK(t, run, append(args, "--outdir", dir)...)
	rows, err := csv.NewReader(bytes.NewReader(testenv.ReadFile(t, filepath.Join(dir, "breakdown.csv")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		times[strings.Join(row[:len(row)-2], " ")], _ = strconv.ParseFloat(row[len(row)-2], 64)
	}
	return dir, times
}

// appendedQueries runs a query on each system, and appends the CSVs as a notebook does.
func appendedQueries(t *testing.T, name string, q benchpark.Query) string {
	t.Helper()
	q.Metric, q.Regions, q.Columns = "Avg time/rank (exc)", []string{"Solve"}, []string{breakdown.ROCmKey}
	var text bytes.Buffer
	for _, system := range []string{"alder", "birch"} {
		paths, _ := filepath.Glob(workspace + "/*" + system + "/*/*/*.cali")
		result, err := query.Run(t.Context(), paths, load.Loader(load.Options{}), q, query.Options{})
		if err != nil {
			t.Fatal(err)
		}
		table := q.Table(result)
		if table.Args = []string{system}; table.WriteCSV(&text) != nil {
			t.Fatal("cannot write")
		}
	}
	return testenv.WriteFile(t, name, text.Bytes())
}

func TestProfilesAndQueriesGiveTheSameBars(t *testing.T) {
	dir, direct := analyze(t, workspace, "--query-regions-byname", "MiniSolve=Solve", "other=Setup")
	_, queried := analyze(t, appendedQueries(t, "computation-time.csv", benchpark.Query{Exclude: []string{"MPI_"}}),
		"--communication", appendedQueries(t, "query.csv", benchpark.Query{Filter: []string{"MPI_"}}))
	if len(direct) != 12 || len(queried) != 8 {
		t.Fatalf("got %v and %v", direct, queried)
	}
	for bar, want := range queried {
		if got := direct[bar]; !(want > 0) || math.Abs(got/want-1) > 1e-12 {
			t.Errorf("%s: got %v, want %v", bar, got, want)
		}
	}
	if _, err := png.Decode(bytes.NewReader(testenv.ReadFile(t, filepath.Join(dir, "minisolve-bars.png")))); err != nil {
		t.Error(err)
	}
	header, _, _ := strings.Cut(string(testenv.ReadFile(t, filepath.Join(dir, "breakdown.csv"))), "\n")
	testenv.Golden(t, "testdata/columns.txt", []byte(header+"\n"))
}

func TestLAMMPSTakesTheSystemOfItsNeighbours(t *testing.T) {
	root := filepath.Join(t.TempDir(), "wkp")
	if err := os.CopyFS(root, os.DirFS(workspace)); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(root, "rocm720-birch", "lammps"), os.DirFS("../../query/internal/lammps/testdata")); err != nil {
		t.Fatal(err)
	}
	dir, times := analyze(t, root)
	const commAndSync = 0.051083 + 0.061995 + 0.0072562 + 0.029724
	if got := times["lammps birch 7.20 Communication"]; math.Abs(got-commAndSync) > 1e-9 {
		t.Errorf("got %v", times)
	}
	testenv.ReadFile(t, filepath.Join(dir, "lammps-bars.svg"))
}

func TestScaling(t *testing.T) {
	runs := testenv.WriteFile(t, "computation.csv", []byte("cluster,application_name,jobsize,time\n../up,,2,8\n../up,,4,5\n../up,,4,4\n"))
	dir, times := analyze(t, runs, "--scaling", "strong", "--set", "application_name=demo")
	if times["demo ../up 4 Computation"] != 4.5 {
		t.Errorf("got %v", times)
	}
	if svg := testenv.ReadFile(t, filepath.Join(dir, "demo-.._up-strong.svg")); !bytes.Contains(svg, []byte("strong scaling")) {
		t.Error("the chart has no title")
	}
}

func TestTheTimesAndEfficienciesArePrintedFirst(t *testing.T) {
	runs := testenv.WriteFile(t, "computation.csv", []byte("cluster,application_name,jobsize,time\na,,16,2\na,,2,8\nb,,4,6\nb,,8,3\n"))
	for study, want := range map[string]string{
		"strong": "a 2 8 8 1 1 100% a 16 2 2 1 4 50% b 4 6 6 1 1 100% b 8 3 3 1 2 100%",
		"weak":   "a 2 8 8 1 1 100% a 16 2 2 1 32 400% b 4 6 6 1 1 100% b 8 3 3 1 4 200%",
	} {
		got := strings.Join(strings.Fields(clitest.OK(t, run, runs, "--scaling", study, "--outdir", t.TempDir()).Stdout), " ")
		if !strings.HasPrefix(got, "cluster jobsize computation total trials speed-up efficiency "+want) {
			t.Errorf("%s: got %s", study, got)
		}
	}
}

func TestLuleshPartsAddUpToEachRun(t *testing.T) {
	folder := testenv.Data(t, "caliper", "public", "lulesh-scaling")
	dir, times := analyze(t, folder, "--scaling", "weak", "--query-regions-byname", "main")
	p, err := load.ReadFile(t.Context(), filepath.Join(folder, "64_cores.cali"), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, want := times[" opal 64 Computation"]+times[" opal 64 Communication"], p.Metric("Avg time/rank").Values[p.Tree.Find("main")]
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
	testenv.ReadFile(t, filepath.Join(dir, "opal-weak.png"))
}

func TestMistakes(t *testing.T) {
	for want, args := range map[string][]string{
		"name a folder":         nil,
		"say what q.csv holds":  {"q.csv"},
		`no run has the meta`:   {workspace, "--hatch", "rocm"},
		"Avg time/rank":         {workspace, "--metric", "avg time"},
		"no run has time":       {workspace, "--query-regions-byname", "nowhere"},
		`did you mean "MPI_"`:   {workspace, "--exclude-regions", "mpi_"},
		`mean "MPI_Allreduce"`:  {workspace, "--communication-regions", "Allreduce"},
		`mean "Solve"`:          {workspace, "--query-regions-byname", "Setup", "minisolve=solve"},
		`mean "minisolve"`:      {workspace, "--query-regions-byname", "minisolv=Solve"},
		`mean "cluster"`:        {workspace, "--set", "clutser=alder"},
		"of a CSV are fixed":    {"computation.csv", "--exclude-regions", "MPI_"},
		"no parts that add up":  {workspace, "--metric", "Max time/rank"},
		"is a time, so choose":  {testenv.WriteFile(t, "run.json", []byte(`[{"path": "main", "L3 bound": 0.5, "count": 3}]`))},
		"needs 3 values of":     {cases + "per-rank-scaling", "--predict", "64"},
		"do not differ in size": {workspace, "--scaling", "weak"},
	} {
		if r := clitest.Run(t, run, append(args, "--outdir", t.TempDir())...); r.Status == 0 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%q: got %d, %s", args, r.Status, r.Stderr)
		}
	}
}

func TestSkippedFilesAreNamedInTheOutputs(t *testing.T) {
	broken := testenv.WriteFile(t, "broken.cali", []byte("no profile\n"))
	partial := testenv.WriteFile(t, "computation.csv", []byte("cluster,application_name,time\nalder,minisolve,1\n# skipped: "+broken+": no profile\n"))
	for _, inputs := range [][]string{{workspace, broken}, {partial}} {
		dir := t.TempDir()
		r := clitest.Run(t, run, append(inputs, "--outdir", dir)...)
		table, picture := testenv.ReadFile(t, filepath.Join(dir, "breakdown.csv")), testenv.ReadFile(t, filepath.Join(dir, "minisolve-bars.svg"))
		if r.Status != 3 || strings.Count(r.Stderr, "skipped "+broken) != 1 || !bytes.Contains(table, []byte("# skipped: "+broken)) || !bytes.Contains(picture, []byte("partial")) {
			t.Errorf("got %+v and\n%s", r, table)
		}
		if r := clitest.Run(t, run, append(inputs, "--outdir", dir, "--strict")...); r.Status != 1 {
			t.Errorf("got %+v", r)
		}
	}
}

func TestANameWithNoNearSpellingIsAWarning(t *testing.T) {
	r := clitest.OK(t, run, workspace, "--exclude-regions", "cudaMemcpy", "kripke=Solve", "--set", "colour=red", "--outdir", t.TempDir())
	for _, want := range []string{`no name contains "cudaMemcpy"`, `application "kripke"`, `metadata "colour"`} {
		if !strings.Contains(r.Stderr, want) {
			t.Errorf("no %s in %s", want, r.Stderr)
		}
	}
}

func TestTheCases(t *testing.T) {
	for name, want := range map[string]map[string]float64{
		"first-metric":            {"app toy Computation": 10, "app toy Communication": 0},
		"region-on-one-rank":      {"app toy Computation": 9, "app toy Communication": 1},
		"file-per-rank":           {"app toy Computation": 1.75, "app toy Communication": 0},
		"samples-outside-regions": {"app toy Computation": 10, "app toy Communication": 0},
		"per-rank-scaling":        {"app toy 1 Computation": 9, "app toy 1 Communication": 1, "app toy 4 Computation": 9, "app toy 4 Communication": 1},
		"mixed-trials":            {"app toy 10 Computation": 1, "app toy 10 Communication": 0, "app toy 50 Computation": 99, "app toy 50 Communication": 0},
	} {
		if _, got := analyze(t, cases+name); !maps.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheCallerChoosesHowRanksAndTrialsCombine(t *testing.T) {
	for want, args := range map[float64][]string{
		7:  {cases + "file-per-rank", "--ranks", "sum"},
		4:  {cases + "file-per-rank", "--ranks", "max"},
		50: {cases + "mixed-trials", "--ignore-metadata", "problem_size"},
		99: {cases + "mixed-trials", "--where", "problem_size>10"},
	} {
		if _, got := analyze(t, args...); got["app toy Computation"] != want {
			t.Errorf("%q: got %v", args, got)
		}
	}
}

func TestARunThatIsLeftOutMakesTheAnswerPartial(t *testing.T) {
	args := []string{"../../caliper/testdata/own/ragged", "--query-regions-byname", "Solve", "--outdir", t.TempDir()}
	if r := clitest.Run(t, run, args...); r.Status != 3 || !strings.Contains(r.Stderr, "left out") || !strings.Contains(r.Stdout, "bars.png") {
		t.Errorf("got %+v", r)
	}
	if r := clitest.Run(t, run, append(args, "--strict")...); r.Status != 1 {
		t.Errorf("got %+v", r)
	}
}

// growth is a simulated study in Extra-P's text, in which one region falls and another grows.
const growth = "PARAMETER p\nPOINTS 4 8 16 32 64\nMETRIC time\n" +
	"REGION main->compute\nDATA 250\nDATA 125\nDATA 62.5\nDATA 31.25\nDATA 15.625\n" +
	"REGION main->gather\nDATA 1.4\nDATA 1.8\nDATA 2.6\nDATA 4.2\nDATA 7.4\n"

func TestPredictNamesWhatWillDominate(t *testing.T) {
	dir := t.TempDir()
	r := clitest.OK(t, run, testenv.WriteFile(t, "runs.txt", []byte(growth)), "--predict", "1000", "--outdir", dir)
	if lines := strings.Split(r.Stdout, "\n"); !strings.HasPrefix(lines[2], "gather") {
		t.Errorf("got\n%s", r.Stdout)
	}
	rows := testenv.Must(csv.NewReader(bytes.NewReader(testenv.ReadFile(t, filepath.Join(dir, "models.csv")))).ReadAll())
	testenv.Golden(t, "testdata/model-columns.txt", []byte(strings.Join(rows[0], ",")+"\n"))
	for i, want := range []struct {
		region, model string
		value         float64
	}{{"main/gather", "1 + 0.1 * p", 101}, {"main/compute", "1000 * p^(-1)", 1}} {
		row := rows[i+1]
		number := func(column int) float64 { return testenv.Must(strconv.ParseFloat(row[column], 64)) }
		if row[0] != want.region || row[1] != want.model || math.Abs(number(2)/want.value-1) > 1e-6 || !(number(3) < want.value && want.value < number(4)) {
			t.Errorf("got %q", row)
		}
	}
	if _, err := png.Decode(bytes.NewReader(testenv.ReadFile(t, filepath.Join(dir, "runs-models.png")))); err != nil {
		t.Error(err)
	}
}

func TestOnlyTheChartsOfAnEarlierRunAreRemoved(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"my-bars.svg", "my-bars.png", "other-weak.png"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("the user's"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{cases + "per-rank-scaling", "--scaling", "weak"}, {testenv.WriteFile(t, "runs.txt", []byte(growth)), "--predict", "99"}, {workspace}} {
		clitest.OK(t, run, append(args, "--outdir", dir)...)
	}
	got := testenv.Must(fs.Glob(os.DirFS(dir), "*"))
	if want := []string{"breakdown.csv", "minisolve-bars.png", "minisolve-bars.svg", "my-bars.png", "my-bars.svg", "other-weak.png"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
