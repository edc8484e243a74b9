package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/internal/points"
)

// clusterAtEps runs textbook DBSCAN on each space of r, and returns the labels
// in the last. Each point counts as some rows, or as one if rows is nil.
func (f *fit) clusterAtEps(ctx context.Context, r *Result, rows []float64) (labels []int32, err error) {
	var found *dbscan.Result
	var ids ranking
	if f.x, found, ids, err = f.trialAtEps(ctx, r.Normalized, rows, r.Weights); err != nil {
		return nil, err
	}
	if r.Warped != nil {
		if f.xPrime, found, ids, err = f.trialAtEps(ctx, r.Warped, rows, r.Weights); err != nil {
			return nil, err
		}
	}
	t := cmp.Or(f.xPrime, f.x)
	t.Chosen = true
	space := "X"
	if t == f.xPrime {
		space = "X'"
	}
	f.notef("The clusters are those of textbook DBSCAN in %s, at the given eps %g and min-points %d.", space, t.Eps, t.MinPoints)

	a := &atlas{Clusters: found.NumClusters, Warped: r.Warped != nil, Eps: t.Eps, Axes: indices(len(t.Points)), IDs: ids}
	var cores []int
	for i, core := range found.Core {
		if core {
			cores, a.labels = append(cores, i), append(a.labels, found.Labels[i])
		}
	}
	a.landmarks = points.Set(t.Points).Take(cores)
	f.model.atlas = a
	f.opts.Progress(clustered, stages)
	return slices.Clone(t.Labels), a.index(ctx)
}

func (f *fit) trialAtEps(ctx context.Context, p Points, rows, weights []float64) (*Trial, *dbscan.Result, ranking, error) {
	eps := f.opts.Eps
	t := &Trial{Points: p, Eps: eps, MinEps: eps, MaxEps: eps, MinPoints: cmp.Or(f.opts.MinPoints, usualMinPoints(f.total))}
	rec := points.Set(p).Record()
	defer rec.Release()
	found, err := dbscan.Cluster(ctx, rec, eps, t.MinPoints, dbscan.Options{Weights: rows})
	if err != nil {
		return nil, nil, nil, err
	}
	t.Labels = slices.Clone(found.Labels)
	ids, err := t.sumUp(ctx, found.NumClusters, indices(len(p)), rows, weights, f.opts.Seed)
	return t, found, ids, err
}

func usualMinPoints(rows int64) int {
	switch {
	case rows < 1000:
		return 6
	case rows < 4000:
		return 8
	}
	return 12
}

// indices returns the numbers below n.
func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
