package density

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// fewestLevels is the shortest run of evenly spaced values that is read as steps of
// rounding, and not as separate clusters.
const fewestLevels = 4

// roundingSteps finds the values that look rounded, and returns the step between levels
// at each of them. It also reports whether most values look rounded. The value values[i]
// occurred counts[i] times. Each run of neighbouring values is judged separately, since
// rounding may be relative, or may have been followed by a logarithm.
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
