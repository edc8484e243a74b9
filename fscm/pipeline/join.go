package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A Draft holds the clusters that density alone gives, for [Options.Join] to merge.
// Under [Run] it has all rows. Otherwise it has the rows of the sample, in no particular
// order.
type Draft struct {
	Clusters int
	// Labels has a cluster for each row. It is Noise for a row that is far from the whole sample.
	Labels []int32
	// Points are the rows' features, in their own units, and Kept the columns of [Options.Keep].
	Points, Kept Points
	// Groups has a column for each of [Options.Groups], in which equal numbers stand
	// for equal texts, and 0 for the empty one.
	Groups Points
	// Rows holds the number of input rows that each row stands for. It is nil if each
	// row stands only for itself.
	Rows []float64
	// Weights holds each row's own weight, or is nil if all weights are 1.
	Weights []float64
}

// draft returns the draft for the rows of the sample.
func (f *fit) draft(s *Sample) *Draft {
	entries := f.picked.entries
	d := &Draft{Clusters: f.model.NumClusters()}
	columns := points.New(len(entries), s.width())
	for i, e := range entries {
		columns.Put(i, e.values)
		d.Labels = append(d.Labels, f.chosen().Labels[e.point])
		d.Rows, d.Weights = append(d.Rows, float64(e.count)/e.odds), append(d.Weights, e.weight)
	}
	dim := len(s.Features)
	d.Points, d.Groups, d.Kept = Points(columns[:dim]), Points(columns[dim:s.located()]), Points(columns[s.located():])
	return d
}

// join calls [Options.Join] on a draft and applies its answer. It returns the new id of
// each cluster.
func (f *fit) join(ctx context.Context, d *Draft) (ranking, error) {
	ids, err := f.opts.Join(ctx, d)
	if err != nil {
		return nil, err
	}
	if len(ids) != d.Clusters || slices.Min(ids) < Noise || int(slices.Max(ids)) >= d.Clusters {
		return nil, fmt.Errorf("the option Join must give each of the %d clusters an id from 0 to %d, or Noise", d.Clusters, d.Clusters-1)
	}
	// Ids are made consecutive, in an order that does not depend on the caller's choice of them.
	dense := map[int32]int32{Noise: Noise}
	joined := make(ranking, len(ids))
	for label, id := range ids {
		if _, ok := dense[id]; !ok {
			dense[id] = int32(len(dense) - 1)
		}
		joined[label] = dense[id]
	}
	f.renumber(joined)
	f.notef("Density gave %d clusters, which other evidence joined into %d, counting any that are too small to list.", d.Clusters, len(dense)-1)
	return joined, nil
}
