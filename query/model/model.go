package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Point is a size of run, with what was measured there.
type Point struct {
	At     []float64 // the value of each parameter, which must be positive
	Values []float64 // one for each repetition
}

// A Model is how one cost grows with some parameters.
type Model struct {
	names     []string
	low, high []float64 // the range of each parameter that was measured
	laws      []*law    // the likely ones; none if the cost is 0
	weights   []float64 // their probabilities
	shown     *law      // the law that is printed and that predicts
	parts     []*Model  // If there are any, the model is their sum, and has no laws.
}

// A Prediction is a value with its 95% interval. None of them is negative.
type Prediction struct{ Value, Low, High float64 }

// MinSizes is the least number of values of each parameter that a model needs.
const MinSizes = 3

// Fit returns the model of some measurements, given the names of their parameters. Points
// whose mean is not positive are left out, as communication is on one rank. If all are 0,
// so is the model.
func Fit(names []string, points []Point) (*Model, error) {
	if len(names) == 0 || len(names) > MaxParameters {
		return nil, fmt.Errorf("a model has 1 to %d parameters, not %d", MaxParameters, len(names))
	}
	for _, p := range points {
		if len(p.At) != len(names) || slices.ContainsFunc(p.At, func(x float64) bool { return !(x > 0) || math.IsInf(x, 0) }) {
			return nil, fmt.Errorf("the point %v is not a positive number for each of %q", p.At, names)
		}
	}
	m, s := &Model{names: names}, newSeries(points)
	if len(points) >= MinSizes && !slices.ContainsFunc(points, func(p Point) bool { return stat.Mean(p.Values, nil) != 0 }) {
		return m, nil
	}
	for k, name := range names {
		sizes, all := sizesOf(s.points, k), 0.0
		for _, p := range points {
			all = max(all, p.At[k])
		}
		switch {
		case len(sizes) < MinSizes:
			return nil, fmt.Errorf("it has a cost at %d values of %s, and a model needs %d", len(sizes), name, MinSizes)
		case sizes[len(sizes)-1] < all:
			return nil, fmt.Errorf("it has no cost at the largest %s", name)
		}
		m.low, m.high = append(m.low, sizes[0]), append(m.high, sizes[len(sizes)-1])
	}
	var laws []*law
	for _, weighting := range weightings {
		m.weighDownSmallRuns(s, weighting.times, weighting.prior)
		laws = append(laws, s.search(m.low)...)
	}
	slices.SortStableFunc(laws, likelierFirst)
	m.keepLikely(laws)
	if len(m.laws) == 0 {
		return nil, errors.New("its values are too large or too small to fit")
	}
	m.shown = m.central()
	return m, nil
}

// weightings are the ways to weigh the points. Small runs often follow another law than large
// ones, as they fit in a cache or a node, so their errors may be many times as large.
var weightings = []struct{ times, prior float64 }{{1, 1}, {20, 0.1}}

// weighDownSmallRuns lets the error grow from the largest run to the smallest by a factor.
func (m *Model) weighDownSmallRuns(s *series, times, prior float64) {
	s.weights, s.evidence = nil, math.Log(prior)
	for _, point := range s.points {
		distance := 0.0
		for k, x := range point {
			distance += math.Log(m.high[k]/x) / math.Log(m.high[k]/m.low[k]) / float64(len(point))
		}
		s.weights, s.evidence = append(s.weights, math.Pow(times, -distance)), s.evidence-distance*math.Log(times)
	}
}

func likelierFirst(a, b *law) int { return cmp.Compare(b.score, a.score) }

func sizesOf(points [][]float64, k int) (sizes []float64) {
	for _, point := range points {
		sizes = append(sizes, point[k])
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

func newSeries(points []Point) *series {
	const (
		// Before any measurement, an error of this size is believed with this much weight.
		believedError, belief = 1e-3, 0.5
		// Repetitions tell of noise but not of a wrong form, so their weight is bounded.
		mostFreedom = 3
	)
	s := &series{columns: map[term][]float64{}}
	var squares, freedom float64
	for _, p := range points {
		mean, variance := stat.MeanVariance(p.Values, nil)
		if !(mean > 0) || math.IsInf(mean, 0) {
			continue
		}
		s.points, s.means = append(s.points, p.At), append(s.means, mean)
		if n := float64(len(p.Values)); n > 1 {
			squares, freedom = squares+(n-1)*variance/n/(mean*mean), freedom+n-1
		}
	}
	s.squares, s.freedom = belief*believedError*believedError, belief
	if weight := min(freedom, mostFreedom); weight > 0 {
		s.squares, s.freedom = s.squares+weight*squares/freedom, s.freedom+weight
	}
	return s
}

// A law whose score is lower than the best by more than negligible is left out.
const negligible = 9

// search returns laws of many forms, best first. It starts at the constant, and again and
// again tries the neighbours of the best form whose neighbours it has not tried.
func (s *series) search(low []float64) []*law {
	var laws []*law
	tried, explored, best := map[form]bool{}, map[form]bool{}, math.Inf(-1)
	try := func(f form) {
		if tried[f] {
			return
		}
		tried[f] = true
		if l := s.fit(f, best-2*negligible); l != nil {
			laws, best = append(laws, l), max(best, l.score)
		}
	}
	next := form{constant: true}
	for range 12 * len(low) {
		explored[next] = true
		try(next)
		for _, f := range next.neighbours(low) {
			f.constant = true
			try(f)
			f.constant = f.terms[0] == term{}
			try(f)
		}
		slices.SortStableFunc(laws, likelierFirst)
		i := slices.IndexFunc(laws, func(l *law) bool { return !explored[form{l.form.terms, true}] })
		if i < 0 {
			break
		}
		next = form{laws[i].form.terms, true}
	}
	return laws
}

// neighbours returns the forms that differ in one factor, in one term or in all, or that
// have one more term. That has one factor, or differs in one from another term.
func (f form) neighbours(low []float64) (near []form) {
	most := max(2, len(low))
	free := slices.Index(f.terms[:most], term{})
	for k := range low {
		for i, factor := range factors {
			if factor.logs > 0 && low[k] < 1 {
				continue
			}
			all := f
			for slot, t := range f.terms[:most] {
				if t[k] != 0 {
					all.terms[slot][k] = uint8(i)
				}
				t[k] = uint8(i)
				near = append(near, f.with(slot, t))
				if free >= 0 {
					near = append(near, f.with(free, t))
				}
			}
			near = append(near, all.with(0, all.terms[0]))
		}
	}
	return near
}

func (m *Model) keepLikely(laws []*law) {
	const most = 200
	total := 0.0
	for _, l := range laws[:min(len(laws), most)] {
		if below := laws[0].score - l.score; below < negligible {
			m.laws, m.weights, total = append(m.laws, l), append(m.weights, math.Exp(-below)), total+math.Exp(-below)
		}
	}
	for i := range m.weights {
		m.weights[i] /= total
	}
}

// central returns the law whose errors are least if any of the others is true, at the
// largest size that was measured and beyond it. Of laws that are as good, it prefers the likelier.
func (m *Model) central() *law {
	const preference = 0.004
	logs := make([][]float64, len(m.laws))
	for k := range m.high {
		for _, times := range []float64{1, 2, 8} {
			point := slices.Clone(m.high)
			point[k] *= times
			for i, l := range m.laws {
				logs[i] = append(logs[i], math.Log(l.at(point)))
			}
		}
	}
	central, least := m.laws[0], math.Inf(1)
	for i, l := range m.laws {
		loss := -preference * math.Log(m.weights[i])
		for j, weight := range m.weights {
			for p := range logs[i] {
				loss += weight * math.Abs(logs[i][p]-logs[j][p]) / float64(len(logs[i]))
			}
		}
		if loss < least {
			central, least = l, loss
		}
	}
	return central
}

// String returns the law, as in "1.5 + 0.02 * p * log2(p)".
func (m *Model) String() string {
	if m.shown == nil {
		return formatSum(m.names, m.parts)
	}
	return formatLaw(m.names, m.shown.terms, m.shown.coefficients)
}

// Predict returns the value of the law at a point, with the interval in which a run there
// is expected. That cannot cover a change of regime of which the measurements show no sign.
func (m *Model) Predict(at ...float64) Prediction {
	if m.shown == nil {
		var sum Prediction
		for _, part := range m.parts {
			sum = sum.plus(part.Predict(at...))
		}
		return sum
	}
	doublings := 0.0
	for k, x := range at {
		doublings += max(0, math.Log2(x/m.high[k]), math.Log2(m.low[k]/x))
	}
	var parts mixture
	for i, l := range m.laws {
		if value := l.at(at); value > 0 {
			// A law that misses its own points may stray by as much again with each doubling.
			variance := l.uncertainty(at) + l.variance*(1+doublings*doublings)
			parts = append(parts, part{m.weights[i], distuv.StudentsT{Mu: math.Log(value), Sigma: math.Sqrt(variance), Nu: max(l.freedom, 4)}})
		}
	}
	value := max(m.shown.at(at), 0)
	if len(parts) == 0 {
		return Prediction{value, 0, math.Inf(1)}
	}
	return Prediction{value, min(value, math.Exp(parts.quantile(0.025))), max(value, math.Exp(parts.quantile(0.975)))}
}

// A mixture is the distribution of the logarithm of a prediction.
type mixture []part

type part struct {
	weight float64
	distuv.StudentsT
}

// quantile bisects the distribution function.
func (parts mixture) quantile(p float64) float64 {
	low, high, total := math.Inf(1), math.Inf(-1), 0.0
	for _, part := range parts {
		low, high, total = min(low, part.Mu-3*part.Sigma), max(high, part.Mu+3*part.Sigma), total+part.weight
	}
	for range 24 {
		middle, below := (low+high)/2, 0.0
		for _, part := range parts {
			below += part.weight * part.CDF(middle)
		}
		if below < p*total {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}
