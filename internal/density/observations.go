package density

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// observations is a cleaned copy of the input that statistical tests can treat as
// independent samples from a density. Copies of a point count once, and values are
// jittered, so that no gap is left which is due to rounding or is too narrow to matter.
type observations struct {
	points  points.Set
	weights []float64 // nil if the input has none
	groups  [][]int   // the observations in each group
	of      []int     // for each point of the input, the first of its observations

	axes    []int // the axes that can separate clusters
	axis    []points.Axis
	rounded []bool
}

// A spot stands for all points of an input that are equal, or nearly so.
type spot struct {
	point         int // the index of one of those points
	hash          uint64
	count, weight float64
}

func newObservations(ctx context.Context, in Input) (*observations, error) {
	dim := in.Points.Dim()
	obs := &observations{points: make(points.Set, dim), axis: make([]points.Axis, dim), rounded: make([]bool, dim)}
	copy(obs.axis, in.Axes)
	spots, spotOf := distinct(in)
	steps, bulk := obs.surveyAxes(in, spots)
	if !in.Draft && in.Groups == nil {
		var err error
		if spots, err = joinNearCopies(ctx, in.Points.Along(obs.axes), take(bulk, obs.axes), spots, spotOf); err != nil {
			return nil, err
		}
	}

	first := make([]int, len(spots))
	for s, copies := range obs.copies(in, spots) {
		first[s] = obs.points.Len()
		obs.add(in, spots[s], copies, steps)
	}
	obs.of = take(first, spotOf)
	obs.groups = slices.DeleteFunc(obs.groups, func(members []int) bool { return members == nil })
	if floats.Sum(obs.weights) == 0 {
		obs.weights = nil
	}
	return obs, nil
}

// distinct returns a spot for each distinct point of each group, and the index of the
// spot of each point. The order of the spots does not depend on that of the points.
func distinct(in Input) (spots []spot, spotOf []int) {
	all, p := make([]spot, in.Points.Len()), make([]float64, in.Points.Dim())
	for i := range all {
		all[i] = spot{point: i, hash: points.Hash(uint64(groupOf(in, i)), in.Points.At(i, p)), count: 1}
		if in.Counts != nil {
			all[i].count = in.Counts[i]
		}
		if in.Weights != nil {
			all[i].weight = in.Weights[i]
		}
	}
	slices.SortFunc(all, func(a, b spot) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.weight, b.weight)) })
	spotOf = make([]int, len(all))
	for k, s := range all {
		if k == 0 || s.hash != all[k-1].hash {
			spots = append(spots, spot{point: s.point, hash: s.hash})
		}
		last := &spots[len(spots)-1]
		last.count, last.weight, spotOf[s.point] = last.count+s.count, last.weight+s.weight, len(spots)-1
	}
	return spots, spotOf
}

// emphasis returns the factor by which axis obs.axes[a] is stretched on an island.
func (obs *observations) emphasis(a int) float64 { return cmp.Or(obs.axis[obs.axes[a]].Emphasis, 1) }

func groupOf(in Input, point int) int32 {
	if in.Groups == nil {
		return 0
	}
	return in.Groups[point]
}

// surveyAxes chooses the axes that can separate clusters. For each axis, it returns the
// rounding step at each rounded value, and the width of the range without extreme
// values.
func (obs *observations) surveyAxes(in Input, spots []spot) (steps []map[float64]float64, bulk []float64) {
	values, counts := make([]float64, len(spots)), make([]float64, len(spots))
	for a, column := range in.Points {
		for k, s := range spots {
			values[k], counts[k] = column[s.point], s.count
		}
		own, rounded := roundingSteps(values, counts)
		lo, hi := points.Bulk(values, nil)
		steps, bulk = append(steps, own), append(bulk, hi-lo)
		obs.rounded[a] = rounded || lo == hi
		if math.IsInf(obs.axis[a].Resolution, 1) {
			obs.axis[a] = points.Axis{}
		} else if lo < hi {
			obs.axes = append(obs.axes, a)
		}
	}
	if obs.axes == nil { // Whatever varies is then better than nothing.
		obs.axes = points.Indices(len(in.Points))
	}
	return steps, bulk
}

// copies returns the number of observations that each spot becomes. If all axes are
// rounded, points coincide by chance, so their counts are evidence of density, apart
// from a factor that all share. Otherwise points recur because rows were copied, and
// they count once, unless they recur far more often than is usual or there are only a
// few spots.
func (obs *observations) copies(in Input, spots []spot) []int {
	const (
		plenty           = 100    // enough for a cluster of one value; more would crowd out the others
		mostObservations = 20_000 // unless there are more spots
	)
	counts := make([]float64, len(spots))
	for s := range spots {
		counts[s] = spots[s].count
	}
	sorted := slices.Sorted(slices.Values(counts))
	unit, most := sorted[len(sorted)/2], float64(plenty)
	if !slices.Contains(obs.rounded, false) {
		unit, most = sorted[0], math.Inf(1)
	}
	if in.Draft || fewSpots(len(spots), unit) {
		unit = 1
	}
	extra := 0.0
	for s := range counts {
		counts[s] = min(max(1, math.Floor(counts[s]/unit)), most) - 1
		extra += counts[s]
	}
	thinning := min(1, float64(max(mostObservations-len(spots), len(spots)/2))/extra)
	copies := make([]int, len(spots))
	for s := range copies {
		copies[s] = 1 + int(counts[s]*thinning)
	}
	return copies
}

// fewSpots reports whether the spots are so few, for the number of points that each
// typically holds, that they are clusters by themselves and not copied points of larger
// clusters.
func fewSpots(spots int, typical float64) bool { return float64(spots) <= min(max(20, typical), 64) }

// add adds the observations of a spot. Each is moved at random within the rounding step
// or the resolution of each axis. The random numbers depend only on the spot.
func (obs *observations) add(in Input, s spot, copies int, steps []map[float64]float64) {
	group := int(groupOf(in, s.point))
	obs.groups = append(obs.groups, make([][]int, max(group+1-len(obs.groups), 0))...)
	random := s.hash
	for range copies {
		obs.groups[group] = append(obs.groups[group], obs.points.Len())
		for a, column := range in.Points {
			random = points.Mix(random)
			v := column[s.point]
			obs.points[a] = append(obs.points[a], v+max(steps[a][v], obs.axis[a].Resolution)*(float64(random>>11)/(1<<53)-0.5))
		}
		if in.Weights != nil {
			obs.weights = append(obs.weights, s.weight/float64(copies))
		}
	}
}
