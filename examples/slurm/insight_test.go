package slurm

import (
	"path/filepath"
	"testing"
)

func TestInsightSurvivesAKilledShard(t *testing.T) {
	const trace = "../../paraver/testdata/phases.prv"
	shard, one, out := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "a folder")
	j := newJob(t, "insight", trace, out, "3")
	t.Setenv("PERFWARP_INSIGHT", j.program)
	j.submit("insight-shard 1", "insight-shard 0", "insight-shard 1", "insight-shard 2", "insight-merge -")
	expectLog(t, out, "merge", "missing shard 1/3")
	j.submit("", "insight-shard 1", "insight-merge -")
	expectLog(t, out, "merge", "63.8")

	j.alone(trace, "--shard", "0/1", "--outdir", shard)
	j.alone(filepath.Join(shard, "insight-0-of-1.arrow"), "--merge", "--outdir", one)
	expectSameFiles(t, one, out, 2)
}
