package density

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// fewestLevels is the shortest run of evenly spaced values that is taken for steps and not for clusters.
const fewestLevels = 4

// roundingSteps returns the distance to the next value for each of the values that look
// rounded, and whether most do. Each value occurred so many times. It looks at each run of
// values by itself, as rounding may be relative, or precede a logarithm.
func roundingSteps(values, counts []float64) (steps map[float64]float64, most bool) {
	seen := make(map[float64]bool)
	for _, v := range values {
		seen[v] = true
	}
	if len(seen) < fewestLevels || float64(len(seen)) > 0.9*floats.Sum(counts) { // There are too few ties to matter.
		return nil, false
	}
	levels := slices.Sorted(maps.Keys(seen))
	gaps := floats.SubTo(make([]float64, len(levels)-1), levels[1:], levels[:len(levels)-1])
	steps = map[float64]float64{}
	for first := range len(levels) - fewestLevels + 1 {
		run := gaps[first:][:fewestLevels-1]
		step := run[len(run)/2]
		if floats.Max(run) < 1.1*floats.Min(run) && step < math.MaxFloat64/8 {
			for _, level := range levels[first:][:fewestLevels] {
				steps[level] = step
			}
		}
	}
	return steps, 2*len(steps) > len(levels)
}
