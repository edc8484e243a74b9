package gsom

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// tie stands in for a distance of 0.
const tie = 1e-9

// wantedMagnification is what the batch trainer aims at: for each point of a sample
// in the unit box, the log of a magnification along each axis. It brings the
// point's density down to that of the sparse clusters, and widens a thin band, such
// as the bursts of one instruction count, until it stands clear of the next.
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
	levels := densityLevels(around, k)
	ball := math.Pow(math.Pi, dim/2) / math.Gamma(dim/2+1)
	floor := math.Log(opts.Floor*ball*float64(n)/float64(k)) / dim
	sparse := stat.Quantile(0.1, stat.Empirical, slices.Sorted(slices.Values(levels)), nil)
	for i, level := range levels {
		dense := opts.Gamma * max(0, level-max(sparse, floor))
		thin := thinness(sample, i, around[i])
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
	around, x := make([][]spatial.Neighbour, sample.Len()), make([]float64, sample.Dim())
	for slot, i := range tree.Index {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		around[i] = tree.Nearest(tree.Points.At(slot, x), k, make([]spatial.Neighbour, 0, k+1))
	}
	return around, nil
}

// densityLevels returns the log of the density at each point over the dimension, up
// to a constant: minus the log of the distance to the k-th other point, averaged
// over the point and those neighbours.
func densityLevels(around [][]spatial.Neighbour, k int) []float64 {
	own, levels := make([]float64, len(around)), make([]float64, len(around))
	for i, found := range around {
		own[i] = -math.Log(found[k].Distance + 1e-6)
	}
	for i, found := range around {
		for _, j := range found[:k+1] {
			levels[i] += own[j.Index] / float64(k+1)
		}
	}
	return levels
}

// shapePoints is how many neighbours show the shape of the points around one.
const shapePoints = 16

// thinness returns the log of how much less the neighbours of point i spread along
// each axis than along the widest. Medians ignore those of the next band.
func thinness(sample points.Set, i int, around []spatial.Neighbour) (thin lattice.Vec) {
	const (
		chance = 0.5 // the log of a ratio that round neighbourhoods seldom exceed
		most   = 30  // thinner bands need no more to stand clear
	)
	var spread lattice.Vec
	var buf [shapePoints]float64
	offsets := buf[:min(len(buf), len(around))]
	for a, x := range sample {
		for j := range offsets {
			offsets[j] = math.Abs(x[around[j].Index] - x[i])
		}
		slices.Sort(offsets)
		spread[a] = offsets[len(offsets)/2] + tie
	}
	for a := range sample {
		thin[a] = lattice.Clamp(math.Log(slices.Max(spread[:])/spread[a])-chance, 0, math.Log(most))
	}
	return thin
}
