package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A ranking holds the new id of each cluster, which may be Minor or Noise.
type ranking []int32

// mostClusters bounds the ids, each of which takes room even if it has no rows.
const mostClusters = 1 << 20

func validID(id int32, clusters int) bool {
	return id == Minor || id == Noise || 0 <= id && int(id) < clusters
}

// unchanged returns the ranking that keeps the id of every cluster.
func unchanged(clusters int) ranking {
	r := make(ranking, clusters)
	for label := range r {
		r[label] = int32(label)
	}
	return r
}

// clusters returns how many ids there are.
func (r ranking) clusters() int {
	if len(r) == 0 {
		return 0
	}
	return max(int(slices.Max(r))+1, 0)
}

func (r ranking) relabel(labels []int32) {
	for k, label := range labels {
		if label >= 0 {
			labels[k] = r[label]
		}
	}
}

// slot returns the index of a label in a list that starts with the negative labels.
func slot(label int32) int { return int(label - Minor) }

// totals sums the weights, which are 1 if nil, by the slot of each label.
func totals(labels []int32, weights []float64, clusters int) []float64 {
	sums := make([]float64, slot(0)+clusters)
	for k, label := range labels {
		sums[slot(label)] += rows{weights: weights}.weight(k)
	}
	return sums
}

// heaviestFirst numbers clusters by descending total weight, and keeps the order of
// equal ones. Clusters with less than minShare of all weight become Minor, except for
// the heaviest.
func heaviestFirst(totals []float64, minShare float64) ranking {
	weights, least := totals[slot(0):], minShare*floats.Sum(totals)
	order := points.Indices(len(weights))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	ids := make(ranking, len(order))
	for id, old := range order {
		ids[old] = int32(id)
		if weights[old] < least && id > 0 {
			ids[old] = Minor
		}
	}
	return ids
}

// renumber gives the model's clusters new ids.
func (f *fit) renumber(ids ranking) {
	ids.relabel(f.model.labeler.IDs)
	ids.relabel(f.chosen().Labels)
	f.model.labeler.Clusters = ids.clusters()
}

// rank orders the model's clusters by the weights of some rows, and changes their labels to match.
func (f *fit) rank(labels []int32, weights []float64) {
	ids := heaviestFirst(totals(labels, weights, f.model.NumClusters()), f.opts.MinShare)
	ids.relabel(labels)
	f.renumber(ids)
}

// Renumber returns a copy of the result and of its model in which cluster i has the id
// ids[i]. Each id must be Minor, Noise, or from 0 to clusters-1. Several clusters may
// share an id, and an id may be left with no rows.
func (r *Result) Renumber(ids []int32, clusters int) (*Result, error) {
	bad := func(id int32) bool { return !validID(id, clusters) }
	if r.Model.labeler == nil || len(ids) != len(r.Clusters) || slices.ContainsFunc(ids, bad) || clusters > mostClusters {
		return nil, fmt.Errorf("each of the %d clusters needs an id from 0 to %d, Minor or Noise", len(r.Clusters), clusters-1)
	}
	next, model, labeler := *r, *r.Model, *r.Model.labeler
	next.Model, model.labeler, labeler.Clusters = &model, &labeler, clusters
	labeler.IDs = slices.Clone(labeler.IDs)
	ranking(ids).relabel(labeler.IDs)

	labels := r.pointLabels()
	ranking(ids).relabel(labels)
	next.setLabels(len(r.Labels), rows{index: r.Rows, values: points.Set(r.Original), weights: r.Weights}, labels)
	for _, t := range []**Trial{&next.X, &next.XPrime} {
		if *t != nil && (*t).final {
			*t = (*t).renumbered(ids, clusters)
		}
	}
	return &next, nil
}
