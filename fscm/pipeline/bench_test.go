package pipeline_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/pointbench"
	"github.com/perfwarp/perfwarp/internal/points"
)

func shuffledBursts(dim, n int) points.Set {
	set, _ := burstset.Generate(1, dim, n)
	return set.Take(rand.New(rand.NewPCG(1, 1)).Perm(n))
}

// BenchmarkJobPipeline is the whole automatic method, with both reports and the
// labels of all rows. Its peer does one DBSCAN, with a given eps.
func BenchmarkJobPipeline(b *testing.B) {
	set := pointbench.Shuffled(1e6*bench.Scale(), 2)
	benchRun(b, set, nil, pointbench.Python(b, "dbscan", set, nil, 0.001, 10))
}

func BenchmarkHardPipeline(b *testing.B) {
	for _, c := range []struct {
		name  string
		shape pointbench.Shape
		dim   int
	}{{"equal", points.New, 2}, {"dense", pointbench.Dense, 2}, {"3d", pointbench.Shuffled, 3}, {"8d", pointbench.Shuffled, 8}} {
		b.Run(c.name, func(b *testing.B) { benchRun(b, c.shape(1e6*bench.Scale(), c.dim), nil) })
	}
}

// BenchmarkWeighted has rows that recur, as in a trace that repeats one run.
func BenchmarkWeighted(b *testing.B) {
	set := shuffledBursts(2, 5611)
	for a := range set {
		set[a] = slices.Repeat(set[a], 14)
	}
	benchRun(b, set, set[0])
}

func benchRun(b *testing.B, set points.Set, weights []float64, peers ...bench.Peer) {
	pointbench.Compare(b, set.Len(), func() { run(b, set, weights, pipeline.Options{}) }, peers...)
}
