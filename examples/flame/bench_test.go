package main

import (
	"fmt"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/clitest"
	"github.com/perfwarp/perfwarp/internal/perftest"
)

func BenchmarkJobFold(b *testing.B) {
	file, report := perftest.Deep(b), bench.Peer{Name: "perf"}
	if file.SymFS == "" { // perf recorded it
		report = bench.Tool(b, "perf", "report", "-i", file.Path, "--stdio", "--no-children", "-g", "folded")
	}
	fold(b, file, report)
}

func BenchmarkTwoCores(b *testing.B) {
	file := perftest.Deep(b)
	clitest.TwoCores(b, file.Path, "--symfs", file.SymFS, "--folded", "-")
}

// BenchmarkJobUnwind is at two sizes, to show that memory does not follow the size.
func BenchmarkJobUnwind(b *testing.B) {
	for _, seconds := range []int{1, 10} {
		b.Run(fmt.Sprint(8000*seconds, "samples"), func(b *testing.B) {
			path := perftest.Dumped(b, seconds)
			fold(b, perftest.File{Path: path}, bench.Tool(b, "perf", "report", "-i", path, "--stdio", "--no-children", "-g", "folded"))
		})
	}
}

// BenchmarkHardFold is simulated at every scale, so it shows how the costs grow.
func BenchmarkHardFold(b *testing.B) {
	for _, threads := range []int{4, 100_000} {
		b.Run(fmt.Sprint(threads, "threads"), func(b *testing.B) {
			fold(b, perftest.Simulated(b, perftest.Samples*bench.Scale(), threads))
		})
	}
}

func fold(b *testing.B, file perftest.File, peers ...bench.Peer) {
	b.SetBytes(bench.Size(b, file.Path))
	clitest.Bench(b, run, []string{file.Path, "--symfs", file.SymFS, "--folded", "-"}, peers...)
}
