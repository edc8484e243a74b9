package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/benchpark"
)

var setup = []string{"--metric", "Avg time/rank (exc)", "--query-regions-byname", "Setup"}

// workspace makes an empty folder the current one, and returns the way to the samples.
func workspace(t *testing.T) string {
	samples, err := filepath.Abs(own)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return samples
}

func put(t *testing.T, path string, data []byte) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestGolden(t *testing.T) {
	golden, _ := filepath.Abs("testdata")
	t.Chdir(own)
	for name, args := range map[string][]string{
		"help.txt":  {"--help"},
		"list.txt":  {"ragged/no-solve/profile.cali", "--list"},
		"query.csv": append([]string{"ragged/base/profile.cali", "--output", "-", "--metadata-columns", "trial", "profile.path"}, setup...),
	} {
		testenv.Golden(t, filepath.Join(golden, name), []byte(clitest.OK(t, run, args...).Stdout))
	}
}

// The lines are those of benchpark's documentation, with | between arguments.
func TestDocumentedCommandLines(t *testing.T) {
	profile := string(testenv.ReadFile(t, own+"/ragged/base/profile.cali"))
	workspace(t)
	const (
		kripke  = "wkp/kripke/cuda/strong/lassen/workspace/"
		systems = "wkp/rocm720-tioga/APP/|wkp/rocm642-tioga/APP/|wkp/rocm720-tuo/APP/|wkp/rocm642-tuo/APP/|--query-regions-byname|"
		laghos  = "SolveVelocity-ForcePA|SolveEnergy-ForcePA|SolveVelocity-CGVMass|QUpdate-UpdateQuadratureData"
		bars    = "|--metric|Avg time/rank (exc)|--metadata-columns|packages.dependencies.hip.version"
	)
	app := func(name string) string { return strings.ReplaceAll(systems, "APP", name) }
	for _, line := range []string{
		kripke + "|--metric|Final-FOM",
		kripke + "|--metric|Avg time/rank|--query-regions-byname|main",
		"wkp/rocm642-frontier/amg2023/|--query-regions-byname|Problem|--metric|Avg time/rank|--exclude-regions|MPI_",
		kripke + "|--metric|Avg time/rank|--query-regions-byname|Solve|Generate|--exclude-regions|MPI_",
		kripke + "|--metric|Avg time/rank|--query-regions-byname|main|--metadata-columns|n_nodes|processes_per_node",
		app("amg2023") + "Problem" + bars + "|--exclude-regions|MPI_",
		app("kripke") + "Solve" + bars + "|--exclude-regions|MPI_",
		app("laghos") + laghos + bars + "|--exclude-regions|MPI_|SolveEnergy-CGEMass",
		app("amg2023") + "Problem|--filter-regions-byname|MPI_" + bars,
		app("kripke") + "Solve|--filter-regions-byname|MPI_" + bars,
		app("laghos") + laghos + "|--filter-regions-byname|MPI_" + bars,
	} {
		args := strings.Split(line, "|")
		folders := args[:slices.IndexFunc(args, func(arg string) bool { return arg[0] == '-' })]
		for _, folder := range folders {
			put(t, folder+"trial/profile.cali", []byte(strings.ReplaceAll(profile, "data=halo", "data=SolveEnergy-ForcePA")))
		}
		name := strings.TrimSuffix(clitest.OK(t, run, args...).Stdout, "\n")
		table, err := benchpark.ReadCSVFile(t.Context(), name, benchpark.ReadOptions{})
		if err != nil || len(table.Rows) != len(folders) || !(table.Rows[0].Value > 0) {
			t.Errorf("%s: %+v, %v", line, table, err)
		}
	}
}

func TestNoFileIsOverwritten(t *testing.T) {
	samples := workspace(t)
	names := make([]string, 16)
	var runs sync.WaitGroup
	for i := range names {
		runs.Go(func() { names[i] = clitest.Run(t, run, samples+"/ragged", "--metric", "trial").Stdout })
	}
	runs.Wait()
	slices.Sort(names)
	files, _ := os.ReadDir(".")
	for i, name := range names {
		if !regexp.MustCompile(`^query-\d{8}-\d{6}\.csv\n$`).MatchString(name) || len(files) != len(names) || files[i].Name()+"\n" != name {
			t.Fatalf("printed %q, wrote %v", names, files)
		}
	}
	put(t, "w/a.cali", testenv.ReadFile(t, samples+"/ragged/base/profile.cali"))
	if r := clitest.Run(t, run, "w", "--metric", "trial", "--output", "w/a.cali"); !strings.Contains(r.Stderr, "would replace the input") {
		t.Errorf("got %+v", r)
	}
}

func TestUnreadableFiles(t *testing.T) {
	profile := testenv.ReadFile(t, workspace(t)+"/ragged/base/profile.cali")
	put(t, "w/a.cali", profile)
	put(t, "w/cut.cali", profile[:len(profile)*2/3])
	put(t, "w/empty.cali", nil)
	for name, c := range map[string]struct {
		args         []string
		status, rows int
		notes        []string
	}{
		"skipped": {[]string{"w"}, 3, 1, []string{"cut.cali:", "empty.cali: this is an empty file", "--keep-partial"}},
		"strict":  {[]string{"w", "--strict"}, 1, 0, []string{"cut.cali:", "--keep-partial"}},
		"kept":    {[]string{"w", "--keep-partial"}, 3, 2, []string{"cut short", "empty.cali"}},
		"alone":   {[]string{"w/cut.cali"}, 1, 0, []string{"cut short", "--keep-partial"}},
	} {
		r := clitest.Run(t, run, slices.Concat(c.args, setup, []string{"--plain", "--output", "-"})...)
		missing := slices.ContainsFunc(c.notes, func(note string) bool { return !strings.Contains(r.Stderr, note) })
		if r.Status != c.status || max(0, strings.Count(r.Stdout, "\n")-1) != c.rows || missing || strings.Contains(r.Stdout, "#") {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestSelectEqualsTheSelectors(t *testing.T) {
	for _, metric := range []string{"Avg time/rank", "Avg time/rank (exc)"} {
		common := []string{own + "/wkp", own + "/inclusive-only", "--metric", metric, "--plain", "--output", "-"}
		want := clitest.OK(t, run, append(common, "--query-regions-byname", "Setup", "--exclude-regions", "MPI_")...).Stdout
		if got := clitest.OK(t, run, append(common, "--select", `subtree(name ~ "Setup") - subtree(name ~ "MPI_")`)...).Stdout; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	// The selection tests a metric other than the one that is written.
	table, _ := runTable(t, own+"/ragged/base", "--metric", "Calls (total)", "--select", `MATCH (".", p) WHERE p."Total time" > 0.1 AND p."depth" = 0`)
	if table.Rows[0].Text != "2" {
		t.Errorf("got %+v", table.Rows)
	}
}

func TestNotesAndMistakes(t *testing.T) {
	for want, c := range map[string]struct {
		status int
		args   []string
	}{
		"has no total over these regions": {1, []string{"--metric", "Max time/rank", "--query-regions-byname", "Setup", "--exclude-regions", "MPI_"}},
		`did you mean "Avg time/rank"`:    {1, []string{"--metric", "avg time/rnak", "--query-regions-byname", "Setup"}},
		"leave out --compat":              {1, []string{"--metric", "Total time", "--query-regions-byname", "Solve", "--compat", "benchpark"}},
		"column 6":                        {2, []string{"--metric", "Total time", "--select", "name ? 1"}},
		"--metric is required":            {2, nil},
		"--compat knows only benchpark":   {2, []string{"--metric", "trial", "--compat", "thicket"}},
		"there is no shard 2/2":           {2, []string{"--metric", "trial", "--shard", "2/2"}},
		"one of --list, --show, --shard":  {2, []string{"--list", "--merge"}},
	} {
		if r := clitest.Run(t, run, append([]string{own + "/ragged", "--output", "-"}, c.args...)...); r.Status != c.status || !strings.Contains(r.Stderr, want) {
			t.Errorf("got %+v, want %s", r, want)
		}
	}
}

func TestShardsMergeToTheWhole(t *testing.T) {
	samples := workspace(t)
	put(t, "bad/empty.cali", nil)
	withoutCommand := func(r clitest.Result) string { _, rest, _ := strings.Cut(r.Stdout, "\n"); return rest + r.Stderr }
	partial := func(args ...string) clitest.Result {
		r := clitest.Run(t, run, args...)
		if r.Status != 3 {
			t.Fatalf("%q: %+v", args, r)
		}
		return r
	}
	if err := os.Mkdir("barren", 0o750); err != nil { // It is skipped before the files are dealt out.
		t.Fatal(err)
	}
	var parts []string
	for _, mode := range [][]string{{"--compat", "benchpark"}, {"--exclude-regions", "MPI_", "nowhere"}} {
		args := slices.Concat([]string{samples + "/wkp", samples + "/ragged", "bad", "barren", "--metric", "Avg time/rank", "--query-regions-byname", "Solve", "init"}, mode)
		parts = nil
		for _, i := range []int{2, 0, 1, 2} {
			parts = append(parts, strings.TrimSpace(partial(append(args, "--shard", fmt.Sprintf("%d/3", i))...).Stdout))
		}
		want := withoutCommand(partial(append(args, "--output", "-")...))
		if got := withoutCommand(partial(append(parts, "--merge", "--output", "-")...)); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	clitest.OK(t, run, samples+"/wkp", "--metric", "trial", "--shard", "1/3", "--output", "other.arrow")
	for want, args := range map[string][]string{
		"missing shard 1/3":                          parts[:2],
		"other.arrow: shard 1/3 is of another query": {parts[0], parts[1], "other.arrow"},
		"another query than these flags":             append(slices.Clone(parts), "--metric", "trial"),
		"empty.cali: this is an empty file":          append(slices.Clone(parts), "--strict"),
	} {
		if r := clitest.Run(t, run, slices.Concat(args, []string{"--merge"})...); r.Status != 1 || !strings.Contains(r.Stderr, want) {
			t.Errorf("got %+v, want %s", r, want)
		}
	}
}

func TestRecordingsGetTheirSymbols(t *testing.T) {
	const samples = "../../perfdata/testdata/"
	if list := clitest.OK(t, run, samples+"switch-stacks.data", "--list", "--symfs", samples+"symfs").Stdout; !strings.Contains(list, "sleeper") {
		t.Errorf("got %s", list)
	}
}

func TestSkippedFilesAreNamedInTheOutput(t *testing.T) {
	profile := testenv.ReadFile(t, workspace(t)+"/ragged/base/profile.cali")
	put(t, "w/a.cali", profile)
	put(t, "w/cut.cali", profile[:len(profile)/2])
	put(t, "died/job.err", nil)
	if err := os.Symlink("gone", "w/link.cali"); err != nil {
		t.Skip(err)
	}
	r := clitest.Run(t, run, append([]string{"w", "died", "--output", "q.csv"}, setup...)...)
	table, err := benchpark.ReadCSVFile(t.Context(), "q.csv", benchpark.ReadOptions{})
	if r.Status != 3 || err != nil || len(table.Rows) != 1 || len(table.Skipped) != 3 {
		t.Fatalf("got %+v, %+v, %v", r, table, err)
	}
	list := clitest.Run(t, run, "w", "died", "--list")
	for i, name := range []string{"died", "w/cut.cali", "w/link.cali"} {
		if name = filepath.FromSlash(name); !strings.HasPrefix(table.Skipped[i].Cause, name) || list.Status != 3 || !strings.Contains(list.Stdout, "skipped "+name) {
			t.Errorf("%s is missing from %v or from %+v", name, table.Skipped, list)
		}
	}
}

func TestNamesThatMatchNothing(t *testing.T) {
	samples := workspace(t) + "/wkp"
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"--exclude-regions", "mpi_"}, 1, `no name contains "mpi_"; did you mean "MPI_"?`},
		{[]string{"--exclude-regions", "mpi_", "--compat", "benchpark"}, 1, `did you mean "MPI_"?`},
		{[]string{"--exclude-regions", "MPI_*"}, 1, `did you mean "MPI_"`},
		{[]string{"--exclude-regions", "MPI_,Setup"}, 1, `did you mean "MPI_"`},
		{[]string{"--exclude-regions", "MPI_", "cudaMemcpy"}, 0, `warning: no name contains "cudaMemcpy"`},
		{[]string{"--exclude-regions", "MPI_", "mpi_"}, 0, `warning: no name contains "mpi_"`},
		{[]string{"Slove"}, 1, `did you mean "Solve"?`},
		{[]string{"--filter-regions-byname", "Setup", "Allreduce"}, 1, `no name starts with "Allreduce"; did you mean "MPI_Allreduce"?`},
		{[]string{"--select", `all - subtree("solve")`}, 1, `no name is "solve"; did you mean "Solve"?`},
		{[]string{"--select", `!(name =~ "^mpi_")`}, 1, `did you mean "(?i)^mpi_"?`},
		{[]string{"--select", `!(binary $= "libc.so")`}, 0, `warning: no binary ends with "libc.so"`},
		{[]string{"--select", `!has("bytes")`}, 0, `warning: no metric is "bytes"`},
	} {
		args := slices.Concat([]string{samples, "--metric", "Avg time/rank", "--query-regions-byname", "Setup"}, c.args)
		for _, shard := range []string{"0/2", "1/2"} {
			clitest.OK(t, run, append(args, "--shard", shard)...)
		}
		for _, args := range [][]string{args, {"query-shard-0-of-2.arrow", "query-shard-1-of-2.arrow", "--merge"}} {
			r := clitest.Run(t, run, append(args, "--output", "-")...)
			if r.Status != c.status || !strings.Contains(r.Stderr, c.want) || (r.Stdout == "") != (c.status != 0) {
				t.Errorf("%q, %q: got %+v", c.args, args[0], r)
			}
		}
	}
}
