package slurm

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// A job is a template with its arguments, run against the sbatch in testdata.
type job struct {
	t        *testing.T
	program  string
	template string
	args     []string
}

func newJob(t *testing.T, name string, args ...string) job {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("builds a program, and needs bash and the GNU tools")
	}
	return job{t, bench.Build(t, "../"+name), "./" + name + ".sbatch", args}
}

// submit runs the template, with one task killed, and checks which tasks it starts.
func (j job) submit(kill string, want ...string) {
	j.t.Helper()
	state := j.t.TempDir()
	fakes, _ := filepath.Abs("testdata")
	cmd := exec.CommandContext(j.t.Context(), "bash", append([]string{j.template}, j.args...)...)
	cmd.Env = append(os.Environ(), "PATH="+fakes+":"+os.Getenv("PATH"), "FAKE_SLURM="+state, "FAKE_KILL="+kill,
		"PERFWARP_ARRAY_SIZE=2", "PERFWARP_CLUSTER="+j.program, "PERFWARP_QUERY="+j.program)
	if out, err := cmd.CombinedOutput(); err != nil {
		j.t.Fatalf("%v: %s", err, out)
	}
	if got := string(testenv.ReadFile(j.t, filepath.Join(state, "ran"))); got != strings.Join(want, "\n")+"\n" {
		j.t.Fatalf("with %q killed, these ran:\n%swant %q", kill, got, want)
	}
}

func (j job) alone(args ...string) {
	j.t.Helper()
	if out, err := exec.CommandContext(j.t.Context(), j.program, args...).CombinedOutput(); err != nil {
		j.t.Fatalf("%v: %s", err, out)
	}
}

func expectLog(t *testing.T, out, step, want string) {
	t.Helper()
	if got := testenv.ReadFile(t, filepath.Join(out, "shards", step+".log")); !bytes.Contains(got, []byte(want)) {
		t.Errorf("no %q in the log of %s:\n%s", want, step, got)
	}
}

func expectSameFiles(t *testing.T, want, got string, count int) {
	t.Helper()
	entries, _ := os.ReadDir(want)
	for _, e := range entries {
		if !bytes.Equal(testenv.ReadFile(t, filepath.Join(want, e.Name())), testenv.ReadFile(t, filepath.Join(got, e.Name()))) {
			t.Errorf("%s differs from that of one process", e.Name())
		}
	}
	if len(entries) != count {
		t.Errorf("one process wrote %d files, want %d", len(entries), count)
	}
}

func TestClusterSurvivesKilledShards(t *testing.T) {
	const trace = "../../paraver/testdata/phases.prv"
	one, out := t.TempDir(), filepath.Join(t.TempDir(), "a folder")
	j := newJob(t, "cluster", trace, out, "3", "--min-duration", "20us", "--no-plots", "--", "--seed", "7")
	j.submit("cluster-sample 1", "cluster-sample 0", "cluster-sample 1", "cluster-sample 2", "cluster-fit -")
	expectLog(t, out, "fit", "missing shard 1/3")
	last := []string{"cluster-place 0", "cluster-place 1", "cluster-place 2", "cluster-merge -"}
	j.submit("cluster-write 2", append([]string{"cluster-sample 1", "cluster-fit -", "cluster-write 0", "cluster-write 1", "cluster-write 2"}, last...)...)
	expectLog(t, out, "merge", "missing shard 2/3")
	j.submit("cluster-place 0", append([]string{"cluster-fit -", "cluster-write 2"}, last...)...)

	j.alone(trace, "--outdir", one, "--memory", "1GB", "--min-duration", "20us", "--no-plots", "--seed", "7")
	expectSameFiles(t, one, out, 8)
}

func TestQuerySurvivesAKilledShard(t *testing.T) {
	query := []string{"../../caliper/testdata/own", "--metric", "Avg time/rank", "--query-regions-byname", "main", "--plain"}
	one, out := t.TempDir(), filepath.Join(t.TempDir(), "a folder")
	j := newJob(t, "query", append([]string{out, "3"}, query...)...)
	j.submit("query-shard 0", "query-shard 0", "query-shard 1", "query-shard 2", "query-merge -")
	expectLog(t, out, "merge", "missing shard 0/3")
	j.submit("", "query-shard 0", "query-merge -")

	j.alone(append(query, "--output", filepath.Join(one, "query.csv"))...)
	expectSameFiles(t, one, out, 1)
}

func put(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestQueryInAReusedFolder(t *testing.T) {
	profile, runs := testenv.ReadFile(t, "../../caliper/testdata/own/ragged/base/profile.cali"), t.TempDir()
	out := filepath.Join(runs, "results") // The job's own files are no change of its input.
	j := newJob(t, "query", out, "2", runs, "--plain", "--metric", "trial")
	all := []string{"query-shard 0", "query-shard 1", "query-merge -"}
	expect := func(text string, rows int) {
		t.Helper()
		if got := string(testenv.ReadFile(t, filepath.Join(out, "query.csv"))); !strings.Contains(got, text) || strings.Count(got, "\n") != 1+rows {
			t.Errorf("got\n%swant %d rows and %s", got, rows, text)
		}
	}
	put(t, runs+"/a.cali", profile)
	j.submit("", all...)
	j.submit("", "query-merge -")
	expect("alder", 1)

	put(t, runs+"/a.cali", bytes.ReplaceAll(profile, []byte("alder"), []byte("birch")))
	j.submit("", all...)
	expect("birch", 1)

	put(t, runs+"/b.cali", profile)
	put(t, runs+"/c.cali", nil)
	j.submit("", all...)
	expect("alder", 2)
	expectLog(t, out, "merge", "partial")
	j.submit("", "query-shard 0", "query-merge -")

	j.args[len(j.args)-1] = "cluster"
	j.submit("query-merge -", all...)
	if _, err := os.Stat(filepath.Join(out, "query.csv")); err == nil {
		t.Error("the rows of the job before stand for those of a job that failed")
	}
}

func TestClusterInAReusedFolder(t *testing.T) {
	data := testenv.ReadFile(t, "../../paraver/testdata/phases.prv")
	trace, out := testenv.WriteFile(t, "t.prv", data), t.TempDir()
	j := newJob(t, "cluster", trace, out, "1", "--no-plots")
	all := []string{"cluster-sample 0", "cluster-fit -", "cluster-write 0", "cluster-place 0", "cluster-merge -"}
	j.submit("", all...)
	put(t, trace, data)
	j.submit("", all...)
	j.args = append(j.args, "--", "--features", "Duration")
	j.submit("cluster-sample 0", all[:2]...)
	if _, err := os.Stat(filepath.Join(out, "t.clustered.prv")); err == nil {
		t.Error("the trace of the job before stands for that of a job that failed")
	}
	j.submit("", all...)

	one := t.TempDir()
	j.alone(trace, "--outdir", one, "--memory", "1GB", "--no-plots", "--features", "Duration")
	expectSameFiles(t, one, out, 8)
}

func TestClusterByAnEarlierModel(t *testing.T) {
	const trace = "../../paraver/testdata/phases.prv"
	earlier, one, out := t.TempDir(), t.TempDir(), t.TempDir()
	model := filepath.Join(earlier, "model.arrow")
	j := newJob(t, "cluster", trace, out, "1", "--no-plots", "--", "--model", model)
	j.alone(trace, "--outdir", earlier, "--no-plots", "--features", "Duration")
	j.submit("", "cluster-sample 0", "cluster-fit -", "cluster-write 0", "cluster-place 0", "cluster-merge -")

	j.alone(trace, "--outdir", one, "--memory", "1GB", "--no-plots", "--model", model)
	expectSameFiles(t, one, out, 8)
}
