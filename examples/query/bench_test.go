package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/calitest"
)

// BenchmarkProfiles runs the program on 1,000 simulated profiles of 30 kB, each in
// a folder of its own. The peer named sh is "cat */*.cali | wc -l".
func BenchmarkProfiles(b *testing.B) {
	n := 1000 * bench.Scale()
	program, dir := bench.Build(b, "."), filepath.Join(bench.Dir(b), fmt.Sprintf("profiles-%d", n))
	b.Setenv("PERFWARP_BENCH_DIR", dir)
	var paths []string
	var size int64
	for i := range n {
		path := bench.File(b, fmt.Sprintf("run%05d/profile.cali", i), func(w io.Writer) error {
			_, err := w.Write(calitest.Profile(uint64(i)))
			return err
		})
		paths, size = append(paths, path), size+sizeOf(b, path)
	}
	b.SetBytes(size)
	bench.Compare(b, func() bench.Usage {
		return bench.Command(b, program, dir, "--metric", "Avg time/rank", "--query-regions-byname", "Solve", "--exclude-regions", "MPI_", "--output", "-")
	},
		bench.Tool(b, "sh", "-c", `cd "$0" && cat */*.cali | wc -l`, dir),
		bench.Tool(b, "cali-query", append([]string{"-q", "select sum(avg#scale#sum#time.duration.ns) where region=Solve"}, paths...)...))
}

// BenchmarkTrace sums a simulated event trace of 122 MB by region.
func BenchmarkTrace(b *testing.B) {
	size := int64(122e6) * int64(bench.Scale())
	program := bench.Build(b, ".")
	path := bench.File(b, fmt.Sprintf("trace-%d.cali", size), func(w io.Writer) error {
		_, err := calitest.WriteTrace(w, 1, size)
		return err
	})
	b.SetBytes(sizeOf(b, path))
	bench.Compare(b, func() bench.Usage {
		return bench.Command(b, program, path, "--metric", "time.duration.ns", "--query-regions-byname", "main", "--output", "-")
	}, bench.Tool(b, "cali-query", "-q", "select sum(time.duration.ns) group by path format tree", path))
}

func sizeOf(b *testing.B, path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	return info.Size()
}
