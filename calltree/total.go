package calltree

import (
	"fmt"
	"math"
)

// Total combines a metric over a selection by its rule, with each part counted once.
// It is NaN if no selected node has a value.
//
//   - An exclusive metric is combined over the selected nodes.
//   - An inclusive one is combined over the outermost, and so covers all below them.
//   - What the selection takes away is not covered: by [Selection.Minus],
//     [Selection.Xor] or [Not], outside any axis or path. The total then comes from
//     the exclusive twin, or with none by subtraction.
//
// A mean over the ranks that entered a region is as stored for one region. For several
// it is the mean over all ranks.
//
// The error matches [ErrCannotCombine] where no right answer exists. The least or
// greatest time of a rank has one over several regions only if the stored values bound
// it to within 0.5%.
func (p *Profile) Total(metric string, s Selection) (float64, error) {
	m, err := p.find(metric)
	if err != nil {
		return 0, err
	}
	if m.Formula != "" {
		return p.derivedTotal(m, s)
	}
	kept, err := p.Select(s)
	if err != nil {
		return math.NaN(), err
	}
	if !m.Inclusive {
		return p.total(m, kept, Set{})
	}
	t := p.Tree
	whole := t.descend(t.where(func(node int) bool { return kept.Has(node) && !m.cell(node).absent() }), t.all())
	away, _ := p.Select(s.takenAway().Minus(s)) // It is made of the parts of s, so it cannot fail.
	covered := whole.clone().apply(opMinus, away)
	if twin := p.twin(m); twin != nil && covered.Len() < whole.Len() {
		return p.total(twin, covered, Set{})
	}
	entered, left := t.borders(m.Values, covered)
	return p.total(m, entered, left)
}

// Covered selects the nodes whose own costs are in the [Profile.Total] of an inclusive
// metric over s. Those are the nodes of s and all below them, less what s takes away.
func (s Selection) Covered() Selection { return Subtree(s).Minus(s.takenAway().Minus(s)) }

// takenAway returns what the set operators at the top of s subtract.
func (s Selection) takenAway() Selection {
	switch s.op {
	case opNot:
		if inner := s.args[0]; inner.op == opNot {
			return inner.args[0].takenAway()
		}
		return s.args[0]
	case opMinus:
		return s.args[0].takenAway().Union(s.args[1])
	case opIntersect, opUnion:
		return s.args[0].takenAway().Union(s.args[1].takenAway())
	case opXor:
		return s.args[0].Intersect(s.args[1])
	}
	return None()
}

// borders returns the nodes at which a path from a root enters a set, and those at which it
// leaves the set. A node with no value is passed over.
func (t *Tree) borders(inclusive []float64, covered Set) (entered, left Set) {
	entered, left = t.none(), t.none()
	counted := make([]bool, t.Len())
	for node, v := range inclusive {
		parent := t.Parent(node)
		counted[node] = parent >= 0 && counted[parent]
		switch {
		case (cell{value: v}).absent() || counted[node] == covered.Has(node):
			continue
		case counted[node]:
			left.add(node)
		default:
			entered.add(node)
		}
		counted[node] = !counted[node]
	}
	return entered, left
}

// total combines the values of some nodes, and removes those of others.
func (p *Profile) total(m *Metric, added, removed Set) (float64, error) {
	fold := func(l combiner, cells []cell) []cell {
		all := absentCell
		for node := range added.Nodes() {
			all = l.combine(all, cells[node])
		}
		for node := range removed.Nodes() {
			all = l.remove(all, cells[node])
		}
		return []cell{all}
	}
	folded := *m
	if m.commutes() {
		folded.ByRank = nil // The values by rank would give the same.
	}
	switch total := folded.convert(fold).Values[0]; {
	case !isLost(total):
		return total, nil
	case m.OverRegions == Sum && (m.OverRanks == Min || m.OverRanks == Max) && removed.Len() == 0:
		return p.boundedTotal(m, added)
	}
	return math.NaN(), m.refuse("total over these regions")
}

// boundedTotal returns the least or greatest sum of any rank over some nodes, from only
// the extremes at each. The rank that is extreme at one node lies between the extremes
// at the others.
func (p *Profile) boundedTotal(m *Metric, nodes Set) (float64, error) {
	const tolerance = 5e-3
	refused := m.refuse("total over these regions")
	most, err := p.reduced(*m, Max)
	if err != nil {
		return math.NaN(), refused
	}
	least, err := p.reduced(*m, Min)
	if err != nil || m.NumRanks == 0 && least.NumRanks != 1 { // Some ranks may not have entered.
		least.Values = make([]float64, len(m.Values))
	}
	var low, high, widest float64
	for node := range nodes.Nodes() {
		lo, hi := plus(0, least.Values[node]), most.Values[node]
		if !most.cell(node).absent() {
			low, high, widest = low+lo, high+hi, max(widest, hi-lo)
		}
	}
	total := high
	if m.OverRanks == Max {
		low += widest
	} else {
		total, high = low, high-widest
	}
	switch {
	case math.IsNaN(high):
		return math.NaN(), refused
	case high-low > tolerance*high:
		return math.NaN(), fmt.Errorf("%w; it lies between %.4g and %.4g", refused, low, high)
	}
	return total, nil
}

// Sum adds the values at the given nodes as they are, whatever the rules of m. It is NaN
// if all are absent.
func (m *Metric) Sum(nodes Set) float64 {
	sum := math.NaN()
	for node := range nodes.Nodes() {
		sum = plus(sum, m.Values[node])
	}
	return sum
}
