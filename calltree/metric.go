package calltree

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A Rule says how several values of a metric become one.
type Rule uint8

// These are the rules. The zero value adds.
const (
	Sum  Rule = iota // The values add up, as times and counts do.
	Min              // The least value is kept, as for the smallest message.
	Max              // The greatest value is kept, as for a high-water mark.
	Mean             // The values are averaged by their weights, as ratios and fractions are.
	Same             // Values that differ have no combination, as with a problem size.
)

var ruleWords = []string{Sum: "sum", Min: "min", Max: "max", Mean: "mean", Same: "same"}

// String returns the name of the rule in lower case.
func (r Rule) String() string { return ruleWords[min(r, Same)] }

// MarshalText returns what String does.
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what String returns, so that a rule can be a flag.
func (r *Rule) UnmarshalText(text []byte) error {
	i := slices.Index(ruleWords, string(text))
	if i < 0 {
		return fmt.Errorf("want sum, mean, max or min, not %.40q", text)
	}
	*r = Rule(i)
	return nil
}

// A Metric is one measure of each node of a tree. The zero values of its fields
// describe an exclusive cost that adds up.
type Metric struct {
	Name string
	Unit string // such as "sec", "ns" or "bytes"; empty for a count or if unknown

	// Inclusive says that the value of a node covers its descendants too.
	Inclusive bool
	// Twin names the metric of the same profile that is the exclusive form of
	// this inclusive one, or the reverse. It is empty if there is none.
	Twin string
	// Integer says that the source stores whole numbers.
	Integer bool

	// OverRegions combines the values of one rank: those of several regions, and
	// those of several snapshots of one region.
	OverRegions Rule
	// OverRanks is the rule by which Values combine the ranks. A largest message has
	// Max for both rules. The time of the slowest rank has Sum and Max, so it has no
	// exact total over several regions unless ByRank is known.
	OverRanks Rule
	// NumRanks is the number of ranks that Values combine, or 0 if the source does not tell.
	NumRanks int
	// Quantity links the metrics of a profile that differ only in OverRanks, such as the
	// least, mean and greatest time of a rank. They all have the same text here. It may be empty.
	Quantity string
	// Formula is set by [Profile.Derive]. Such a metric is never combined, but
	// computed again from the combined values of its operands.
	Formula string

	// Values has one element for each node. NaN stands for an absent value.
	Values []float64
	// Weights is nil, or holds the weight of each value. If OverRegions is Mean, that
	// is the denominator of a ratio, and NaN if it is unknown. For a Sum that is a Mean
	// over ranks, it is the number of ranks that entered the node.
	Weights []float64
	// ByRank holds the parts of Values, if the source has them, by ascending
	// node and rank. It leaves out a rank that has no value at a node.
	ByRank []RankValue
}

// A RankValue is the value of a metric at one node on one rank.
type RankValue struct {
	Node, Rank int
	Value      float64
	Weight     float64 // as in [Metric.Weights], if OverRegions is Mean
}

// Array returns the values as an Arrow column that shares their memory, with
// null for absent. The caller releases it.
func (m *Metric) Array() *array.Float64 { return column.WrapFloat64s(m.Values) }

// Adds reports whether the values of several regions add up to that of them all.
func (m *Metric) Adds() bool { return m.OverRegions == Sum && m.commutes() }

// SumsRanks reports whether Values add up the costs of several ranks, although the source
// does not present m as a total. The cost of one rank is then what most readers expect.
func (m *Metric) SumsRanks() bool {
	return m.Adds() && m.OverRanks == Sum && m.NumRanks > 1 && (m.Quantity == "" || len(m.ByRank) > 0)
}

// commutes reports whether it makes no difference to combine the ranks before the
// regions, which is the only way for a profile that has no values by rank.
func (m *Metric) commutes() bool {
	return m.OverRegions == m.OverRanks || m.NumRanks == 1 || m.OverRegions == Same || m.OverRegions == Sum && m.OverRanks == Mean
}

// withValues returns a copy of m that has the given values, and no weights or values by rank.
func (m Metric) withValues(values []float64) Metric {
	m.Values, m.Weights, m.ByRank = values, nil, nil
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
