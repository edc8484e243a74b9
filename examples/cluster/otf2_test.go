package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/query/load"
)

func TestAnOTF2ArchiveIsWrittenForParaver(t *testing.T) {
	archive := filepath.Join("..", "..", "calltree", "trace", "otf2", "testdata", "halo", "traces.otf2")
	o := clusterTrace(t, archive, "--no-plots --grid 5")
	expect(t, o.Stdout, "!$omp for @halo.c:8", "pack, before MPI_Isend")
	analyze := func(path string) *insight.Report {
		events := testenv.Must(load.Trace(t.Context(), path, load.Options{}, nil))
		return testenv.Must(testenv.Must(insight.ReadSource(t.Context(), events)).Analyze(t.Context(), insight.AnalyzeOptions{}))
	}
	want, got := analyze(archive), analyze(filepath.Join(o.dir, "traces.clustered.prv"))
	if got.Useful != want.Useful || math.Abs(got.Waiting/want.Waiting-1) > 1e-3 || got.Clusters[0].Bursts != 240 || len(got.Warnings) > 0 {
		t.Errorf("the written trace has %v s of work and %v s of waiting, want %v and %v; %v", got.Useful, got.Waiting, want.Useful, want.Waiting, got.Warnings)
	}
	expect(t, clitest.Run(t, run, archive, "--memory", "1GB", "--outdir", t.TempDir()).Stderr, "take only a Paraver trace")
}
