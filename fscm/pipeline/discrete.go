package pipeline

import (
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A grain says how a feature's values are spaced.
type grain struct {
	constant bool
	// steps holds the distance to the next value, for those that look rounded.
	steps   map[float64]float64
	rounded bool // whether most do
	// identifier is set if the values name things, such as tasks, and measure nothing.
	identifier bool
}

// fewestLevels is the shortest run of evenly spaced values that is taken for steps and not for clusters.
const fewestLevels = 4

var identifierName = regexp.MustCompile(`(?i)^([dx]_)?((mpi)?[._]?rank|(task|thread)_?(id)?)$`)

// grainOf looks at the distinct values of a feature, which were each drawn counts times.
func grainOf(name string, values, counts []float64) grain {
	const rowsPerName = 8
	drawn := make(map[float64]float64)
	for i, v := range values {
		drawn[v] += counts[i]
	}
	g := grain{constant: len(drawn) == 1, identifier: identifierName.MatchString(name)}
	if len(drawn) < fewestLevels || float64(len(drawn)) > 0.9*floats.Sum(counts) { // too few ties to matter
		return g
	}
	levels := slices.Sorted(maps.Keys(drawn))
	gaps := floats.SubTo(make([]float64, len(levels)-1), levels[1:], levels[:len(levels)-1])
	g.steps = evenSteps(levels, gaps)
	g.rounded = 2*len(g.steps) > len(levels)

	// Consecutive integers that are all about as frequent number things.
	frequencies := slices.Sorted(maps.Values(drawn))
	rarest, commonest := frequencies[0], frequencies[len(frequencies)-1]
	numbered := (levels[0] == 0 || levels[0] == 1) && floats.Min(gaps) == 1 && floats.Max(gaps) == 1
	g.identifier = g.identifier || numbered && rarest >= rowsPerName && commonest <= 2*rarest
	return g
}

// evenSteps returns the step of each level that lies in an evenly spaced run. It
// looks at each run by itself, as rounding may be relative, or precede a logarithm.
func evenSteps(levels, gaps []float64) map[float64]float64 {
	steps := map[float64]float64{}
	for first := range len(levels) - fewestLevels + 1 {
		run := gaps[first:][:fewestLevels-1]
		if step := run[len(run)/2]; floats.Max(run) < 1.1*floats.Min(run) && step < math.MaxFloat64/8 {
			for _, level := range levels[first:][:fewestLevels] {
				steps[level] = step
			}
		}
	}
	return steps
}

// A cloud is a draw in which density can be measured: its points are about
// independent, and lie between the steps of a rounded feature too.
type cloud struct {
	values        points.Set
	rows, weights []float64 // that each point stands for
}

// spread returns a cloud of about size points or fewer.
func (d draw) spread(grains []grain, size int) cloud {
	c := cloud{values: make(points.Set, len(grains))}
	random := rand.New(rand.NewPCG(1, 1))
	worth, total := d.worth(grains), floats.Sum(d.weights)
	thinning := min(1, float64(size)/floats.Sum(worth))
	for i := range worth {
		// A heavy point outlasts the thinning.
		expected := max(worth[i]*thinning, min(1, share(d.weights[i], total)*float64(size)))
		copies := math.Floor(expected + random.Float64())
		parts := max(1, copies) * min(1, expected)
		for range int(copies) {
			for a, g := range grains {
				v := d.values[a][i]
				c.values[a] = append(c.values[a], v+g.steps[v]*(random.Float64()-0.5))
			}
			c.rows, c.weights = append(c.rows, d.rows[i]/parts), append(c.weights, d.weights[i]/parts)
		}
	}
	return c
}

// worth returns as how many independent points each point of the draw counts, at
// least 1. Rounded measurements meet by chance, so their counts are evidence, but
// for a factor that all share. Others recur because rows were copied, unless they
// do so far more than is usual, or there are only a few values.
func (d draw) worth(grains []grain) []float64 {
	const (
		fewValues = 20
		plenty    = 100 // for a cluster of one value; more would crowd out the others
	)
	counts := slices.Sorted(slices.Values(d.counts))
	unit, most := counts[len(counts)/2], float64(plenty)
	if !slices.ContainsFunc(grains, func(g grain) bool { return !g.rounded && !g.constant }) {
		unit, most = counts[0], math.Inf(1)
	}
	if len(counts) <= fewValues {
		unit = 1
	}
	worth := make([]float64, len(counts))
	for i, count := range d.counts {
		worth[i] = min(max(1, math.Floor(count/unit)), most)
	}
	return worth
}
