package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// sameID returns the share of the time that has the same id in both outcomes. Two
// clusters may trade ids if their times differ by less than a thousandth, as ids
// go by time, and the first pass cannot know that exactly.
func sameID(whole, passes outcome) float64 {
	idAt := map[float64]float64{}
	theirs := passes.column("ClusterID")
	for i, offset := range passes.column("Offset") {
		idAt[offset] = theirs[i]
	}
	var same, total float64
	times, shared := map[float64]float64{}, map[[2]float64]float64{}
	durations, ours := whole.column("Duration"), whole.column("ClusterID")
	for i, offset := range whole.column("Offset") {
		total += durations[i]
		times[ours[i]] += durations[i]
		shared[[2]float64{ours[i], idAt[offset]}] += durations[i]
	}
	for ids, both := range shared {
		a, b := times[ids[0]], times[ids[1]]
		traded := math.Abs(a-b) < a/1000 && both > a/2 && shared[[2]float64{ids[1], ids[0]}] > b/2
		if ids[0] == ids[1] || traded {
			same += both
		}
	}
	return same / total
}

func TestTwoPassesWriteWhatOneWrites(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 40})
	model := filepath.Join(clusterTrace(t, trace, "--no-plots").dir, "model.arrow")
	for _, args := range []string{"", "--no-plots --no-dbscan", "--no-plots --model " + model, "--no-plots --min-duration 2ms --tasks 2-5 --from 50ms"} {
		whole, passes := clusterTrace(t, trace, args), clusterTrace(t, trace, args+" --memory 200MB")
		if diff := cmp.Diff(whole.listing(), passes.listing()); diff != "" {
			t.Fatalf("%s:\n%s", args, diff)
		}
		for _, name := range files(whole.dir) {
			if filepath.Ext(name) != ".png" && !bytes.Equal(whole.file(name), passes.file(name)) {
				t.Errorf("%s: %s differs", args, name)
			}
		}
		if whole.Stdout != passes.Stdout {
			t.Errorf("%s:\n%s", args, cmp.Diff(whole.Stdout, passes.Stdout))
		}
	}
}

func TestTwoPassesAgreeOnALargeTrace(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	trace := simulated(t, simulate.Options{Tasks: 32, Steps: 500}) // That is over three times the sample.
	for _, args := range []string{"--no-plots", "--no-plots --features Duration"} {
		if same := sameID(clusterTrace(t, trace, args), clusterTrace(t, trace, args+" --memory 130MB")); same < 0.99 {
			t.Errorf("%s: the ids agree on %.2f%% of the time", args, 100*same)
		}
	}
}

func TestTwoPassesAgreeOnRealTraces(t *testing.T) {
	traces, err := filepath.Glob(filepath.Join(filepath.Dir(public(t, "namd")), "*.prv*"))
	check(t, err)
	for _, trace := range traces {
		dir := t.TempDir()
		got := clitest.Run(t, run, trace, "--no-plots", "--outdir", dir)
		if got.Status != 0 {
			continue // It has no Running states.
		}
		same := sameID(outcome{got, t, trace, dir}, clusterTrace(t, trace, "--no-plots --memory 200MB"))
		if t.Logf("%s: %.3f%%", filepath.Base(trace), 100*same); same < 0.99 {
			t.Errorf("%s: the ids agree on %.2f%% of the time", filepath.Base(trace), 100*same)
		}
	}
}

func TestWindowKeepsOnlyItsBursts(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 20})
	all := clusterTrace(t, trace, "--no-plots --grid 9")
	tasks, begins, ends := all.column("TaskId"), all.column("Begin_Time"), all.column("End_Time")
	var want []float64
	for i, offset := range all.column("Offset") {
		if slices.Contains([]float64{1, 4, 5, 6}, tasks[i]+1) && ends[i] > 40e6 && begins[i] < 200e6 {
			want = append(want, offset)
		}
	}
	got := clusterTrace(t, trace, "--no-plots --grid 9 --from 40ms --to 0.2s --tasks 1 4-6").column("Offset")
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" || len(want) == 0 {
		t.Errorf("of %d bursts:\n%s", len(want), diff)
	}
}

// shards runs each of n shards, and returns the files that they wrote.
func shards(t *testing.T, trace string, n int, args string) (paths []string) {
	for i := range n {
		paths = append(paths, strings.TrimSpace(clusterTrace(t, trace, fmt.Sprintf("%s --shard %d/%d", args, i, n)).Stdout))
	}
	return paths
}

func TestAnySplitAndOrderGiveWhatOneProcessGives(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	trace := simulated(t, simulate.Options{Tasks: 4, Steps: 12, Delay: simulate.Delay{Task: 2, Step: 3, Duration: 1e9}})
	const reading, fitting = "--no-plots --min-duration 1ms", "--grid 5 --epochs 2"
	one := clusterTrace(t, trace, reading+" "+fitting+" --memory 1GB")
	random := rand.New(rand.NewPCG(1, 2))
	merge := func(args string) outcome {
		paths := shards(t, trace, 1+random.IntN(12), args)
		paths = append(paths, paths[random.IntN(len(paths))]) // One ran twice.
		random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		return clusterTrace(t, trace, args+" --merge "+strings.Join(paths, " "))
	}
	for round := range 8 {
		fit := merge(reading + " " + fitting)
		merged := merge(reading + " --model " + filepath.Join(fit.dir, "model.arrow"))
		for _, name := range files(one.dir) {
			if !bytes.Equal(one.file(name), merged.file(name)) {
				t.Fatalf("round %d: %s differs", round, name)
			}
		}
		if diff := cmp.Diff(one.Stdout, merged.Stdout+fit.Stdout); diff != "" {
			t.Fatalf("round %d:\n%s", round, diff)
		}
	}
}

// parts samples a trace in shards, fits the model, and has n shards write their parts. It returns
// the flags for merging those, and their paths.
func parts(t *testing.T, trace string, samples, n int, reading string) (merging string, paths []string) {
	fit := clusterTrace(t, trace, reading+" --merge "+strings.Join(shards(t, trace, samples, reading), " "))
	merging = reading + " --model " + filepath.Join(fit.dir, "model.arrow")
	return merging, shards(t, trace, n, merging+" --survey "+filepath.Join(fit.dir, "survey.json"))
}

// expectPartsMakeTheWhole places all shares but one, which the last step then has to copy.
func expectPartsMakeTheWhole(t *testing.T, trace string, samples, n int, reading string) {
	t.Helper()
	one, dir := clusterTrace(t, trace, reading+" --memory 200MB"), t.TempDir()
	merging, paths := parts(t, trace, samples, n, reading)
	slices.Reverse(paths)
	args := slices.Concat([]string{trace, "--outdir", dir}, strings.Fields(merging), []string{"--merge", paths[0]}, paths)
	for _, share := range []string{"2/3", "0/3", "0/3"} {
		clitest.OK(t, run, append(args, "--shard", share)...)
	}
	merged := outcome{clitest.OK(t, run, args...), t, trace, dir}
	if diff := cmp.Diff(one.listing(), merged.listing()); diff != "" || !strings.HasPrefix(one.Stdout, merged.Stdout) || merged.Stdout == "" {
		t.Fatalf("%s in %d parts:\n%s%s", trace, n, diff, cmp.Diff(one.Stdout, merged.Stdout))
	}
	for _, name := range files(one.dir) {
		if !bytes.Equal(one.file(name), merged.file(name)) {
			t.Errorf("%s in %d parts: %s differs", trace, n, name)
		}
	}
}

func TestPartsGiveWhatOneProcessGives(t *testing.T) {
	trace := simulated(t, simulate.Options{Tasks: 4, Steps: 12, Delay: simulate.Delay{Task: 2, Step: 3, Duration: 1e9}})
	expectPartsMakeTheWhole(t, trace, 1, 1, "--no-plots")
	expectPartsMakeTheWhole(t, trace, 3, 7, "--no-plots --min-duration 1ms")
	expectPartsMakeTheWhole(t, trace, 5, 4, "--no-plots --from 1.1s --tasks 2-3") // The first parts have no rows.
	packed := testenv.WriteFile(t, "simulated.prv.gz", testenv.Gzip(testenv.ReadFile(t, trace)))
	expectPartsMakeTheWhole(t, packed, 2, 3, "--no-plots")
	if !testing.Short() {
		expectPartsMakeTheWhole(t, simulated(t, simulate.Options{Tasks: 32, Bytes: 24e6}), 2, 3, "--no-plots")
	}
}

func TestPartsOfRealTracesGiveWhatOneProcessGives(t *testing.T) {
	traces, err := filepath.Glob(filepath.Join(filepath.Dir(public(t, "namd")), "*.prv*"))
	check(t, err)
	for _, trace := range traces {
		if clitest.Run(t, run, trace, "--outdir", t.TempDir(), "--shard", "0/1000").Status == 0 { // Some have no Running states.
			expectPartsMakeTheWhole(t, unpacked(t, trace), 2, 5, "--no-plots")
		}
	}
}

// unpacked returns a copy of a trace that is not compressed, so that each shard gets a share of it.
func unpacked(t *testing.T, trace string) string {
	dir := t.TempDir()
	for _, path := range paraver.Files(trace) {
		if data, err := os.ReadFile(path); err == nil {
			text := testenv.Must(io.ReadAll(testenv.Must(input.Decompress(bytes.NewReader(data), paraver.Limits{}))))
			check(t, os.WriteFile(filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), ".gz")), text, 0o600))
		}
	}
	return filepath.Join(dir, strings.TrimSuffix(filepath.Base(trace), ".gz"))
}

func TestPartsThatDoNotBelongAreNamed(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 10})
	merging, good := parts(t, trace, 2, 3, "--no-plots")
	survey := filepath.Join(filepath.Dir(strings.Fields(merging)[2]), "survey.json")
	refused := func(args string, want string) {
		t.Helper()
		dir := filepath.Join(t.TempDir(), "out")
		got := clitest.Run(t, run, append([]string{trace, "--outdir", dir}, strings.Fields(merging+" "+args)...)...)
		if expect(t, got.Stderr, want); got.Status != 1 || len(files(dir)) > 0 {
			t.Errorf("status %d, and the outputs %v", got.Status, files(dir))
		}
	}
	two := "--merge " + good[0] + " " + good[1] + " "
	_, resampled := parts(t, trace, 3, 3, "--no-plots")
	third := testenv.ReadFile(t, good[2])
	refused(two, "missing shard 2/3")
	refused(two+resampled[2], "shard 2/3 is of another survey")
	refused(two+survey, "no part of a clustering")
	refused(two+testenv.WriteFile(t, "p.json", third), "write that part again")
	refused(two+testenv.WriteFile(t, "p.json", third[:len(third)/2]), "no whole part")
	refused(two+testenv.WriteFile(t, "p.json", bytes.Replace(third, []byte(`"Low":0`), []byte(`"Low":1`), 1)), "checksum is wrong")
	refused(two+testenv.WriteFile(t, "p.json", bytes.Replace(third, []byte(`version":1`), []byte(`version":2`), 1)), "reads versions up to 1")
	refused("--shard 0/3 --tasks 1 --survey "+survey, "the survey was made with other options")
}

func TestShardsThatDoNotBelongAreNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	trace, other := simulated(t, simulate.Options{Steps: 10}), simulated(t, simulate.Options{Steps: 10, Seed: 2})
	model := func(trace string) string {
		return "--model " + filepath.Join(clusterTrace(t, trace, "--no-plots --grid 5").dir, "model.arrow")
	}
	byModel := model(trace)
	for _, round := range []struct{ args, unlike, says string }{{"", "--seed 3", "seed"}, {byModel, model(other), "another model"}} {
		good := shards(t, trace, 3, round.args)
		for _, c := range []struct {
			third string
			want  []string
		}{
			{good[0], []string{"missing shard 2/3"}},
			{shards(t, other, 3, round.args)[2], []string{"2-of-3.arrow: shard 2/3 is of another input"}},
			{shards(t, trace, 3, round.args+" --tasks 1")[2], []string{"shard 2/3 was made with other options", "tasks [1]"}},
			{shards(t, trace, 3, round.unlike)[2], []string{"2-of-3.arrow: shard 2/3", round.says}},
			{shards(t, trace, 4, round.args)[2], []string{"shard 2/4 is of another split"}},
			{strings.Fields(byModel)[1], []string{"model.arrow", "an Arrow table, not"}},
		} {
			dir := filepath.Join(t.TempDir(), "out")
			got := clitest.Run(t, run, append(strings.Fields(round.args), trace, "--outdir", dir, "--merge", good[0], good[1], c.third)...)
			expect(t, got.Stderr, c.want...)
			if got.Status != 1 || len(files(dir)) > 0 {
				t.Errorf("status %d, and the outputs %v", got.Status, files(dir))
			}
		}
	}
}

func TestWrongScaleFlags(t *testing.T) {
	trace := simulated(t, simulate.Options{Steps: 5})
	for args, want := range map[string]string{
		"--memory 512":                  "no size, such as 512MB",
		"--memory 10MiB":                "needs 129MB of memory or more",
		"--from 2s --to 1s":             "--to must come after --from",
		"--from 1h":                     "no bursts within --from",
		"--from 1h --memory 1G":         "no burst both passes the filters",
		"--tasks 0":                     "counted from 1",
		"--tasks 3-9":                   "has tasks 1 to 8",
		"--tasks 9 --memory 1G":         "has tasks 1 to 8",
		"--shard 2/2":                   "there is no shard 2/2",
		"--shard 0/2 --merge a.arrow":   "not both",
		"--shard 0/2 --survey s.json":   "--survey goes with --model",
		"--merge part-0-of-1.json":      "needs their --model",
		"--merge p.bursts p.json":       "only the part-*.json files",
		"--memory 1G --features nought": "nought",
	} {
		got := clitest.Run(t, run, append([]string{trace, "--outdir", t.TempDir()}, strings.Fields(args)...)...)
		if got.Status == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: status %d, %q", args, got.Status, got.Stderr)
		}
	}
}

func TestTwoPassesReadGzipWithNoPCF(t *testing.T) {
	plain := simulated(t, simulate.Options{Steps: 20})
	check(t, os.Remove(strings.TrimSuffix(plain, "prv")+"pcf"))
	packed := testenv.WriteFile(t, "simulated.prv.gz", testenv.Gzip(testenv.ReadFile(t, plain)))
	fit := clusterTrace(t, packed, "--no-plots --merge "+strings.Join(shards(t, packed, 3, ""), " "))
	byModel := "--model " + filepath.Join(fit.dir, "model.arrow")
	merged := clusterTrace(t, packed, byModel+" --merge "+strings.Join(shards(t, packed, 3, byModel), " "))
	if !bytes.Equal(merged.clusteredTrace(), clusterTrace(t, plain, "--no-plots").clusteredTrace()) {
		t.Error("the clustered traces differ")
	}
}
