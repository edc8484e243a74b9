package density

import (
	"context"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A background is noise that is spread evenly over the points' box. Densities are
// in points per box.
type background struct {
	level   float64
	density []float64 // at each point
}

// standsOut is a ratio of densities that chance does not produce. It is used to compare
// a cluster with its noise, and a point with the background.
const standsOut = 4

// findBackground returns nil unless there is a background. Sparse points alone do
// not make one, as tails and sparse clusters are sparse too: they must also lie
// at random, and as often far from the dense places as near them.
func findBackground(ctx context.Context, g *graph) (*background, error) {
	const fewestPoints, mostAxes = 30, 8 // With fewer points or more axes, a sample cannot show that it fills a box.
	r := newRoom(g.tree.Box(0))
	if g.set.Len() < fewestPoints || g.k < 1 || len(r.axes) == 0 || len(r.axes) > mostAxes {
		return nil, nil
	}
	density, p := make([]float64, g.set.Len()), make([]float64, g.set.Dim())
	volume := func(i, neighbour int) float64 {
		return r.ball(g.set.At(i, p), max(g.around(int32(i))[neighbour].Distance, g.tie()))
	}
	for i := range density {
		density[i] = float64(g.listed-1) / volume(i, g.listed-1)
	}
	probes := r.probes()
	guess := r.emptyDensity(g.tree, probes)
	bar := min(2*guess, quantile(slices.Clone(density), 0.75)/5) // keeps the edges of clusters out of the sparse
	dense, sparse := partition(density, bar)
	crowd, err := spatial.New(ctx, g.set.Take(dense))
	if err != nil {
		return nil, err
	}

	// Count the points in the farther half of the space that the dense points leave
	// open.
	near := r.radius(1 / bar)
	open := slices.DeleteFunc(distances(crowd, probes, 1), func(d float64) bool { return d < near })
	if len(open) < probeCount/50 {
		return nil, nil
	}
	far := quantile(open, 0.5)
	var volumes []float64 // the volume that each of those points has to itself
	for k, d := range distances(crowd, g.set.Take(sparse), 1) {
		if d > far {
			volumes = append(volumes, volume(sparse[k], 1))
		}
	}
	count := float64(len(volumes))
	level := count / (float64(len(open)) / 2 / probeCount)

	// Even noise has half its points in that half of the space, with a median volume of
	// ln 2 / level, and it is about as dense as the first guess. Each threshold lies
	// somewhat below those values. A few points prove nothing, as they may be the tail
	// of one small blob.
	if count < 20 || count < 0.35*float64(len(sparse)) || quantile(volumes, 0.5) < 0.6*math.Ln2/level || level < guess/3 {
		return nil, nil
	}
	return &background{level, density}, nil
}

// partition returns the indices of the values that reach the bar, and of the others.
func partition(values []float64, bar float64) (high, low []int) {
	for i, v := range values {
		if v < bar {
			low = append(low, i)
		} else {
			high = append(high, i)
		}
	}
	return high, low
}

// mark labels points as noise if they do not stand out from the background. It spares a
// point whose cluster stands out from the background but is not much denser than the
// point.
func (b *background) mark(labels []int32) {
	if b == nil {
		return
	}
	usual := quantiles(labels, b.density, 0.75)
	for i, label := range labels {
		if label == Noise || b.density[i]-b.level >= standsOut*b.level {
			continue
		}
		if usual[label] > standsOut*b.density[i] || usual[label] < standsOut*b.level {
			labels[i] = Noise
		}
	}
}
