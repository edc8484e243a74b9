package main

import (
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
)

// BenchmarkJobTimeline writes the timeline of a trace, with its clusters and its arrows.
func BenchmarkJobTimeline(b *testing.B) {
	trace := prvtest.Large(b)
	b.SetBytes(bench.Size(b, trace))
	program, output := bench.Build(b, "."), filepath.Join(b.TempDir(), "timeline.json")
	bench.Compare(b, func() bench.Usage { return bench.Command(b, program, trace, output) }, prvtest.Awk(b, trace))
	b.ReportMetric(float64(bench.Size(b, output))/1e6, "output-MB")
}
