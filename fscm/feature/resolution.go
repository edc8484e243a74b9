package feature

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	// resolution is the fraction by which two measurements must differ for the
	// difference to matter.
	resolution = 0.02
	// wideRatio is a ratio between two measurements that noise cannot explain, if no
	// other measurement lies between them.
	wideRatio = 1.65
)

// Differences returns two thresholds for the feature, in the units of the scale s. A
// difference below least does not matter. An empty gap larger than wide separates rows,
// however few they are. A threshold is 0 if it is not known, as for a column that may
// hold anything. For an identifier, least is infinite.
//
// The value values[i] occurred counts[i] times, or once if counts is nil.
func (f Feature) Differences(s Scale, values, counts []float64) (least, wide float64) {
	frequency := make(map[float64]float64)
	for i, v := range values {
		if counts == nil {
			frequency[v]++
		} else {
			frequency[v] += counts[i]
		}
	}
	levels := slices.Sorted(maps.Keys(frequency))
	switch {
	case len(levels) < 2:
		return 0, 0
	case identifierName.MatchString(f.Name) || numbersThings(levels, frequency):
		return math.Inf(1), 0
	case f.Log:
		return math.Log1p(resolution) / s.width(), math.Log(wideRatio) / s.width()
	case f.IsIPC(): // Unlike other counts and ratios, it keeps to one order of magnitude.
		typical := math.Abs(levels[len(levels)/2]) / s.width()
		return resolution * typical, (wideRatio - 1) * typical
	case f.Divisor != "" || isMeasurement(f.Column):
		return resolution * math.Abs(levels[len(levels)/2]) / s.width(), 0
	}
	return 0, 0
}

// IsInstructions reports whether the feature is the count of all instructions.
func (f Feature) IsInstructions() bool { return bare(f.Column) == "papi_tot_ins" && f.Divisor == "" }

// IsIPC reports whether the feature is instructions per cycle.
func (f Feature) IsIPC() bool {
	return bare(f.Column) == "papi_tot_ins" && bare(f.Divisor) == "papi_tot_cyc" || bare(f.Column) == "ipc" && f.Divisor == ""
}

var identifierName = regexp.MustCompile(`(?i)^([dx]_)?((mpi)?[._]?rank|(task|thread)_?(id)?)$`)

// numbersThings reports whether some sorted values are consecutive integers from 0 or 1
// that are all about as frequent, as the numbers of tasks are.
func numbersThings(levels []float64, frequency map[float64]float64) bool {
	const fewestThings, fewestRowsEach = 4, 8
	for i, v := range levels {
		if v != float64(i) && v != float64(i+1) || v != levels[0]+float64(i) {
			return false
		}
	}
	counts := slices.Sorted(maps.Values(frequency))
	return len(levels) >= fewestThings && counts[0] >= fewestRowsEach && counts[len(counts)-1] <= 2*counts[0]
}

// isMeasurement reports whether a column is known to be a time, a counter or a ratio of counters.
func isMeasurement(name string) bool {
	name = bare(name)
	return name == "duration" || strings.HasPrefix(name, "papi_") || slices.ContainsFunc(derived, func(r ratio) bool { return bare(r.name) == name })
}
