package density

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// Draws stand for the points of an input, and can be taken for independent draws from
// a density: copies count once, and no gap is due to rounding or too narrow to matter.
type draws struct {
	points  points.Set
	weights []float64 // nil if the input has none
	groups  [][]int   // the draws of each
	of      []int     // for each point of the input, the first of its draws

	axes    []int // that part clusters
	axis    []points.Axis
	rounded []bool
}

// A spot is the points of an input that are equal, or nearly so.
type spot struct {
	point         int // one of them
	hash          uint64
	count, weight float64
}

func newDraws(ctx context.Context, in Input) (*draws, error) {
	dim := in.Points.Dim()
	d := &draws{points: make(points.Set, dim), axis: make([]points.Axis, dim), rounded: make([]bool, dim)}
	copy(d.axis, in.Axes)
	spots, spotOf := distinct(in)
	steps, bulk := d.surveyAxes(in, spots)
	if !in.Draft && in.Groups == nil {
		var err error
		if spots, err = joinNearCopies(ctx, in.Points.Along(d.axes), take(bulk, d.axes), spots, spotOf); err != nil {
			return nil, err
		}
	}

	first := make([]int, len(spots))
	for s, copies := range d.copies(in, spots) {
		first[s] = d.points.Len()
		d.add(in, spots[s], copies, steps)
	}
	d.of = take(first, spotOf)
	d.groups = slices.DeleteFunc(d.groups, func(members []int) bool { return members == nil })
	if floats.Sum(d.weights) == 0 {
		d.weights = nil
	}
	return d, nil
}

// distinct returns the distinct points of each group in an order of their own, and which of them each point is.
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

// emphasis returns by how much one of the axes that part clusters is stretched on an island.
func (d *draws) emphasis(a int) float64 { return cmp.Or(d.axis[d.axes[a]].Emphasis, 1) }

func groupOf(in Input, point int) int32 {
	if in.Groups == nil {
		return 0
	}
	return in.Groups[point]
}

// surveyAxes chooses the axes that part clusters, and their resolutions. It returns
// for each axis the steps of its rounded values, and the width of its bulk.
func (d *draws) surveyAxes(in Input, spots []spot) (steps []map[float64]float64, bulk []float64) {
	values, counts := make([]float64, len(spots)), make([]float64, len(spots))
	for a, column := range in.Points {
		for k, s := range spots {
			values[k], counts[k] = column[s.point], s.count
		}
		own, rounded := roundingSteps(values, counts)
		lo, hi := points.Bulk(values, nil)
		steps, bulk = append(steps, own), append(bulk, hi-lo)
		d.rounded[a] = rounded || lo == hi
		if math.IsInf(d.axis[a].Resolution, 1) {
			d.axis[a] = points.Axis{}
		} else if lo < hi {
			d.axes = append(d.axes, a)
		}
	}
	if d.axes == nil { // Whatever varies is then better than nothing.
		d.axes = points.Indices(len(in.Points))
	}
	return steps, bulk
}

// copies returns as how many draws each spot counts. Rounded measurements meet by
// chance, so their counts are evidence, but for a factor that all share. Others recur
// because rows were copied, unless they do so far more than is usual, or there are only
// a few spots.
func (d *draws) copies(in Input, spots []spot) []int {
	const (
		plenty    = 100    // for a cluster of one value; more would crowd out the others
		mostDraws = 20_000 // unless there are more spots
	)
	counts := make([]float64, len(spots))
	for s := range spots {
		counts[s] = spots[s].count
	}
	sorted := slices.Sorted(slices.Values(counts))
	unit, most := sorted[len(sorted)/2], float64(plenty)
	if !slices.Contains(d.rounded, false) {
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
	thinning := min(1, float64(max(mostDraws-len(spots), len(spots)/2))/extra)
	copies := make([]int, len(spots))
	for s := range copies {
		copies[s] = 1 + int(counts[s]*thinning)
	}
	return copies
}

// fewSpots reports whether so many spots, each of which typically holds so many
// points, are clusters by themselves rather than copied points of larger ones.
func fewSpots(spots int, typical float64) bool { return float64(spots) <= min(max(20, typical), 64) }

// add adds the draws of a spot, each moved at random within the rounding step or the
// resolution of each axis. The moves depend on the spot alone.
func (d *draws) add(in Input, s spot, copies int, steps []map[float64]float64) {
	group := int(groupOf(in, s.point))
	d.groups = append(d.groups, make([][]int, max(group+1-len(d.groups), 0))...)
	random := s.hash
	for range copies {
		d.groups[group] = append(d.groups[group], d.points.Len())
		for a, column := range in.Points {
			random = points.Mix(random)
			v := column[s.point]
			d.points[a] = append(d.points[a], v+max(steps[a][v], d.axis[a].Resolution)*(float64(random>>11)/(1<<53)-0.5))
		}
		if in.Weights != nil {
			d.weights = append(d.weights, s.weight/float64(copies))
		}
	}
}
