package gpu

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/internal/torchtest"
)

func benchmark(b *testing.B, path string) {
	b.SetBytes(bench.Size(b, path))
	bench.Compare(b, func() bench.Usage {
		return bench.Measure(func() { testenv.Must(Diagnose(b.Context(), chrome.FileSource(path, chrome.Options{}))) })
	}, bench.Tool(b, "gunzip", "-t", path))
}

// BenchmarkJobBreakdown reads a real trace, which PERFWARP_BENCH_TRACE may name, and simulated
// ones. Those show that memory follows the kernels, and not the operators.
func BenchmarkJobBreakdown(b *testing.B) {
	b.Run("real", func(b *testing.B) {
		path := os.Getenv("PERFWARP_BENCH_TRACE")
		if path == "" {
			path = testenv.Data(b, "kineto", "nccl-data.json.gz")
		}
		benchmark(b, path)
	})
	for _, size := range []struct{ steps, views int }{{100, 10}, {100, 100}} {
		j := job(torchtest.Rank{Load: ms, Product: 30 * us})
		j.Steps, j.Layers, j.Views, j.Noise = size.steps*bench.Scale(), 50, size.views, 0.2
		name := fmt.Sprintf("kernels=%d,views=%d", 3*j.Steps*j.Layers, j.Steps*j.Layers*j.Views)
		b.Run(name, func(b *testing.B) {
			benchmark(b, bench.File(b, filepath.Join("torch", name+".json.gz"), func(w io.Writer) error {
				z := gzip.NewWriter(w)
				if _, err := z.Write(j.Traces()[0]); err != nil {
					return err
				}
				return z.Close()
			}))
		})
	}
}
