package density

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// neededEvidence returns what makes a valley between two groups true, as the square
// of a normal deviate. A step in density counts for part of it, since a sparse
// cluster beside a dense one has few points to show the valley with. On a line it
// does not, as every tail is such a step there.
func (g *graph) neededEvidence(a, b []int32) float64 {
	const (
		usual     = 12 // chance then cuts a blob, or even noise, in about one set of a hundred
		afterStep = 7
		step      = 0.5 // in the log of the spacing
		fewest    = 20  // points; fewer sparse ones are a tail
	)
	mean := func(group []int32) (sum float64) {
		for _, i := range group {
			sum += g.level[i]
		}
		return sum / float64(len(group))
	}
	if g.set.Dim() > 1 && min(len(a), len(b)) >= fewest && math.Abs(mean(a)-mean(b)) > step {
		return afterStep
	}
	return usual
}

// farAbove reports whether the points on both sides of a pass are far denser than
// it is. That parts groups which are too small, or touch too little, for the valley test.
func (g *graph) farAbove(pass spatial.Edge, a, b []int32) bool {
	if len(b) < len(a) {
		a, b = b, a // the cheaper first
	}
	return g.towers(a, math.Log(pass.Length)) && g.towers(b, math.Log(pass.Length))
}

// towers reports whether the points of a group that are denser than a level are
// so by many standard errors, on average.
func (g *graph) towers(group []int32, level float64) bool {
	const deviations = 4.2
	var n, height, growth float64
	middle, last := g.listed/2, g.listed-1
	for _, i := range group {
		if around := g.around(i); g.level[i] < level {
			n, height = n+1, height+level-g.level[i]
			growth += math.Log(max(around[last].Distance, g.tie()) / max(around[middle].Distance, g.tie()))
		}
	}
	// In d dimensions, the log of the distance grows by 1/(j·d) from the j-th neighbour to the next.
	dim := 1.0
	if growth > 0 && g.set.Dim() > 1 {
		dim = min(max(n/growth*(mathext.Digamma(float64(last))-mathext.Digamma(float64(middle))), 1), 2)
	}
	// One factor turns spacing into density. The other is because one chance gap cuts a
	// line, whereas in a plane the pass is the best of many ways.
	return n > 0 && dim*dim*height/n >= deviations*math.Sqrt(1/float64(g.k)+1/n)
}
