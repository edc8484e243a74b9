package pipeline_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
)

func shuffledBursts(dim, n int) points.Set {
	set, _ := burstset.Generate(1, dim, n)
	return set.Take(rand.New(rand.NewPCG(1, 1)).Perm(n))
}

// BenchmarkRun is the whole automatic pipeline, with both reports and the labels of all rows.
func BenchmarkRun(b *testing.B) {
	n := 1_000_000 * bench.Scale()
	for _, c := range []struct {
		name string
		make func() (set points.Set, weights []float64)
	}{
		{"2d", func() (points.Set, []float64) { return shuffledBursts(2, n), nil }},
		{"3d", func() (points.Set, []float64) { return shuffledBursts(3, n), nil }},
		{"8d", func() (points.Set, []float64) { return shuffledBursts(8, n), nil }},
		{"equal", func() (points.Set, []float64) { return points.New(n, 2), nil }},
		{"weighted-5611x14", func() (points.Set, []float64) {
			set := shuffledBursts(2, 5611)
			for a := range set {
				set[a] = slices.Repeat(set[a], 14)
			}
			return set, set[0]
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			set, weights := c.make()
			bench.Compare(b, func() bench.Usage {
				return bench.Measure(func() { run(b, set, weights, pipeline.Options{}) })
			})
			b.ReportMetric(float64(set.Len()*b.N)/b.Elapsed().Seconds(), "points/s")
		})
	}
}
