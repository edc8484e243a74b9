package gate

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// costs holds one metric of some runs on the union of their trees.
type costs struct {
	tree   *calltree.Tree
	values [][]float64 // by run and node; NaN where a run lacks the node, or it is not selected
	// If the metric adds up, the values are own costs. Otherwise they are as stored, in this scope.
	adds  bool
	scope Scope
}

// align puts the selected costs of some profiles on the union of their trees.
func align(profiles []*calltree.Profile, metric string, s calltree.Selection) (*costs, error) {
	c := &costs{scope: Own, adds: !slices.ContainsFunc(profiles, func(p *calltree.Profile) bool {
		m := p.Metric(metric)
		return !m.Adds() || m.OverRanks == calltree.Min || m.OverRanks == calltree.Max
	})}
	narrow := make([]*calltree.Profile, len(profiles))
	for i, p := range profiles {
		m, wanted := *p.Metric(metric), s
		if c.adds && m.Inclusive {
			wanted = s.Covered()
		}
		if c.adds {
			m, _ = p.Cost(metric) // It adds up.
		}
		kept, err := p.Select(wanted)
		if err != nil {
			return nil, err
		}
		values := slices.Repeat([]float64{math.NaN()}, len(m.Values))
		for node := range kept.Nodes() {
			values[node] = m.Values[node]
		}
		if m.Inclusive {
			c.scope = WithCallees
		}
		narrow[i] = &calltree.Profile{Tree: p.Tree, Metrics: []calltree.Metric{{OverRegions: m.OverRegions, OverRanks: m.OverRegions, Values: values}}}
	}
	for _, p := range calltree.Union(narrow...) {
		c.tree, c.values = p.Tree, append(c.values, p.Metrics[0].Values)
	}
	return c, nil
}

// at returns the value of a node in each run.
func (c *costs) at(node int) []float64 {
	values := make([]float64, len(c.values))
	for run := range values {
		values[run] = c.values[run][node]
	}
	return values
}

func anyPresent(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}

// changes returns what can be compared, given the number of runs in the base.
func (c *costs) changes(split int) (changes []Change) {
	add := func(node int, scope Scope, values []float64) {
		change := Change{Scope: scope, IsNew: !anyPresent(values[:split]), IsGone: !anyPresent(values[split:]), node: node, end: c.tree.Len()}
		if node >= 0 {
			change.Path, change.end = c.tree.Path(node), c.tree.End(node)
		}
		for run, v := range values {
			if c.adds && math.IsNaN(v) {
				values[run] = 0
			}
		}
		change.Base, change.New = query.Summarize(values[:split]), query.Summarize(values[split:])
		change.Difference, change.Low, change.High = change.New.Mean-change.Base.Mean, math.NaN(), math.NaN()
		if !math.IsNaN(change.Difference) && (change.Base.Max != 0 || change.New.Max != 0) {
			changes = append(changes, change)
		}
	}
	// At node+1, below has the sum over the node's descendants in each run, and parts counts the
	// parts of that sum. A sum is dropped once it has been added to the parent's.
	below, parts := make([][]float64, c.tree.Len()+1), make([]int, c.tree.Len()+1)
	for node := c.tree.Len() - 1; node >= 0; node-- {
		own, parent := c.at(node), c.tree.Parent(node)
		whole := sum(below[node+1], own)
		if slices.ContainsFunc(own, func(v float64) bool { return math.Abs(v) > 0 }) {
			parts[node+1]++
		}
		below[parent+1], below[node+1] = sum(below[parent+1], whole), nil
		parts[parent+1] += min(parts[node+1], 1)
		if c.adds && parts[node+1] > 1 && (node > 0 || c.tree.End(node) < c.tree.Len()) {
			add(node, WithCallees, whole)
		}
		add(node, c.scope, own)
	}
	if c.adds && below[0] != nil {
		add(-1, WholeRun, below[0])
	}
	slices.Reverse(changes)
	return changes
}

// sum adds values to a total, which may be nil. A sum of none but absent values is absent.
func sum(total, values []float64) []float64 {
	if total == nil {
		return slices.Clone(values)
	}
	for run, v := range values {
		switch {
		case math.IsNaN(total[run]):
			total[run] = v
		case !math.IsNaN(v):
			total[run] += v
		}
	}
	return total
}

// related reports whether the regions that both sides have hold a fair part of the cost of one.
func (c *costs) related(split int) bool {
	const fair = 0.2
	var all, shared [2]float64
	for node := range c.tree.Len() {
		values := c.at(node)
		sides := [2][]float64{values[:split], values[split:]}
		for i, side := range sides {
			if !anyPresent(side) || c.tree.Name(node) == calltree.Outside && c.tree.Len() > 1 {
				continue
			}
			cost := math.Abs(query.Summarize(side).Mean)
			all[i] += cost
			if anyPresent(sides[1-i]) {
				shared[i] += cost
			}
		}
	}
	return shared[0] >= fair*all[0] || shared[1] >= fair*all[1]
}
