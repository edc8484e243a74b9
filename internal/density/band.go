package density

import (
	"math"
	"slices"
)

// thinness returns how many times thinner the neighbourhood of a typical point is
// along one axis than along another. It is about 1 for round clusters and for
// curves that run every way, and well above for parallel bands.
func (g *graph) thinness() float64 {
	const most = 30 // so that ties do not decide alone
	thin, spread := make([]float64, g.set.Dim()), make([]float64, g.set.Dim())
	offsets := make([]float64, g.listed)
	for i := range int32(g.set.Len()) {
		for a, x := range g.set {
			for k, j := range g.around(i) {
				offsets[k] = math.Abs(x[j.Index] - x[i])
			}
			spread[a] = quantile(offsets, 0.5) + g.tie()
		}
		widest := slices.Max(spread)
		for a := range thin {
			thin[a] += math.Log(min(widest/spread[a], most)) / float64(g.set.Len())
		}
	}
	return math.Exp(slices.Max(thin) - slices.Min(thin))
}
