package calltree

import (
	"math"
	"slices"
)

// This file is the half of a Builder that gathers values.

// Metric declares a metric and returns its index, both for Add and in the finished profile.
// It ignores m.Values. The metric is absent at a node to which nothing is added.
func (b *Builder) Metric(m Metric) int { return b.declare(m, math.NaN()) }

// Counter is like Metric, but declares a sum that is 0 at a node to which nothing is added.
func (b *Builder) Counter(m Metric) int { return b.declare(m, 0) }

func (b *Builder) declare(m Metric, blank float64) int {
	i := len(b.metrics)
	var spare []float64 // left by Reset
	if i < cap(b.metrics) {
		spare = b.metrics[:i+1][i].Values[:0]
	}
	b.metrics, b.blanks = append(b.metrics, m.withValues(spare)), append(b.blanks, blank)
	return i
}

// NoRank is the rank of a value that belongs to none in particular.
const NoRank = -1

// Add combines a value with that of a metric at a node, by the metric's rule over
// regions. NaN adds nothing.
func (b *Builder) Add(node Ref, metric int, value float64) {
	m := b.reach(node, metric)
	if m.OverRegions == Sum && m.OverRanks == Sum && m.Weights == nil {
		m.Values[node] = plus(m.Values[node], value)
	} else {
		b.AddWeighted(node, metric, NoRank, value, math.NaN())
	}
}

// AddRank is like Add, but also records which rank the value belongs to.
func (b *Builder) AddRank(node Ref, metric, rank int, value float64) {
	b.AddWeighted(node, metric, rank, value, math.NaN())
}

// AddWeighted is like AddRank, but also takes the weight of the value; see [Metric.Weights].
// The weight is NaN if it is unknown, and the rank may be [NoRank].
func (b *Builder) AddWeighted(node Ref, metric, rank int, value, weight float64) {
	if node == Top || math.IsNaN(value) {
		return
	}
	m := b.reach(node, metric)
	if !math.IsNaN(weight) && m.Weights == nil {
		m.Weights = absent(len(m.Values))
	}
	l := m.combiner()
	if l.rule == Sum {
		l.ranks = 0 // The parts of one region are means over the same ranks.
	}
	c := l.combine(m.cell(int(node)), cell{value, weight})
	if l.rule == Sum {
		c.weight = weight
	}
	m.set(int(node), c)
	if rank == NoRank {
		return
	}
	if len(m.ByRank) == cap(m.ByRank) {
		// A trace adds to the same few cells without end.
		m.tidyRanks()
		m.ByRank = slices.Grow(m.ByRank, len(m.ByRank)+64)
	}
	m.ByRank = append(m.ByRank, combiner{rule: m.OverRegions}.rankValue(int(node), rank, cell{value, weight}))
}

// reach returns a metric with room for the value of a node.
func (b *Builder) reach(node Ref, metric int) *Metric {
	m := &b.metrics[metric]
	if int(node) >= cap(m.Values) {
		m.Values = slices.Grow(m.Values, cap(b.nodes)-len(m.Values))
	}
	for len(m.Values) <= int(node) {
		m.Values = append(m.Values, b.blanks[metric])
	}
	for m.Weights != nil && len(m.Weights) < len(m.Values) {
		m.Weights = append(m.Weights, math.NaN())
	}
	return m
}

// SetAttribute gives a node the text of an [Attribute].
func (b *Builder) SetAttribute(node Ref, name, text string) {
	if node != Top {
		b.attributes.set(name, int(node), text)
	}
}

// Profile returns what has been added so far, with no metadata. It counts the ranks of
// each metric where the values tell. The profile shares nothing that the builder
// changes, so building may go on.
func (b *Builder) Profile() *Profile {
	t := b.tree()
	n := t.Len()
	p := &Profile{Tree: t, Metrics: make([]Metric, len(b.metrics)), Attributes: b.attributes.list(n, b.number)}
	block := make([]float64, n*len(b.metrics))
	for i, m := range b.metrics {
		p.Metrics[i] = m.withValues(b.inOrder(block[i*n:(i+1)*n:(i+1)*n], m.Values, b.blanks[i]))
		if m.Weights != nil {
			p.Metrics[i].Weights = b.inOrder(make([]float64, n), m.Weights, math.NaN())
		}
		p.Metrics[i].ByRank = moveRanks(m.ByRank, b.number)
	}
	p.countRanks()
	for i := range p.Metrics {
		p.Metrics[i].updateFromRanks()
	}
	return p
}

// inOrder fills a column by node from values by Ref, which may end early.
func (b *Builder) inOrder(column, values []float64, blank float64) []float64 {
	for ref := 1; ref <= len(column); ref++ {
		v := blank
		if ref < len(values) {
			v = values[ref]
		}
		column[b.number[ref]] = v
	}
	return column
}
