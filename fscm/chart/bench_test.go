package chart

import (
	"io"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/pointbench"
)

// BenchmarkJobPictures draws the four pictures, beside the clustering that they show.
func BenchmarkJobPictures(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	rec := pointbench.Shuffled(1e6*bench.Scale(), 2).Record()
	cluster := func() *pipeline.Result {
		result, err := pipeline.Run(b.Context(), rec, pipeline.Options{})
		check(err)
		return result
	}
	result := cluster()
	pointbench.Compare(b, len(result.Rows), func() {
		c, err := New(rec, result, Options{})
		check(err)
		for _, draw := range []func() *Figure{c.Spaces, c.OriginalUnits, c.Curvature, c.Grids} {
			check(draw().WritePNG(io.Discard))
		}
	}, bench.Peer{Name: "clustering", Run: func() bench.Usage { return bench.Measure(func() { cluster() }) }})
}
