package main

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/calitest"
	"github.com/perfwarp/perfwarp/internal/clitest"
)

// BenchmarkJobProfiles runs the program on 1,000 simulated profiles of 30 kB, each in
// a folder of its own. The peer named sh is "cat */*.cali | wc -l".
func BenchmarkJobProfiles(b *testing.B) {
	dir, paths := simulatedProfiles(b)
	b.SetBytes(bench.Size(b, paths...))
	clitest.Bench(b, run, profileArgs(dir),
		bench.Tool(b, "sh", "-c", `cd "$0" && cat */*.cali | wc -l`, dir),
		bench.Tool(b, "cali-query", append([]string{"-q", "select sum(avg#scale#sum#time.duration.ns) where region=Solve"}, paths...)...))
}

func BenchmarkTwoCores(b *testing.B) {
	dir, _ := simulatedProfiles(b)
	clitest.TwoCores(b, profileArgs(dir)...)
}

func profileArgs(dir string) []string {
	return []string{dir, "--metric", "Avg time/rank", "--query-regions-byname", "Solve", "--exclude-regions", "MPI_", "--output", "-"}
}

func simulatedProfiles(b *testing.B) (dir string, paths []string) {
	n := 1000 * bench.Scale()
	dir = filepath.Join(bench.Dir(b), fmt.Sprintf("profiles-%d", n))
	b.Setenv("PERFWARP_BENCH_DIR", dir)
	for i := range n {
		path := bench.File(b, fmt.Sprintf("run%05d/profile.cali", i), func(w io.Writer) error {
			_, err := w.Write(calitest.Profile(uint64(i)))
			return err
		})
		paths = append(paths, path)
	}
	return dir, paths
}

// BenchmarkJobRegions sums a simulated event trace of 122 MB by region.
func BenchmarkJobRegions(b *testing.B) {
	size := int64(122e6) * int64(bench.Scale())
	path := bench.File(b, fmt.Sprintf("trace-%d.cali", size), func(w io.Writer) error {
		_, err := calitest.WriteTrace(w, 1, size)
		return err
	})
	b.SetBytes(bench.Size(b, path))
	clitest.Bench(b, run, []string{path, "--metric", "time.duration.ns", "--query-regions-byname", "main", "--output", "-"},
		bench.Tool(b, "cali-query", "-q", "select sum(time.duration.ns) group by path format tree", path))
}
