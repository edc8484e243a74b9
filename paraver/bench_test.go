package paraver

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/klauspost/compress/gzip"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

var usualFilters = BurstOptions{MinDuration: 10 * time.Microsecond, MinInstructions: 10000}

// beside measures work on a trace beside one pass of awk over it.
func beside(b *testing.B, path string, work func()) {
	b.SetBytes(must(os.Stat(path)).Size())
	bench.Compare(b, func() bench.Usage { return bench.Measure(work) }, prvtest.Awk(b, path))
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func oneCluster(rec arrow.Record) ([]int32, error) { return make([]int32, rec.NumRows()), nil }

func BenchmarkScan(b *testing.B) {
	path := prvtest.Large(b)
	for _, c := range []struct {
		name string
		opts Options
	}{{"all", Options{}}, {"states", Options{Kinds: State}}, {"calls", Options{Types: []uint32{50000001, 50000002}}}} {
		b.Run(c.name, func(b *testing.B) {
			beside(b, path, func() {
				r := must(Open(b.Context(), path, c.opts))
				defer r.Close()
				for more := true; more; {
					more = r.Scan()
				}
				check(b, r.Err())
			})
		})
	}
}

func BenchmarkBursts(b *testing.B) {
	path := prvtest.Large(b)
	run := func(name string, opts BurstOptions, trace func(*testing.B) (read, plain string)) {
		b.Run(name, func(b *testing.B) {
			read, plain := trace(b)
			beside(b, plain, func() { must(ReadBurstsFile(b.Context(), read, opts)).Release() })
		})
	}
	large := func(*testing.B) (string, string) { return path, path }
	run("filtered", usualFilters, large)
	run("all", BurstOptions{}, large)
	run("events", BurstOptions{Events: []uint32{50000001, 50000002, 50000003}}, large)
	run("gzip", usualFilters, func(b *testing.B) (string, string) {
		return bench.File(b, filepath.Base(path)+".gz", func(w io.Writer) error {
			f, z := must(os.Open(path)), gzip.NewWriter(w)
			defer f.Close()
			must(io.Copy(z, f))
			return z.Close()
		}), path
	})
	run("100000threads", BurstOptions{}, func(b *testing.B) (string, string) {
		wide := prvtest.Simulated(b, simulate.Options{Tasks: 100_000, Steps: bench.Scale()})
		return wide, wide
	})
}

func BenchmarkWriteTrace(b *testing.B) {
	path := prvtest.Large(b)
	bursts := must(ReadBurstsFile(b.Context(), path, usualFilters))
	defer bursts.Release()
	clusters := must(bursts.Label(must(oneCluster(bursts.Record))))
	beside(b, path, func() { check(b, clusters.WriteTrace(b.Context(), io.Discard)) })
}

func BenchmarkLabelFile(b *testing.B) {
	path := prvtest.Large(b)
	beside(b, path, func() { must(LabelFile(b.Context(), io.Discard, path, Labeler{Label: oneCluster}, BurstOptions{})) })
}
