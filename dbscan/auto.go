package dbscan

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/density"
	"github.com/perfwarp/perfwarp/internal/points"
)

// AutoOptions adjust [Auto]. The zero value needs no tuning.
type AutoOptions struct {
	// MinPoints is the number of points, the point itself included, from which the
	// density at a point is estimated. By default it grows from 5 for 100 points to 13
	// for 3,000.
	MinPoints int
	// Weights say how much each point matters, as the duration of a burst does. Points
	// that lie apart from the others and hold 0.1% of the weight then form a cluster,
	// however few they are.
	Weights []float64
	// Warp, unless it is nil, maps the rows of a record into a warped space. If the
	// points lie in thin bands, which a warp moves apart, the clusters are found in that
	// space. The Warp method of an fscm.Map fits here.
	Warp func(context.Context, arrow.Record) (arrow.Record, error)
}

// An AutoResult is a clustering, and the parameters that were chosen for it.
type AutoResult struct {
	Result
	MinPoints int
	// Eps holds for each cluster the distance at which nine in ten of its points
	// are core points.
	Eps []float64
	// Warped tells whether the clusters are those of the warped space.
	Warped bool
}

// Auto clusters the rows of rec with no tuning. It looks at the clusters that DBSCAN
// gives at every eps, and keeps two of them apart if the gap or the valley of density
// between them is too empty to be chance. Each cluster so gets an eps of its own.
//
// A point in the sparse tail of a cluster joins that cluster, unless it lies far out or
// in an even background of noise. Copies of a row count once, the steps between rounded
// values do not count as gaps, and the columns need not be scaled alike. The method is
// described in docs/clustering.md.
//
// Clusters are numbered by their first rows. For more than some 20,000 rows, package
// fscm/pipeline is much faster, as it clusters a sample and labels the rest by that.
func Auto(ctx context.Context, rec arrow.Record, opts AutoOptions) (*AutoResult, error) {
	set, err := points.FromRecord(rec)
	switch {
	case err != nil:
		return nil, err
	case set.Len() == 0:
		return &AutoResult{MinPoints: opts.MinPoints}, nil
	}
	in := density.Input{Points: set, Axes: points.Axes(rec), Weights: opts.Weights, MinPoints: opts.MinPoints}
	if opts.Warp != nil {
		in.Warp = func(ctx context.Context, set points.Set) (points.Set, error) {
			plain := set.Record(points.Names(rec)...)
			defer plain.Release()
			warped, err := opts.Warp(ctx, plain)
			if err != nil {
				return nil, err
			}
			defer warped.Release()
			if warped.NumRows() != plain.NumRows() || warped.NumCols() != plain.NumCols() {
				return nil, errors.New("the warp must keep the number of rows and of columns")
			}
			set, err = points.FromRecord(warped)
			return set.Take(points.Indices(set.Len())), err // This copy outlives the record.
		}
	}
	outcome, err := density.Find(ctx, in)
	if err != nil {
		return nil, err
	}
	found := outcome.Best()
	r := &AutoResult{MinPoints: found.MinPoints, Warped: found == outcome.Warped}
	r.Labels, r.Core, r.NumClusters = make([]int32, set.Len()), make([]bool, set.Len()), len(found.Eps)
	ids := map[int32]int32{Noise: Noise}
	for i, label := range found.Labels {
		if _, ok := ids[label]; !ok {
			ids[label], r.Eps = int32(len(r.Eps)), append(r.Eps, found.Eps[label])
		}
		r.Labels[i], r.Core[i] = ids[label], label != Noise && found.Core[i] <= found.Eps[label]
	}
	return r, nil
}
