package density

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// neededEvidence returns the evidence at which a valley between two groups is accepted,
// as the square of a normal deviate. Less is needed if the groups differ in density,
// since a sparse cluster beside a dense one has few points with which to show the
// valley. That does not apply in one dimension, where every tail differs in density from
// its cluster.
func (g *graph) neededEvidence(a, b []int32) float64 {
	const (
		usual     = 14
		afterStep = 7
		step      = 0.5 // the difference in the logarithm of the spacing that counts as a step
		fewest    = 20  // A sparse group of fewer points is only a tail.
	)
	mean := func(group []int32) (sum float64) {
		for _, i := range group {
			sum += g.level[i]
		}
		return sum / float64(len(group))
	}
	if g.set.Dim() > 1 && min(len(a), len(b)) >= fewest && math.Abs(mean(a)-mean(b)) > step {
		return afterStep * g.dispersion(a, b)
	}
	return usual * g.dispersion(a, b)
}

// dispersion estimates the variance of a count of points in two groups, relative to that
// for independent points. It is below 1 for points that keep their distance from one
// another, as on a lattice, which leave no gaps by chance. The estimate uses the fact
// that for independent points in a plane, the circle to the nearest neighbour has on
// average 1/k of the area of the circle to the k-th.
func (g *graph) dispersion(a, b []int32) float64 {
	const (
		least  = 0.3
		doubt  = 20  // The estimate starts as if it had seen this many independent points.
		inView = 200 // the most points that are looked at in each group
	)
	k := g.listed - 1
	if k < 3 || g.set.Dim() != 2 {
		return 1
	}
	sum, n := float64(doubt), float64(doubt)
	for _, group := range [][]int32{a, b} {
		for m := 0; m < len(group); m += 1 + len(group)/inView {
			around := g.around(group[m])
			r := around[1].Distance / max(around[k].Distance, g.tie())
			sum, n = sum+r*r*float64(k), n+1
		}
	}
	return min(max(n*n/(sum*sum), least), 1)
}

// onCurve reports whether both groups are thin curves, and the pass is about as dense as they
// are. Where such a curve bends, it looks thin in the middle from afar.
func (g *graph) onCurve(pass spatial.Edge, a, b []int32) bool {
	const thin, spacings = 1.8, 1.5
	if max(g.dimension(a), g.dimension(b)) >= thin {
		return false
	}
	spacing := func(group []int32) float64 {
		cores := make([]float64, len(group))
		for m, i := range group {
			cores[m] = g.core[i]
		}
		return quantile(cores, 0.5)
	}
	return pass.Length < spacings*max(spacing(a), spacing(b))
}

// dimension estimates the local dimension of a group of points, between 1 for a curve
// and 2 for a surface. In d dimensions, the logarithm of the distance grows by 1/(j·d)
// from the j-th neighbour to the next.
func (g *graph) dimension(group []int32) float64 {
	last := g.listed - 1
	middle := max(last/2, 1)
	growth := 0.0
	for _, i := range group {
		around := g.around(i)
		growth += math.Log(max(around[last].Distance, g.tie()) / max(around[middle].Distance, g.tie()))
	}
	if growth <= 0 || g.set.Dim() == 1 {
		return 1
	}
	return min(max(float64(len(group))/growth*(mathext.Digamma(float64(last))-mathext.Digamma(float64(middle))), 1), 2)
}

// farAbove reports whether the points on both sides of a pass are far denser than the
// pass. This separates groups that are too small, or touch too little, for the valley
// test.
func (g *graph) farAbove(pass spatial.Edge, a, b []int32) bool {
	if len(b) < len(a) {
		a, b = b, a // the cheaper first
	}
	return g.towers(a, math.Log(pass.Length)) && g.towers(b, math.Log(pass.Length))
}

// towers reports whether those points of a group that are denser than the given level
// exceed it, on average, by many standard errors.
func (g *graph) towers(group []int32, level float64) bool {
	const deviations = 4.2
	var above []int32
	height := 0.0
	for _, i := range group {
		if g.level[i] < level {
			above, height = append(above, i), height+level-g.level[i]
		}
	}
	n, dim := float64(len(above)), g.dimension(above)
	// One factor of dim turns spacing into density. The other reflects that a single
	// chance gap cuts a line, whereas in a plane the pass is the best of many routes.
	return n > 0 && dim*dim*height/n >= deviations*math.Sqrt(1/float64(g.k)+1/n)
}
