package model

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// A total is the sum of the own costs of some regions, each of which has its own model.
type total struct {
	parts []*Model
	Prediction
	// below and above are the sums of the squared distances from each part's prediction
	// to the ends of its interval.
	below, above float64
	// missing is the cost, in the largest run, of the parts that have no model.
	missing float64
}

// totalOf returns the total that has one region's own cost as its only part.
func totalOf(own *Growth) total {
	switch {
	case len(own.Points) == 0:
		return total{}
	case own.Model == nil:
		return total{missing: math.Abs(own.last())}
	}
	below, above := own.Value-own.Low, own.High-own.Value
	return total{parts: []*Model{own.Model}, Prediction: own.Prediction, below: below * below, above: above * above}
}

func (t *total) add(other total) {
	t.parts, t.Prediction = append(t.parts, other.parts...), t.plus(other.Prediction)
	t.below, t.above, t.missing = t.below+other.below, t.above+other.above, t.missing+other.missing
}

// plus adds the ends of the intervals too, which holds even if the errors are not independent.
func (p Prediction) plus(q Prediction) Prediction {
	return Prediction{p.Value + q.Value, p.Low + q.Low, p.High + q.High}
}

// correct replaces the model of a whole by the sum of its parts if they contradict it, or if
// their interval is narrower.
//
// A law has few terms, so that of a whole misses a small part that grows fast. But the whole
// is the better guide where parts trade time with each other, as work and waiting do. The
// parts are then uncertain, and so leave its model alone.
func (t *total) correct(whole *Growth) {
	const negligibleShare = 0.01
	if len(t.parts) < 2 || whole.Model == nil || t.missing > negligibleShare*whole.last() {
		return
	}
	low, high := t.Value-math.Sqrt(t.below), t.Value+math.Sqrt(t.above)
	contradicted, narrower := whole.Value < low || whole.Value > high, t.High/t.Low < whole.High/whole.Low
	if !contradicted && !narrower {
		return
	}
	whole.Model = &Model{names: whole.Model.names, low: whole.Model.low, high: whole.Model.high, parts: slices.Clip(t.parts)}
	whole.Prediction = t.Prediction
}

// reconcile checks the model of the whole run against those of all regions. If the metric is
// inclusive, it also checks that of each region against those of its subtree. The regions
// are the nodes of the tree, and complete tells those whose subtree is modelled entirely.
func reconcile(tree *calltree.Tree, regions []Region, whole *Growth, complete func(node int) bool) {
	totals := make([]total, tree.Len()+1) // The total of a node is at node+1, and that of the run at 0.
	for node := tree.Len() - 1; node >= 0; node-- {
		subtree := &totals[node+1]
		subtree.add(totalOf(&regions[node].Own))
		if complete(node) {
			subtree.correct(&regions[node].Stored)
		}
		totals[tree.Parent(node)+1].add(*subtree)
	}
	totals[0].correct(whole)
}

// formatSum writes the sum of some models as one formula, in which like terms are added up.
func formatSum(names []string, parts []*Model) string {
	sums := map[term]float64{}
	var terms []term
	for _, part := range parts {
		if part.shown == nil {
			continue
		}
		for i, t := range part.shown.terms {
			terms, sums[t] = append(terms, t), sums[t]+part.shown.coefficients[i]
		}
	}
	slices.SortFunc(terms, func(a, b term) int { return slices.Compare(a[:], b[:]) })
	terms = slices.Compact(terms)
	coefficients := make([]float64, len(terms))
	for i, t := range terms {
		coefficients[i] = sums[t]
	}
	return formatLaw(names, terms, coefficients)
}
