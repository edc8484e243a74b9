package calltree

import (
	"cmp"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A Statistic says how a metric sums up the ranks of a run.
type Statistic uint8

// The statistics. Only a Sum adds up exactly along the tree: the slowest rank
// in a region need not be the slowest in its parent.
const (
	Sum Statistic = iota // a total, a mean or the value of one process
	Min
	Max
)

// A Metric is one measure of each node of a tree.
type Metric struct {
	Name string
	Unit string // such as "sec", "ns" or "bytes"; empty for a count or if unknown

	// Inclusive says that the value of a node covers its descendants too.
	Inclusive bool
	// Twin names the metric of the same profile that is the exclusive form of
	// this inclusive one, or the reverse. It is empty if there is none.
	Twin      string
	Statistic Statistic
	// Integer says that the source stores whole numbers.
	Integer bool

	// Values has one element for each node. NaN stands for an absent value.
	Values []float64
	// ByRank holds the parts of Values, if the source has them, by ascending
	// node and rank. It leaves out a rank that has no value at a node.
	ByRank []RankValue
}

// A RankValue is the value of a metric at one node on one rank.
type RankValue struct {
	Node, Rank int
	Value      float64
}

// Array returns the values as an Arrow column that shares their memory, with
// null for absent. The caller releases it.
func (m *Metric) Array() *array.Float64 { return column.WrapFloat64s(m.Values) }

// with returns the description of m around other values.
func (m Metric) with(values []float64) Metric {
	m.Values, m.ByRank = values, nil
	return m
}

// absent returns n absent values.
func absent(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// plus adds two values, either of which may be absent.
func plus(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return a + b
}

// tidyRanks sorts values in place and adds up those of one node and rank.
func tidyRanks(values []RankValue) []RankValue {
	slices.SortStableFunc(values, func(a, b RankValue) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Rank, b.Rank))
	})
	tidy := values[:0]
	for _, v := range values {
		if last := len(tidy) - 1; last >= 0 && tidy[last].Node == v.Node && tidy[last].Rank == v.Rank {
			tidy[last].Value = plus(tidy[last].Value, v.Value)
		} else {
			tidy = append(tidy, v)
		}
	}
	return tidy
}
