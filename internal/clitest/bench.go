package clitest

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/internal/bench"
)

// OutDir is the argument of [Bench] that stands for a folder, empty in each round.
const OutDir = "\x00"

// Bench is [bench.Compare] for the program of the current folder. That is built
// and started, so that its time and memory are its own. Allocations are those of
// one more run, in this process.
func Bench[Flags any](b *testing.B, run func(context.Context, *cli.Env, *Flags) error, args []string, peers ...bench.Peer) {
	program, dir := bench.Build(b, "."), b.TempDir()
	if i := slices.Index(args, OutDir); i >= 0 {
		args = slices.Replace(slices.Clone(args), i, i+1, dir)
	}
	bench.Compare(b, func() bench.Usage {
		u := bench.Command(b, program, args...)
		b.StopTimer()
		defer b.StartTimer()
		if err := os.RemoveAll(dir); err != nil {
			b.Fatal(err)
		}
		return u
	}, peers...)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	env := &cli.Env{Name: "example", Args: args, Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard}
	if status := cli.Run(b.Context(), env, run); status != 0 {
		b.Fatalf("%q: exit status %d", args, status)
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc), "B/op")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs), "allocs/op")
}
