package main

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/query/table"
)

func testInsight(t *testing.T, runner string) {
	const trace = "../../paraver/testdata/phases.prv"
	ctx, dir := t.Context(), t.TempDir()
	check(t, run(ctx, runner, []string{"insight", "-shards", "3", "-outdir", dir, trace}))

	profile, err := insight.ReadProfileFile(ctx, trace, insight.Options{})
	check(t, err)
	rec := profile.Sorted().Record()
	defer rec.Release()
	expectFile(t, filepath.Join(dir, "profile.arrow"), func(w io.Writer) error { return table.WriteIPC(w, rec) })

	whole, err := (&measureShard{Trace: trace, Outdir: t.TempDir(), Shards: 1}).ProcessElement(ctx, 0)
	check(t, err)
	merged, err := insight.MergeShards(ctx, []string{whole}, perfwarp.Limits{})
	check(t, err)
	expectFile(t, filepath.Join(dir, "efficiencies.csv"), merged.WriteCSV)
}
