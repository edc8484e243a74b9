package main

import (
	"os"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
)

// BenchmarkWholeJob runs the built program, so that its memory is its own.
func BenchmarkWholeJob(b *testing.B) {
	program, trace := bench.Build(b, "."), prvtest.Large(b)
	info, err := os.Stat(trace)
	check(b, err)
	b.SetBytes(info.Size())
	bench.Compare(b, func() bench.Usage {
		dir := b.TempDir()
		defer os.RemoveAll(dir)
		return bench.Command(b, program, trace, "--min-duration", "10000", "--min-tot-ins", "10000", "--no-plots", "--outdir", dir)
	}, prvtest.Awk(b, trace))
}
