package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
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
