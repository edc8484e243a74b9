package pipeline

import (
	"cmp"
	"context"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/internal/points"
)

// clusterAtEps runs textbook DBSCAN in X and, if r has it, in X'. The model gets the
// clusters of the last of these. Point i counts as rows[i] rows, or as one if rows is
// nil.
func (f *fit) clusterAtEps(ctx context.Context, r *Result, rows []float64) (err error) {
	var found *dbscan.Result
	if f.x, found, err = f.trialAtEps(ctx, r.Normalized, rows); err != nil {
		return err
	}
	t, space := f.x, "X"
	if r.Warped != nil {
		if f.xPrime, found, err = f.trialAtEps(ctx, r.Warped, rows); err != nil {
			return err
		}
		t, space = f.xPrime, "X'"
	}
	t.Chosen = true
	f.notef("The clusters are those of textbook DBSCAN in %s, at the given eps %g and min-points %d.", space, t.Eps, t.MinPoints)

	l := &labeler{Clusters: found.NumClusters, Warped: r.Warped != nil, Eps: t.Eps, Axes: points.Indices(len(t.Points)), IDs: unchanged(found.NumClusters)}
	var cores []int
	for i, core := range found.Core {
		if core {
			cores, l.labels = append(cores, i), append(l.labels, found.Labels[i])
		}
	}
	l.landmarks = points.Set(t.Points).Take(cores)
	f.model.labeler = l
	f.opts.Progress(clustered, stages)
	return l.index(ctx)
}

func (f *fit) trialAtEps(ctx context.Context, p Points, rows []float64) (*Trial, *dbscan.Result, error) {
	eps := f.opts.Eps
	t := &Trial{Points: p, Eps: eps, MinEps: eps, MaxEps: eps, MinPoints: cmp.Or(f.opts.MinPoints, usualMinPoints(f.total))}
	rec := points.Set(p).Record()
	defer rec.Release()
	found, err := dbscan.Cluster(ctx, rec, eps, t.MinPoints, dbscan.Options{Weights: rows})
	if err != nil {
		return nil, nil, err
	}
	t.Labels = found.Labels
	return t, found, nil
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
