package gsom

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// wantedMagnification is what the batch trainer aims at: for each point of a sample
// in the unit box, the log of the linear magnification that would bring its
// density down to that of the sparse clusters.
func wantedMagnification(ctx context.Context, sample points.Set, opts *Options) ([]float64, error) {
	n, dim := sample.Len(), float64(sample.Dim())
	if n < 2 {
		return make([]float64, n), nil
	}
	k := min(n-1, max(8, int(math.Sqrt(float64(n))/2)))
	levels, err := densityLevels(ctx, sample, k)
	if err != nil {
		return nil, err
	}
	ball := math.Pow(math.Pi, dim/2) / math.Gamma(dim/2+1)
	floor := math.Log(opts.Floor*ball*float64(n)/float64(k)) / dim
	sparse := stat.Quantile(0.1, stat.Empirical, slices.Sorted(slices.Values(levels)), nil)
	for i, level := range levels {
		levels[i] = min(opts.Gamma*(level-max(sparse, floor)), math.Log(opts.ZCap))
	}
	return levels, nil
}

// densityLevels returns the log of the density at each point over the dimension, up
// to a constant: minus the log of the distance to the k-th other point, averaged
// over the point and those neighbours.
func densityLevels(ctx context.Context, sample points.Set, k int) ([]float64, error) {
	const tie = 1e-6 // stands in for a distance of 0
	tree, err := spatial.New(ctx, sample)
	if err != nil {
		return nil, err
	}
	n := sample.Len()
	own, neighbours := make([]float64, n), make([]int32, n*(k+1))
	x, found := make([]float64, sample.Dim()), make([]spatial.Neighbour, 0, k+2)
	for slot, i := range tree.Index {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		found = tree.Nearest(tree.Points.At(slot, x), k+1, found)
		own[i] = -math.Log(found[k].Distance + tie)
		for j, f := range found {
			neighbours[int(i)*(k+1)+j] = f.Index
		}
	}
	levels := make([]float64, n)
	for i := range levels {
		for _, j := range neighbours[i*(k+1):][:k+1] {
			levels[i] += own[j]
		}
		levels[i] /= float64(k + 1)
	}
	return levels, nil
}
