package caliper

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/metricname"
)

// sums combines consecutive records of one rank, so that the builder is told of
// each cell once and not of each event in a trace.
type sums struct {
	rank    int // or none
	columns []sumColumn
	touched []sumCell // where something was added
}

type sumColumn struct {
	attribute string
	rule      calltree.Rule
	values    []float64 // by region; NaN where nothing was added

	// If direct is set, the metric needs more than a sum or an extreme, so each value goes
	// straight to the builder.
	direct  bool
	meaning metricname.Meaning
	filled  bool // A region that has no record has 0.
}

type sumCell struct {
	region calltree.Ref
	metric int32
}

func (s *sums) reset() { *s = sums{none, s.columns[:0], s.touched[:0]} }

// declare adds a column, in the memory of an earlier file's if there is any.
func (s *sums) declare(attribute string, m calltree.Metric, meaning metricname.Meaning) {
	s.columns = slices.Grow(s.columns, 1)[:len(s.columns)+1]
	c := &s.columns[len(s.columns)-1]
	*c = sumColumn{
		attribute: attribute, rule: m.OverRegions, values: c.values[:0], meaning: meaning, filled: m.OverRegions == calltree.Sum && !m.Inclusive,
		direct: m.OverRegions != m.OverRanks || m.OverRegions == calltree.Mean || m.OverRegions == calltree.Same,
	}
}

// fold combines two values by a rule that needs no weights. The loops over a trace use it in
// place of the builder.
func fold(rule calltree.Rule, a, b float64) float64 {
	switch rule {
	case calltree.Min:
		return min(a, b)
	case calltree.Max:
		return max(a, b)
	}
	return a + b
}

func (s *sums) add(region calltree.Ref, metric int, value float64) {
	c := &s.columns[metric]
	for int(region) >= len(c.values) {
		c.values = append(c.values, math.NaN())
	}
	if sum := &c.values[region]; !math.IsNaN(*sum) {
		*sum = fold(c.rule, *sum, value)
	} else {
		*sum, s.touched = value, append(s.touched, sumCell{region, int32(metric)})
	}
}

func (s *sums) setRank(rank int, tree *calltree.Builder) {
	if rank != s.rank {
		s.flush(tree)
		s.rank = rank
	}
}

func (s *sums) flush(tree *calltree.Builder) {
	for _, c := range s.touched {
		sum := &s.columns[c.metric].values[c.region]
		if s.rank == none {
			tree.Add(c.region, int(c.metric), *sum)
		} else {
			tree.AddRank(c.region, int(c.metric), s.rank, *sum)
		}
		*sum = math.NaN()
	}
	s.touched = s.touched[:0]
}
