package caliper

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// sums adds up consecutive records of one rank, so that the builder is told of
// each cell once and not of each event in a trace.
type sums struct {
	rank    int // or none
	columns []sumColumn
}

type sumColumn struct {
	attribute string
	values    []float64      // by region; NaN where nothing was added
	touched   []calltree.Ref // where something was
}

func (s *sums) reset() { s.rank, s.columns = none, s.columns[:0] }

func (s *sums) declare(attribute string) {
	s.columns = slices.Grow(s.columns, 1)[:len(s.columns)+1]
	c := &s.columns[len(s.columns)-1]
	*c = sumColumn{attribute, c.values[:0], c.touched[:0]}
}

func (s *sums) add(region calltree.Ref, metric int, value float64) {
	c := &s.columns[metric]
	for int(region) >= len(c.values) {
		c.values = append(c.values, math.NaN())
	}
	if sum := &c.values[region]; !math.IsNaN(*sum) {
		*sum += value
	} else {
		*sum, c.touched = value, append(c.touched, region)
	}
}

func (s *sums) setRank(rank int, tree *calltree.Builder) {
	if rank != s.rank {
		s.flush(tree)
		s.rank = rank
	}
}

func (s *sums) flush(tree *calltree.Builder) {
	for metric := range s.columns {
		c := &s.columns[metric]
		for _, region := range c.touched {
			if s.rank == none {
				tree.Add(region, metric, c.values[region])
			} else {
				tree.AddRank(region, metric, s.rank, c.values[region])
			}
			c.values[region] = math.NaN()
		}
		c.touched = c.touched[:0]
	}
}
