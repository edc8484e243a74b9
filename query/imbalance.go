package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Spread is how the value of one node varies across the ranks of a run. In a sum, a
// rank that never entered the node counts as 0.
type Spread struct {
	Min, Mean, Max float64 // Min is NaN if the profile does not store it.
	Slowest        int     // the lowest rank that has Max, or -1 if the profile does not tell
	LoadBalance    float64 // Mean over Max, as in the POP model: 1 is perfect. NaN if all are 0
	Saving         float64 // Max less Mean: the most that balancing the node could save
}

// Imbalance is the spread of one metric at each node of a profile.
type Imbalance struct {
	Tree  *calltree.Tree
	Unit  string
	Ranks []int    // those that have values of their own
	Nodes []Spread // by node of Tree
}

// ImbalanceOf returns the imbalance by region of a profile that keeps values by rank, or
// that stores their mean and their maximum, as a spot profile does. For a run with a file
// for each rank, join them with [calltree.Merge] first.
//
// The metric is taken in the form that is stored, so an exclusive one gives the imbalance
// of each region's own code.
func ImbalanceOf(p *calltree.Profile, metric string) (*Imbalance, error) {
	m := p.Metric(metric)
	if m == nil {
		return nil, (&Ensemble{Profiles: []*calltree.Profile{p}}).Catalog().noMetric(metric)
	}
	over := func(rule calltree.Rule) ([]float64, error) {
		reduced, err := p.Reduce(metric, rule)
		if err != nil {
			return slices.Repeat([]float64{math.NaN()}, p.Tree.Len()), err
		}
		return reduced.Metric(metric).Values, nil
	}
	least, _ := over(calltree.Min)
	mean, noMean := over(calltree.Mean)
	most, noMax := over(calltree.Max)
	if noMean != nil || noMax != nil || len(m.ByRank) == 0 && m.Quantity == "" {
		return nil, fmt.Errorf("metric %q has no values by rank, and no mean and maximum over ranks", metric)
	}
	b := &Imbalance{p.Tree, m.Unit, p.Ranks(), make([]Spread, p.Tree.Len())}
	for node := range b.Nodes {
		b.Nodes[node] = Spread{least[node], mean[node], most[node], -1, mean[node] / most[node], most[node] - mean[node]}
		if most[node] == 0 && len(m.ByRank) > 0 {
			b.Nodes[node].Slowest = b.Ranks[0]
		}
	}
	for _, v := range m.ByRank {
		if s := &b.Nodes[v.Node]; s.Slowest < 0 && v.Value == s.Max {
			s.Slowest = v.Rank
		}
	}
	return b, nil
}

// Record returns the imbalance as a table by node. The caller releases it.
//
//	node, parent, name                     as in [Ensemble.ByNode]
//	min, mean, max, load_balance, saving   float64
//	slowest_rank                           int32
func (b *Imbalance) Record() arrow.Record {
	var t column.Table
	n := b.Nodes
	addNodes(&t, b.Tree, 1)
	addFloats(&t, "min", b.Unit, len(n), func(i int) float64 { return n[i].Min })
	addFloats(&t, "mean", b.Unit, len(n), func(i int) float64 { return n[i].Mean })
	addFloats(&t, "max", b.Unit, len(n), func(i int) float64 { return n[i].Max })
	addFloats(&t, "load_balance", "", len(n), func(i int) float64 { return n[i].LoadBalance })
	addFloats(&t, "saving", b.Unit, len(n), func(i int) float64 { return n[i].Saving })
	addInts(&t, "slowest_rank", len(n), func(i int) int { return n[i].Slowest })
	return t.Record(nil)
}

// ByRank returns a metric as a table with a row for each rank and a column for each
// region. The caller releases it.
//
//	rank  int32
//	PATH  float64  for each node, with slashes between its names; as [calltree.Profile.Rank] has it
func ByRank(p *calltree.Profile, metric string) (arrow.Record, error) {
	const maxCells = 1 << 28
	m, ranks := p.Metric(metric), p.Ranks()
	switch {
	case m == nil:
		return nil, (&Ensemble{Profiles: []*calltree.Profile{p}}).Catalog().noMetric(metric)
	case len(ranks) == 0 || p.Rank(ranks[0]).Metric(metric) == nil:
		return nil, fmt.Errorf("metric %q has no values by rank; if the profile stores their mean and maximum, it can still show the imbalance", metric)
	case len(ranks) > maxCells/p.Tree.Len():
		return nil, fmt.Errorf("%w: %d ranks by %d regions are too many for a table; select some regions", perfwarp.ErrLimit, len(ranks), p.Tree.Len())
	}
	rows := make([][]float64, len(ranks))
	for i, rank := range ranks {
		rows[i] = p.Rank(rank).Metric(metric).Values
	}
	var t column.Table
	addInts(&t, "rank", len(ranks), func(i int) int { return ranks[i] })
	for node := range p.Tree.Len() {
		addFloats(&t, p.Tree.Region(node), m.Unit, len(ranks), func(i int) float64 { return rows[i][node] })
	}
	return t.Record(nil), nil
}
