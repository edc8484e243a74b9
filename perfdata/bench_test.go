package perfdata

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/perftest"
)

func setBytes(b *testing.B, f perftest.File) {
	info, err := os.Stat(f.Path)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(info.Size())
	b.ReportAllocs()
}

func fold(b *testing.B, f perftest.File) func() bench.Usage {
	setBytes(b, f)
	return func() bench.Usage {
		return bench.Measure(func() {
			r, err := ReadFile(b.Context(), f.Path, Options{SymFS: f.SymFS})
			if err != nil {
				b.Fatal(err)
			}
			p, err := r.Profile(View{}, ProfileOptions{ByThread: true})
			if err != nil {
				b.Fatal(err)
			}
			if err := flame.WriteFolded(io.Discard, p, r.DefaultEvent()); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkFold goes from the file to folded stacks.
func BenchmarkFold(b *testing.B) {
	f := perftest.Deep(b)
	var peers []bench.Peer
	if f.SymFS == "" {
		peers = append(peers, bench.Tool(b, "perf", "report", "-i", f.Path, "--stdio", "--no-children", "-g", "folded"))
	}
	bench.Compare(b, fold(b, f), peers...)
}

// BenchmarkFoldSimulated shows how time and memory grow.
func BenchmarkFoldSimulated(b *testing.B) {
	for _, threads := range []int{4, 100_000} {
		b.Run(fmt.Sprint("threads=", threads), func(b *testing.B) {
			bench.Compare(b, fold(b, perftest.Simulated(b, perftest.Samples*bench.Scale(), threads)))
		})
	}
}

func BenchmarkBatches(b *testing.B) {
	f := perftest.Deep(b)
	setBytes(b, f)
	bench.Compare(b, func() bench.Usage {
		return bench.Measure(func() {
			r, err := Open(b.Context(), f.Path, Options{SymFS: f.SymFS})
			if err != nil {
				b.Fatal(err)
			}
			defer r.Close()
			batches := r.Batches(0)
			defer batches.Release()
			for batches.Next() {
				continue
			}
			if batches.Err() != nil {
				b.Fatal(batches.Err())
			}
		})
	})
}
