package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func TestADamagedPieceNeverReachesTheOutputs(t *testing.T) {
	trace, dir := simulated(t, simulate.Options{Steps: 10}), t.TempDir()
	merging, paths := parts(t, trace, 2, 3, "--no-plots")
	args := slices.Concat([]string{trace, "--outdir", dir}, strings.Fields(merging), []string{"--merge"}, paths)
	piece := testenv.Must(filepath.Glob(strings.TrimSuffix(paths[1], "json") + "*.trace"))[0]
	whole := testenv.ReadFile(t, piece)
	damaged := bytes.Clone(whole)
	clear(damaged[100:200]) // A node that crashes can leave zeros in a file of the right size.
	check(t, os.WriteFile(piece, damaged, 0o600))
	for _, step := range [][]string{nil, {"--shard", "0/2"}} {
		got := clitest.Run(t, run, slices.Concat(args, step)...)
		if expect(t, got.Stderr, "part-1-of-3.json", "has changed"); got.Status != 1 {
			t.Errorf("%v: status %d", step, got.Status)
		}
	}

	check(t, os.WriteFile(piece, whole, 0o600))
	merged := outcome{clitest.OK(t, run, args...), t, trace, dir}
	if !bytes.Equal(merged.clusteredTrace(), clusterTrace(t, trace, "--no-plots").clusteredTrace()) {
		t.Error("the clustered trace differs once the piece is mended")
	}
}

func TestAFitLeavesNoOutputOfAnEarlierModel(t *testing.T) {
	const other = "--no-plots --features Duration"
	trace := simulated(t, simulate.Options{Steps: 10})
	dir := clusterTrace(t, trace, "--no-plots").dir
	clitest.OK(t, run, slices.Concat([]string{trace, "--outdir", dir}, strings.Fields(other), []string{"--merge"}, shards(t, trace, 2, other))...)
	if got := files(dir); !slices.Equal(got, []string{"model.arrow", "survey.json"}) {
		t.Errorf("the folder has %v", got)
	}
}
