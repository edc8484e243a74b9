package clitest

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/internal/bench"
)

// TwoCores is the loop of a benchmark that shows how well the program of the current folder uses
// a second core. It reports the wall time on two cores over that on one as "ratio". The "floor" is
// the same for two separate copies that have a core each, which no program can be expected to
// beat. Both are medians of the rounds. Cores 0 and 1 must be otherwise idle.
func TwoCores(b *testing.B, args ...string) {
	taskset := bench.Find("taskset")
	if taskset == "" || runtime.NumCPU() < 2 {
		b.Skip("needs taskset and two cores")
	}
	program := bench.Build(b, ".")
	// wall runs a copy on each of some sets of cores, all at once.
	wall := func(cores ...string) float64 {
		var copies []*exec.Cmd
		for _, set := range cores {
			own, dir := slices.Concat([]string{"-c", set, program}, args), b.TempDir()
			defer os.RemoveAll(dir)
			if i := slices.Index(own, OutDir); i >= 0 {
				own[i] = dir
			}
			copies = append(copies, exec.CommandContext(b.Context(), taskset, own...))
		}
		var group errgroup.Group
		start := time.Now()
		for _, cmd := range copies {
			group.Go(cmd.Run)
		}
		if err := group.Wait(); err != nil {
			b.Fatalf("%q: %v", args, err)
		}
		return time.Since(start).Seconds()
	}
	wall("0,1") // This brings the input into the page cache.
	var ones, ratios, floors []float64
	for b.Loop() {
		one := wall("0")
		ones, ratios, floors = append(ones, one), append(ratios, wall("0,1")/one), append(floors, wall("0", "1")/(2*one))
	}
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	b.ReportMetric(median(ones), "one-core-s")
	b.ReportMetric(median(ratios), "ratio")
	b.ReportMetric(median(floors), "floor")
}
