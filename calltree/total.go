package calltree

import "math"

// Total returns the sum of a metric over a selection, with each part counted once.
// It is NaN if no selected node has a value.
//
//   - An exclusive metric is summed over the selected nodes.
//   - An inclusive one is summed over the outermost, and so covers all below them.
//   - What the selection takes away is not covered: by [Selection.Minus],
//     [Selection.Xor] or [Not], outside any axis or path. The total then comes from
//     the exclusive twin, or with none by subtraction. For a [Min] or [Max] that is
//     only an estimate.
func (p *Profile) Total(metric string, s Selection) (float64, error) {
	m, err := p.find(metric)
	if err != nil {
		return 0, err
	}
	kept, err := p.Select(s)
	if err != nil || !m.Inclusive {
		return m.Sum(kept), err
	}
	// These are made of s and its parts, so they cannot fail.
	below := Subtree(s.Intersect(Has(m.Name)))
	whole, _ := p.Select(below)
	covered, _ := p.Select(below.Minus(s.takenAway().Minus(s)))
	if twin := p.Metric(m.Twin); twin != nil && m.Twin != "" && covered.Len() < whole.Len() {
		return twin.Sum(covered), nil
	}
	return sumCovered(p.Tree, m.Values, covered), nil
}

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

// sumCovered adds an inclusive value where the tree enters a set, and subtracts
// one where it leaves. A node with no value is passed over.
func sumCovered(t *Tree, inclusive []float64, covered Set) float64 {
	sum := math.NaN()
	counted := make([]bool, t.Len())
	for node, v := range inclusive {
		parent := t.Parent(node)
		switch counted[node] = parent >= 0 && counted[parent]; {
		case math.IsNaN(v) || counted[node] == covered.Has(node):
		case counted[node]:
			sum, counted[node] = sum-v, false
		default:
			sum, counted[node] = plus(sum, v), true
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
