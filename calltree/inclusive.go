package calltree

import (
	"slices"
)

// Inclusive returns the named metric in its inclusive form: itself, its twin,
// or else its values combined over subtrees, under the same name. Those are absent
// only if all their parts are. The empty name stands for the first metric. The error
// matches [ErrCannotCombine] if the metric has no such form.
func (p *Profile) Inclusive(metric string) (Metric, error) { return p.inForm(metric, true) }

// Exclusive returns the named metric in its exclusive form: itself, its twin,
// or else its values less those of the children, under the same name. The empty name
// stands for the first metric. The error matches [ErrCannotCombine] if the metric has
// no such form, as a maximum has not. For values that add up, see [Profile.Cost].
func (p *Profile) Exclusive(metric string) (Metric, error) { return p.inForm(metric, false) }

func (p *Profile) inForm(metric string, inclusive bool) (Metric, error) {
	m, err := p.find(metric)
	if err != nil {
		return Metric{}, err
	}
	return p.form(*m, inclusive)
}

func (p *Profile) form(m Metric, inclusive bool) (Metric, error) {
	if m.Formula != "" {
		m.Inclusive = inclusive
		return p.compute(m, func(operand *Metric) (Metric, error) { return p.form(*operand, inclusive) })
	}
	if m.Inclusive == inclusive {
		return m, nil
	}
	if twin := p.twin(&m); twin != nil {
		return *twin, nil
	}
	switch known := m.commutes() || len(m.ByRank) > 0; {
	case inclusive && (!known || m.OverRegions == Same):
		return Metric{}, m.refuse("inclusive form")
	case !inclusive && (!known || m.OverRegions != Sum && m.OverRegions != Mean):
		return Metric{}, m.refuse("exclusive form")
	}
	return p.Tree.otherForm(m), nil
}

// twin returns the other form of m as it is stored, or nil.
func (p *Profile) twin(m *Metric) *Metric {
	if twin := p.Metric(m.Twin); m.Twin != "" && twin != nil && twin.Inclusive != m.Inclusive {
		return twin
	}
	return nil
}

// otherForm computes the inclusive form of an exclusive metric, or the reverse.
func (t *Tree) otherForm(m Metric) Metric {
	f := t.accumulate
	if m.Inclusive {
		f = t.differentiate
	}
	m.Inclusive, m.Quantity = !m.Inclusive, ""
	return m.convert(f)
}

// accumulate combines the value of each node with those of all its descendants.
func (t *Tree) accumulate(l combiner, cells []cell) []cell {
	for node, parent := range slices.Backward(t.parent) {
		if parent >= 0 {
			cells[parent] = l.combine(cells[parent], cells[node])
		}
	}
	return cells
}

// differentiate subtracts the children's values from that of each node. Where a child has no
// value, it subtracts those below that child.
func (t *Tree) differentiate(l combiner, cells []cell) []cell {
	below := absentCells(len(cells))
	for node, parent := range slices.Backward(t.parent) {
		covered := cells[node]
		if covered.absent() {
			covered = below[node]
		}
		if parent >= 0 {
			below[parent] = l.combine(below[parent], covered)
		}
		cells[node] = l.remove(cells[node], below[node])
	}
	return cells
}
