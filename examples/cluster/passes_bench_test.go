package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// BenchmarkUnderACap clusters a simulated trace of 512 MB times the scale, while
// the kernel refuses the program more than 512 MB of writable memory. With
// PERFWARP_BENCH_SCALE=10 it needs 15 GB of disk.
func BenchmarkUnderACap(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("only on Linux does ulimit -d count mapped memory")
	}
	program, trace := bench.Build(b, "."), prvtest.Simulated(b, simulate.Options{Tasks: 256, Bytes: 512e6 * int64(bench.Scale())})
	info, err := os.Stat(trace)
	check(b, err)
	b.SetBytes(info.Size())
	bench.Compare(b, func() bench.Usage {
		dir := b.TempDir()
		defer os.RemoveAll(dir)
		usage := bench.Command(b, "sh", "-c", `ulimit -d 500000 && exec "$@"`, "sh", program, trace, "--memory", "512MB", "--outdir", dir)
		clusters, err := os.ReadFile(filepath.Join(dir, "clusters_info.csv"))
		check(b, err)
		b.Logf("%s", clusters)
		return usage
	}, prvtest.Awk(b, trace))
}

// BenchmarkJobShards runs the steps for 8 shards one after the other, with default flags. It reports
// the CPU seconds of each step, and the share of the two that one machine does alone. The peer is one
// process with the same --memory, whose files must be the same.
func BenchmarkJobShards(b *testing.B) {
	const shards = 8
	program, trace := bench.Build(b, "."), prvtest.Large(b)
	b.SetBytes(bench.Size(b, trace))
	dir := filepath.Join(b.TempDir(), "results")
	parts, model := filepath.Join(dir, "shards"), filepath.Join(dir, "model.arrow")
	var total bench.Usage
	seconds := map[string]float64{}
	alone := func(step string, args ...string) {
		u := bench.Command(b, program, append([]string{trace, "--memory", "1GB"}, args...)...)
		total = bench.Usage{CPU: total.CPU + u.CPU, Wall: total.Wall + u.Wall, Peak: max(total.Peak, u.Peak)}
		seconds[step] += u.CPU.Seconds()
	}
	shared := func(step string, args ...string) {
		for i := range shards {
			alone(step, append(args, "--shard", fmt.Sprintf("%d/%d", i, shards))...)
		}
	}
	merge := func(pattern string, args ...string) []string {
		return slices.Concat(args, []string{"--outdir", dir, "--merge"}, testenv.Must(filepath.Glob(filepath.Join(parts, pattern))))
	}
	bench.Compare(b, func() bench.Usage {
		total, seconds = bench.Usage{}, map[string]float64{}
		shared("sample", "--outdir", parts)
		alone("fit", merge("sample-*.arrow")...)
		shared("write", "--outdir", parts, "--model", model, "--survey", filepath.Join(dir, "survey.json"))
		shared("place", merge("part-*.json", "--model", model)...)
		alone("join", merge("part-*.json", "--model", model)...)
		check(b, os.RemoveAll(parts))
		return total
	}, bench.Peer{Name: "one-process", Run: func() bench.Usage {
		one := b.TempDir()
		defer os.RemoveAll(one)
		usage := bench.Command(b, program, trace, "--memory", "1GB", "--outdir", one)
		for _, name := range files(one) {
			bench.Command(b, "cmp", filepath.Join(one, name), filepath.Join(dir, name))
		}
		return usage
	}})
	for step, s := range seconds {
		b.ReportMetric(s, step+"-s")
	}
	b.ReportMetric(100*(seconds["fit"]+seconds["join"])/total.CPU.Seconds(), "serial-%")
}
