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

// benchmark times a job on a real trace, which PERFWARP_BENCH_TRACE may name, and on simulated
// ones. Those have the same kernels, and differ tenfold in the operators that launch nothing.
func benchmark(b *testing.B, work func(*chrome.Trace)) {
	compare := func(b *testing.B, path string) {
		b.SetBytes(bench.Size(b, path))
		bench.Compare(b, func() bench.Usage {
			return bench.Measure(func() { work(chrome.FileSource(path, chrome.Options{})) })
		}, bench.Tool(b, "gunzip", "-t", path))
	}
	b.Run("real", func(b *testing.B) {
		path := os.Getenv("PERFWARP_BENCH_TRACE")
		if path == "" {
			path = testenv.Data(b, "kineto", "nccl-data.json.gz")
		}
		compare(b, path)
	})
	for _, views := range []int{10, 100} {
		j := job(torchtest.Rank{Load: ms, Product: 30 * us})
		j.Steps, j.Layers, j.Views, j.Noise = 100*bench.Scale(), 50, views, 0.2
		name := fmt.Sprintf("kernels=%d,views=%d", 3*j.Steps*j.Layers, j.Steps*j.Layers*j.Views)
		b.Run(name, func(b *testing.B) {
			compare(b, bench.File(b, filepath.Join("torch", name+".json.gz"), func(w io.Writer) error {
				z := gzip.NewWriter(w)
				if _, err := z.Write(j.Traces()[0]); err != nil {
					return err
				}
				return z.Close()
			}))
		})
	}
}

func BenchmarkJobBreakdown(b *testing.B) {
	benchmark(b, func(t *chrome.Trace) { testenv.Must(Diagnose(b.Context(), t)) })
}

func BenchmarkJobPyTorchProfile(b *testing.B) {
	benchmark(b, func(t *chrome.Trace) { testenv.Must(t.Profile(b.Context())) })
}
