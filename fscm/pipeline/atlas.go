package pipeline

import (
	"context"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// An atlas tells where the clusters lie, by labelled points: its landmarks.
//
// With an Eps, they are DBSCAN's core points, and any other point is labelled as
// a border point would be. Otherwise a point takes the label of the nearest
// landmark, which may be noise, if it lies within that landmark's reach.
type atlas struct {
	Clusters int
	Warped   bool // whether the landmarks lie in X' and not in X
	Eps      float64
	// Axes are the coordinates that count in a distance, ascending.
	Axes []int
	// IDs turns the label of a landmark into a cluster's id. Labels keep the order
	// in which DBSCAN found the clusters, on which its rule for border points depends.
	IDs ranking

	landmarks points.Set
	labels    []int32
	reach     []float64 // nil with an Eps

	tree   *spatial.Tree
	border *dbscan.Labeler
}

// along returns the given coordinates of set, without a copy.
func along(set points.Set, axes []int) points.Set {
	kept := make(points.Set, len(axes))
	for k, a := range axes {
		kept[k] = set[a]
	}
	return kept
}

// index prepares the search. It must precede label.
func (a *atlas) index(ctx context.Context) (err error) {
	set := along(a.landmarks, a.Axes)
	if a.Eps == 0 {
		a.tree, err = spatial.New(ctx, set)
		return err
	}
	rec := set.Record()
	defer rec.Release()
	a.border, err = dbscan.NewLabeler(ctx, rec, a.labels, a.Eps, dbscan.FirstCluster)
	return err
}

func (a *atlas) label(ctx context.Context, set points.Set) (labels []int32, err error) {
	set = along(set, a.Axes)
	if a.Eps == 0 {
		labels, err = a.nearest(ctx, set)
	} else {
		rec := set.Record()
		defer rec.Release()
		labels, err = a.border.Label(ctx, rec)
	}
	if err != nil {
		return nil, err
	}
	a.IDs.relabel(labels)
	return labels, nil
}

func (a *atlas) nearest(ctx context.Context, set points.Set) ([]int32, error) {
	labels := make([]int32, set.Len())
	return labels, parallel.Ranges(ctx, set.Len(), 1<<13, func(lo, hi int) error {
		p, found := make([]float64, set.Dim()), make([]spatial.Neighbour, 0, 2)
		for i := lo; i < hi; i++ {
			labels[i] = Noise
			found = a.tree.Nearest(set.At(i, p), 1, found)
			if len(found) > 0 && found[0].Distance <= a.reach[found[0].Index] {
				labels[i] = a.labels[found[0].Index]
			}
		}
		return nil
	})
}
