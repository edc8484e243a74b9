package main

import (
	"bytes"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver/simulate"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

func TestMain(m *testing.M) {
	beam.Init()
	log.SetLogger(&log.Standard{Level: log.SevWarn})
	m.Run()
}

func TestDirectRunner(t *testing.T) { testJobs(t, "direct") }

// Prism listens on every interface, so it runs only where loopback is the only one.
func TestPrism(t *testing.T) {
	interfaces, err := net.Interfaces()
	check(t, err)
	if !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		testJobs(t, "prism")
		return
	}
	isolated := func(command ...string) ([]byte, error) {
		args := []string{"--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
		return exec.CommandContext(t.Context(), "unshare", append(args, command...)...).CombinedOutput()
	}
	if out, err := isolated("true"); err != nil {
		t.Skipf("no network namespace: %v %s", err, out)
	}
	if out, err := isolated(os.Args[0], "-test.run=^TestPrism$", "-test.v"); err != nil || !bytes.Contains(out, []byte("PASS: TestPrism/cluster")) {
		t.Fatalf("%v\n%s", err, out)
	}
}

func testJobs(t *testing.T, runner string) {
	t.Run("query", func(t *testing.T) { testQuery(t, runner) })
	t.Run("cluster", func(t *testing.T) { testCluster(t, runner) })
	t.Run("insight", func(t *testing.T) { testInsight(t, runner) })
}

func testQuery(t *testing.T, runner string) {
	const folder = "../../caliper/testdata/own/wkp"
	output := filepath.Join(t.TempDir(), "query.csv")
	check(t, run(t.Context(), runner, []string{"query", "-shards", "5", "-output", output, "-metric", "Avg time/rank", "-regions", "main", "-exclude", "MPI_", folder}))

	files, err := load.Find(t.Context(), []string{folder}, load.FindOptions{})
	check(t, err)
	q := benchpark.Query{Metric: "Avg time/rank", Regions: []string{"main"}, Exclude: []string{"MPI_"}}
	result, err := query.Run(t.Context(), files.Paths, load.Loader(load.Options{}), q, query.Options{})
	check(t, err)
	expectFile(t, output, q.Table(result).WriteCSV)
}

func TestASkippedFileIsNamedAndFailsTheJob(t *testing.T) {
	broken, output := filepath.Join(t.TempDir(), "broken.cali"), filepath.Join(t.TempDir(), "query.csv")
	check(t, os.WriteFile(broken, nil, 0o600))
	err := run(t.Context(), "direct", []string{"query", "-output", output, "-metric", "trial", "../../caliper/testdata/own/wkp", broken})
	if got, _ := os.ReadFile(output); err == nil || !bytes.Contains(got, []byte("# skipped: "+broken)) {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func testCluster(t *testing.T, runner string) {
	ctx, dir := t.Context(), t.TempDir()
	trace, opts := filepath.Join(dir, "simulated.prv"), simulate.Options{Tasks: 16, Steps: 400} // That is more bursts than the sample holds.
	check(t, cli.WriteFile(ctx, trace, nil, func(w io.Writer) error { return simulate.WriteTrace(ctx, w, opts) }))
	check(t, run(ctx, runner, []string{"cluster", "-shards", "5", "-outdir", dir, trace}))

	plan, err := phase.NewPlan(ctx, trace, phase.PlanOptions{})
	check(t, err)
	sample, _, err := plan.Sample(ctx, phase.Shard{})
	check(t, err)
	model, err := sample.Fit(ctx)
	check(t, err)
	expectFile(t, filepath.Join(dir, "model.arrow"), model.Write)
	expectFile(t, filepath.Join(dir, "simulated.clustered.prv"), func(w io.Writer) error {
		_, err := plan.Write(ctx, phase.Outputs{Trace: w}, model)
		return err
	})
	expectFile(t, filepath.Join(dir, "original_units_with_clusters.csv"), func(w io.Writer) error {
		_, err := plan.Write(ctx, phase.Outputs{Original: table.NewCSVWriter(w)}, model)
		return err
	})
}

func expectFile(t *testing.T, path string, write func(io.Writer) error) {
	t.Helper()
	want, err := bytesOf(write)
	check(t, err)
	got, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("%s differs from that of one process", filepath.Base(path))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
