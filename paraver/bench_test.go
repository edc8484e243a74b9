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
	"github.com/perfwarp/perfwarp/internal/testenv"
)

var usualFilters = BurstOptions{MinDuration: 10 * time.Microsecond, MinInstructions: 10000}

// beside measures work on a trace beside one pass of awk over it.
func beside(b *testing.B, path string, work func(), peers ...bench.Peer) {
	b.SetBytes(bench.Size(b, path))
	bench.Compare(b, func() bench.Usage { return bench.Measure(work) }, append(peers, prvtest.Awk(b, path))...)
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
				r := testenv.Must(Open(b.Context(), path, c.opts))
				defer r.Close()
				for more := true; more; {
					more = r.Scan()
				}
				check(b, r.Err())
			})
		})
	}
}

func burstsOf(b *testing.B, path string, opts BurstOptions) func() {
	return func() { testenv.Must(ReadBurstsFile(b.Context(), path, opts)).Release() }
}

func BenchmarkJobBursts(b *testing.B) {
	path := prvtest.Large(b)
	b.Run("filtered", func(b *testing.B) {
		beside(b, path, burstsOf(b, path, usualFilters), prvtest.ClusteringSuite(b, "ClusteringDataExtractor", path))
	})
	b.Run("all", func(b *testing.B) { beside(b, path, burstsOf(b, path, BurstOptions{})) })
}

// BenchmarkHardBursts has 100,000 threads.
func BenchmarkHardBursts(b *testing.B) {
	path := prvtest.Wide(b)
	beside(b, path, burstsOf(b, path, BurstOptions{}))
}

func BenchmarkBursts(b *testing.B) {
	path := prvtest.Large(b)
	b.Run("events", func(b *testing.B) {
		beside(b, path, burstsOf(b, path, BurstOptions{Events: []uint32{50000001, 50000002, 50000003}}))
	})
	b.Run("gzip", func(b *testing.B) {
		packed := bench.File(b, filepath.Base(path)+".gz", func(w io.Writer) error {
			f, z := testenv.Must(os.Open(path)), gzip.NewWriter(w)
			defer f.Close()
			testenv.Must(io.Copy(z, f))
			return z.Close()
		})
		beside(b, path, burstsOf(b, packed, usualFilters))
	})
}

func BenchmarkWriteTrace(b *testing.B) {
	path := prvtest.Large(b)
	bursts := testenv.Must(ReadBurstsFile(b.Context(), path, usualFilters))
	defer bursts.Release()
	clusters := testenv.Must(bursts.Label(testenv.Must(oneCluster(bursts.Record))))
	beside(b, path, func() { check(b, clusters.WriteTrace(b.Context(), io.Discard)) })
}

func BenchmarkLabelFile(b *testing.B) {
	path := prvtest.Large(b)
	beside(b, path, func() {
		testenv.Must(LabelFile(b.Context(), io.Discard, path, Labeler{Label: oneCluster}, BurstOptions{}))
	})
}
