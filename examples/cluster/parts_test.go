package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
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

func TestPartsRefuseAModelThatOneProcessRefuses(t *testing.T) {
	trace, larger := simulated(t, simulate.Options{Steps: 20}), simulated(t, simulate.Options{Steps: 20})
	counters := regexp.MustCompile(`:4200005[09]:\d+`)
	check(t, os.WriteFile(larger, counters.ReplaceAll(testenv.ReadFile(t, larger), []byte("${0}000")), 0o600))
	merging, own := parts(t, trace, 2, 1, "--no-plots")
	if bytes.Contains(testenv.ReadFile(t, own[0]), []byte("Misfit")) {
		t.Error("a model is judged on the trace that it was fitted to")
	}
	survey := filepath.Join(filepath.Dir(strings.Fields(merging)[2]), "survey.json")
	for other, status := range map[string]int{larger: 1, simulated(t, simulate.Options{Steps: 20, Seed: 2}): 0} {
		model := filepath.Join(clusterTrace(t, other, "--no-plots").dir, "model.arrow")
		common := []string{trace, "--no-plots", "--model", model, "--outdir", t.TempDir()}
		one := clitest.Run(t, run, slices.Concat(common, []string{"--memory", "1GB"})...)
		merged := clitest.Run(t, run, slices.Concat(common, []string{"--merge"}, shards(t, trace, 3, "--model "+model+" --survey "+survey))...)
		if one.Status != status || merged.Status != status || merged.Stderr != one.Stderr {
			t.Errorf("one process: %d, %q; the parts: %d, %q", one.Status, one.Stderr, merged.Status, merged.Stderr)
		}
	}
}
