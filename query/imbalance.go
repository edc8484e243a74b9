package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A Spread is how the value of one node varies across the ranks of a run. A rank
// that never entered the node counts as 0.
type Spread struct {
	Min, Mean, Max float64
	Slowest        int     // the lowest rank that has Max
	LoadBalance    float64 // Mean over Max, as in the POP model: 1 is perfect. NaN if all are 0
	Saving         float64 // Max less Mean: the most that balancing the node could save
}

// Imbalance is the spread of one metric at each node of a profile.
type Imbalance struct {
	Tree  *calltree.Tree
	Unit  string
	Ranks []int
	Nodes []Spread // by node of Tree
}

// ImbalanceOf returns the imbalance by region of a profile that keeps values by
// rank, such as a per-rank Caliper profile. For a run with a file for each rank,
// join them with [calltree.Merge] first.
//
// The metric is taken as it is stored, so an exclusive one gives the imbalance of
// each region's own code.
func ImbalanceOf(p *calltree.Profile, metric string) (*Imbalance, error) {
	m := p.Metric(metric)
	if m == nil {
		return nil, (&Ensemble{Profiles: []*calltree.Profile{p}}).Catalog().noMetric(metric)
	}
	if len(m.ByRank) == 0 {
		return nil, fmt.Errorf("metric %q has no values by rank", metric)
	}
	b := &Imbalance{p.Tree, m.Unit, p.Ranks(), make([]Spread, p.Tree.Len())}
	rest := m.ByRank
	for node := range b.Nodes {
		n := 0
		for n < len(rest) && rest[n].Node == node {
			n++
		}
		b.Nodes[node], rest = spread(rest[:n], b.Ranks), rest[n:]
	}
	return b, nil
}

// spread sums up the values of one node, which ascend by rank as ranks does.
func spread(values []calltree.RankValue, ranks []int) Spread {
	count := float64(max(len(values), len(ranks)))
	if len(values) < len(ranks) { // the first absent rank stands for them all
		i := 0
		for i < len(values) && values[i].Rank == ranks[i] {
			i++
		}
		values = slices.Insert(slices.Clip(values), i, calltree.RankValue{Rank: ranks[i]})
	}
	s := Spread{Min: math.Inf(1), Max: math.Inf(-1)}
	sum := 0.0
	for _, v := range values {
		if v.Value > s.Max {
			s.Max, s.Slowest = v.Value, v.Rank
		}
		s.Min, sum = min(s.Min, v.Value), sum+v.Value
	}
	s.Mean = sum / count
	s.LoadBalance, s.Saving = s.Mean/s.Max, s.Max-s.Mean
	return s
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
