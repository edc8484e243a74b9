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
	touched []sumCell // where something was added
}

type sumColumn struct {
	attribute string
	values    []float64 // by region; NaN where nothing was added
}

type sumCell struct {
	region calltree.Ref
	metric int32
}

func (s *sums) reset() { *s = sums{none, s.columns[:0], s.touched[:0]} }

// declare adds a column, in the memory of an earlier file's if there is any.
func (s *sums) declare(attribute string) {
	s.columns = slices.Grow(s.columns, 1)[:len(s.columns)+1]
	c := &s.columns[len(s.columns)-1]
	*c = sumColumn{attribute, c.values[:0]}
}

func (s *sums) add(region calltree.Ref, metric int, value float64) {
	c := &s.columns[metric]
	for int(region) >= len(c.values) {
		c.values = append(c.values, math.NaN())
	}
	if sum := &c.values[region]; !math.IsNaN(*sum) {
		*sum += value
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
