package burstset

import (
	"math"
	"math/rand/v2"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/points"
)

// Awkward generates up to limit points in 1 to 5 dimensions, for property tests. They
// may be evenly spread, clumped, on a lattice with many ties, mostly equal, or spread
// over many orders of magnitude.
func Awkward(t *rapid.T, limit int) points.Set {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	shapes := []func(i int) float64{
		func(int) float64 { return r.Float64() },
		func(i int) float64 { return float64(i%3)/3 + r.NormFloat64()*0.02*float64(1+i%3) },
		func(int) float64 { return float64(r.IntN(11)) / 10 },
		func(int) float64 { return float64(r.IntN(2)) },
		func(i int) float64 { return 0.5 + float64(max(0, i%20-18))*r.NormFloat64()/4 },
		func(int) float64 { return math.Ldexp(1, -r.IntN(40)) },
		func(int) float64 { return 0 },
	}
	set := points.New(r.IntN(limit+1)>>rapid.SampledFrom([]int{0, 0, 0, 3, 7}).Draw(t, "halvings"), rapid.IntRange(1, 5).Draw(t, "dim"))
	shape := 0
	for a, values := range set {
		if a == 0 || r.IntN(4) == 0 {
			shape = r.IntN(len(shapes))
		}
		for i := range values {
			values[i] = shapes[shape](i)
		}
	}
	return set
}

// Weights generates either nil or n weights from 0 to 8. They are multiples of a
// quarter, so that their sums are exact.
func Weights(t *rapid.T, n int) []float64 {
	if !rapid.Bool().Draw(t, "weighted") {
		return nil
	}
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "weight seed"), 0))
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = []float64{0, 0.25, 1, 1, 1, 1.75, 8}[r.IntN(7)]
	}
	return weights
}

// Square returns the squared distance of two points, the obvious way.
func Square(set points.Set, i, j int) (sum float64) {
	for _, values := range set {
		d := values[i] - values[j]
		sum += float64(d * d)
	}
	return sum
}
