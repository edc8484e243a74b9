package query

import (
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Summary describes some values, such as those of one node across profiles.
// What too few values leave undefined is NaN.
type Summary struct {
	Count                    int
	Mean, Variance, StdDev   float64 // with the divisor Count-1
	Min, Q1, Median, Q3, Max float64 // interpolated linearly between values, as pandas does
}

// Summarize returns the summary of the values that are not NaN.
func Summarize(values []float64) Summary {
	sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(sorted)
	s := Summary{Count: len(sorted), Mean: math.NaN(), Variance: math.NaN()}
	switch {
	case s.Count > 1 && sorted[0] == sorted[s.Count-1]:
		s.Mean, s.Variance = sorted[0], 0 // rounding must not invent a spread
	case s.Count > 1:
		s.Mean, s.Variance = stat.MeanVariance(sorted, nil)
	case s.Count == 1:
		s.Mean = sorted[0]
	}
	s.StdDev = math.Sqrt(s.Variance)
	s.Min, s.Q1, s.Median, s.Q3, s.Max = math.NaN(), math.NaN(), math.NaN(), math.NaN(), math.NaN()
	if s.Count == 0 {
		return s
	}
	// At this probability gonum's definition 4 of Hyndman and Fan (1996) is pandas' definition 7.
	n := float64(s.Count)
	at := func(p float64) float64 { return stat.Quantile((p*(n-1)+1)/n, stat.LinInterp, sorted, nil) }
	s.Min, s.Q1, s.Median, s.Q3, s.Max = sorted[0], at(0.25), at(0.5), at(0.75), sorted[s.Count-1]
	return s
}

// Statistics sum up one metric at each node, across the profiles that have it there.
type Statistics struct {
	Tree  *calltree.Tree // the union of the profiles' trees
	Unit  string
	Nodes []Summary // by node of Tree
}

// Statistics returns the statistics of a metric, which some profile must have.
func (e *Ensemble) Statistics(metric string) (*Statistics, error) {
	if err := e.checkNotEmpty(); err != nil {
		return nil, err
	}
	samples, err := sample(e.Profiles, metric)
	if err != nil {
		return nil, err
	}
	s := &Statistics{samples.tree, samples.unit, make([]Summary, samples.tree.Len())}
	for node := range s.Nodes {
		s.Nodes[node] = samples.summarize(node, 0, len(e.Profiles))
	}
	return s, nil
}

// Record returns the statistics as a table by node. The caller releases it.
//
//	node, parent, name                              as in [Ensemble.ByNode]
//	count                                           int32
//	mean, variance, std, min, q1, median, q3, max   float64
func (s *Statistics) Record() arrow.Record {
	var t column.Table
	n := s.Nodes
	addNodes(&t, s.Tree, 1)
	addInts(&t, "count", len(n), func(i int) int { return n[i].Count })
	addFloats(&t, "mean", s.Unit, len(n), func(i int) float64 { return n[i].Mean })
	addFloats(&t, "variance", "", len(n), func(i int) float64 { return n[i].Variance })
	addFloats(&t, "std", s.Unit, len(n), func(i int) float64 { return n[i].StdDev })
	addFloats(&t, "min", s.Unit, len(n), func(i int) float64 { return n[i].Min })
	addFloats(&t, "q1", s.Unit, len(n), func(i int) float64 { return n[i].Q1 })
	addFloats(&t, "median", s.Unit, len(n), func(i int) float64 { return n[i].Median })
	addFloats(&t, "q3", s.Unit, len(n), func(i int) float64 { return n[i].Q3 })
	addFloats(&t, "max", s.Unit, len(n), func(i int) float64 { return n[i].Max })
	return t.Record(nil)
}
