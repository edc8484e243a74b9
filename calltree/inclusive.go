package calltree

import (
	"maps"
	"math"
	"slices"
)

// Inclusive returns the named metric in its inclusive form: itself, its twin,
// or else its sums over subtrees under the same name. A sum is absent only if
// all its parts are. The empty name stands for the first metric.
func (p *Profile) Inclusive(metric string) (Metric, error) { return p.inForm(metric, true) }

// Exclusive returns the named metric in its exclusive form: itself, its twin,
// or else its values less those of the children, under the same name. That is
// negative where children exceed their parent, as means over different ranks
// can. The empty name stands for the first metric.
func (p *Profile) Exclusive(metric string) (Metric, error) { return p.inForm(metric, false) }

func (p *Profile) inForm(metric string, inclusive bool) (Metric, error) {
	m, err := p.find(metric)
	if err != nil {
		return Metric{}, err
	}
	return p.form(*m, inclusive), nil
}

func (p *Profile) form(m Metric, inclusive bool) Metric {
	if m.Inclusive == inclusive {
		return m
	}
	if twin := p.Metric(m.Twin); m.Twin != "" && twin != nil && twin.Inclusive == inclusive {
		return *twin
	}
	return p.Tree.flip(m)
}

// flip computes the inclusive form of an exclusive metric, or the reverse.
func (t *Tree) flip(m Metric) Metric {
	convert := t.accumulate
	if m.Inclusive {
		convert = t.differentiate
	}
	flipped := m.with(convert(m.Values))
	flipped.Inclusive = !m.Inclusive
	flipped.ByRank = t.eachRank(m.ByRank, convert)
	return flipped
}

func (t *Tree) accumulate(exclusive []float64) []float64 {
	sums := slices.Clone(exclusive)
	for node, parent := range slices.Backward(t.parent) {
		if parent >= 0 {
			sums[parent] = plus(sums[parent], sums[node])
		}
	}
	return sums
}

// differentiate looks through an absent value to the values below it.
func (t *Tree) differentiate(inclusive []float64) []float64 {
	own := make([]float64, len(inclusive)) // at first, the sum just below
	for node, parent := range slices.Backward(t.parent) {
		covered := inclusive[node]
		if math.IsNaN(covered) {
			covered = own[node]
		}
		if parent >= 0 {
			own[parent] += covered
		}
		own[node] = inclusive[node] - own[node]
	}
	return own
}

// eachRank applies a conversion of a whole column to the values of each rank.
func (t *Tree) eachRank(values []RankValue, convert func([]float64) []float64) []RankValue {
	byRank := map[int][]RankValue{}
	for _, v := range values {
		byRank[v.Rank] = append(byRank[v.Rank], v)
	}
	var converted []RankValue
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		column := absent(t.Len())
		for _, v := range byRank[rank] {
			column[v.Node] = v.Value
		}
		for node, v := range convert(column) {
			if !math.IsNaN(v) {
				converted = append(converted, RankValue{node, rank, v})
			}
		}
	}
	return tidyRanks(converted)
}
