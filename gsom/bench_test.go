package gsom

import (
	"testing"

	"github.com/perfwarp/perfwarp/internal/pointbench"
)

// BenchmarkJobMesh trains a square map one point at a time, beside MiniSom. That has
// no masses and does not guard against folds, so it does less.
func BenchmarkJobMesh(b *testing.B) {
	const side, iterations = 49, 20_000
	set := pointbench.Shuffled(1e5, 2)
	opts := Options{Trainer: Online, Epochs: iterations, Grid: Grid{side}}
	pointbench.Compare(b, set.Len(), func() { train(b, set, opts) }, pointbench.Python(b, "minisom", set, nil, side, iterations))
}
