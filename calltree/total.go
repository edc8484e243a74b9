package calltree

import "math"

// Total returns the sum of a metric over a selection, with each part counted once.
// It is NaN if no selected node has a value.
//
//   - An exclusive metric is summed over the selected nodes.
//   - An inclusive one is summed over the outermost, and so covers all below them.
//   - If the selection takes nodes away, with [Selection.Minus] or [Not] outside any
//     axis or path, their cost goes too. An inclusive metric then gives the sum of
//     its exclusive twin, or with none, the outermost nodes less what is taken away
//     just below selected ones. For a [Min] or [Max] that is only an estimate.
func (p *Profile) Total(metric string, s Selection) (float64, error) {
	m, err := p.find(metric)
	if err != nil {
		return 0, err
	}
	kept, err := p.Select(s)
	if err != nil || !m.Inclusive {
		return m.Sum(kept), err
	}
	var dropped Set
	if less, ok := s.takenAway(); ok {
		if twin := p.Metric(m.Twin); twin != nil && m.Twin != "" {
			return twin.Sum(kept), nil
		}
		dropped, _ = p.Select(less) // a part of s, which did not fail
	}
	return outermostLess(p.Tree, m.Values, kept, dropped), nil
}

// takenAway returns what the set operators at the top of s subtract, if anything.
func (s Selection) takenAway() (less Selection, ok bool) {
	switch s.op {
	case opNot:
		return s.args[0], true
	case opMinus:
		less, _ = s.args[0].takenAway()
		return less.Union(s.args[1]), true
	case opIntersect, opUnion:
		a, inA := s.args[0].takenAway()
		b, inB := s.args[1].takenAway()
		return a.Union(b), inA || inB
	}
	return None(), false
}

// outermostLess adds an inclusive value where the tree enters what is counted,
// and subtracts one where it leaves: at a dropped child of a kept node.
func outermostLess(t *Tree, inclusive []float64, kept, dropped Set) float64 {
	sum := math.NaN()
	counted := make([]bool, t.Len())
	for node, v := range inclusive {
		parent := t.Parent(node)
		counted[node] = parent >= 0 && counted[parent]
		switch {
		case math.IsNaN(v):
		case kept.Has(node):
			if !counted[node] {
				sum, counted[node] = plus(sum, v), true
			}
		case counted[node] && dropped.Has(node) && kept.Has(parent):
			sum, counted[node] = sum-v, false
		}
	}
	return sum
}

// Sum adds the values at the given nodes as they are. It is NaN if all are absent.
func (m *Metric) Sum(nodes Set) float64 {
	sum := math.NaN()
	for node := range nodes.Nodes() {
		sum = plus(sum, m.Values[node])
	}
	return sum
}
