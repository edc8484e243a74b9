package gsom

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// wantedMagnification returns the target of the batch trainer. For each point of a
// sample in the unit box, it gives the logarithm of the magnification along each axis.
// That magnification brings the density at the point down to that of the sparse
// clusters. It also widens a thin band, such as the bursts of one instruction count,
// until the band stands clear of the next one.
func wantedMagnification(ctx context.Context, sample points.Set, opts *Options) ([]lattice.Vec, error) {
	n, dim := sample.Len(), float64(sample.Dim())
	want := make([]lattice.Vec, n)
	if n < 2 {
		return want, nil
	}
	k := min(n-1, max(8, int(math.Sqrt(float64(n))/2)))
	around, err := neighbourhoods(ctx, sample, min(n, max(k+1, shapePoints)))
	if err != nil {
		return nil, err
	}
	levels, spreads := densityLevels(around, k), shapes(sample, around)
	ball := math.Pow(math.Pi, dim/2) / math.Gamma(dim/2+1)
	floor := math.Log(opts.Floor*ball*float64(n)/float64(k)) / dim
	sparse := stat.Quantile(0.1, stat.Empirical, slices.Sorted(slices.Values(levels)), nil)
	for i, level := range levels {
		dense := opts.Gamma * max(0, level-max(sparse, floor))
		thin := thinness(spreads, around[i][:min(n, shapePoints)], len(sample))
		for a := range sample {
			want[i][a] = min(dense+thin[a], math.Log(opts.ZCap))
		}
	}
	return want, nil
}

// neighbourhoods returns the k nearest points of each point, itself included.
func neighbourhoods(ctx context.Context, sample points.Set, k int) ([][]spatial.Neighbour, error) {
	tree, err := spatial.New(ctx, sample)
	if err != nil {
		return nil, err
	}
	around := make([][]spatial.Neighbour, sample.Len())
	return around, parallel.Ranges(ctx, sample.Len(), 256, func(lo, hi int) error {
		x := make([]float64, sample.Dim())
		for slot := lo; slot < hi; slot++ {
			around[tree.Index[slot]] = tree.Nearest(tree.Points.At(slot, x), k, make([]spatial.Neighbour, 0, k+1))
		}
		return nil
	})
}

// densityLevels estimates, up to a constant, the logarithm of the density at each point
// divided by the number of dimensions. The estimate is minus the logarithm of the
// distance to the k-th neighbour, averaged over the point and its k neighbours.
func densityLevels(around [][]spatial.Neighbour, k int) []float64 {
	const tie = 1e-6 // stands in for a distance of 0
	own, levels := make([]float64, len(around)), make([]float64, len(around))
	for i, found := range around {
		own[i] = -math.Log(found[k].Distance + tie)
	}
	for i, found := range around {
		for _, j := range found[:k+1] {
			levels[i] += own[j.Index] / float64(k+1)
		}
	}
	return levels
}

// shapePoints is the number of neighbours from which the local shape of the data is
// judged.
const shapePoints = 16

// shapes returns the logarithm of how far the neighbours of each point spread along each
// axis. It uses medians, so that neighbours in the next band do not count.
func shapes(sample points.Set, around [][]spatial.Neighbour) []lattice.Vec {
	const tie = 1e-9
	spreads, offsets := make([]lattice.Vec, len(around)), make([]float64, min(shapePoints, len(around)))
	for i, found := range around {
		for a, x := range sample {
			for j := range offsets {
				offsets[j] = math.Abs(x[found[j].Index] - x[i])
			}
			slices.Sort(offsets)
			spreads[i][a] = math.Log(offsets[len(offsets)/2] + tie)
		}
	}
	return spreads
}

// thinness returns, for each axis, the logarithm of how much thinner the neighbourhoods
// of the given points are along that axis than along their widest, on average.
func thinness(spreads []lattice.Vec, some []spatial.Neighbour, dim int) (thin lattice.Vec) {
	const (
		chance = 0.4 // the log of a ratio that round neighbourhoods seldom exceed
		most   = 30  // thinner bands need no more to stand clear
	)
	var mean lattice.Vec
	for _, j := range some {
		for a := range mean {
			mean[a] += spreads[j.Index][a] / float64(len(some))
		}
	}
	widest := slices.Max(mean[:dim])
	for a := range dim {
		thin[a] = lattice.Clamp(widest-mean[a]-chance, 0, math.Log(most))
	}
	return thin
}
