package dbscan

import (
	"context"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/density"
	"github.com/perfwarp/perfwarp/internal/points"
)

// AutoOptions adjust [Auto]. The zero value needs no tuning.
type AutoOptions struct {
	// MinPoints is the number of points, its own included, from which the density
	// at a point is taken. By default it grows from 5 at 100 points to 13 at 3,000.
	MinPoints int
	// Weights say how much each point matters, such as a burst's duration. Points
	// that lie apart and hold 0.1% of the weight are then a cluster, however few.
	Weights []float64
}

// An AutoResult is a clustering, and the parameters that were chosen for it.
type AutoResult struct {
	Result
	MinPoints int
	// Eps holds for each cluster the distance at which nine in ten of its points
	// are core points.
	Eps []float64
}

// Auto clusters the rows of rec with no tuning. Of the clusters that DBSCAN gives
// at any eps, it keeps those apart whose valley is too empty to be chance, so each
// has an eps of its own. A sparse point joins the cluster that it trails from,
// unless it lies far out, or in an even background. The method is described in
// docs/clustering.md.
//
// Repeated rows count as evidence, and rounded values look like gaps. Package
// fscm/pipeline takes care of both, and samples large inputs.
func Auto(ctx context.Context, rec arrow.Record, opts AutoOptions) (*AutoResult, error) {
	set, err := points.FromRecord(rec)
	switch {
	case err != nil:
		return nil, err
	case set.Len() == 0:
		return &AutoResult{MinPoints: opts.MinPoints}, nil
	}
	survey, err := density.NewSurvey(ctx, set, opts.Weights, opts.MinPoints)
	if err != nil {
		return nil, err
	}
	found, err := survey.Cluster(ctx, nil)
	if err != nil {
		return nil, err
	}
	core := make([]bool, set.Len())
	for i, label := range found.Labels {
		core[i] = label != Noise && found.Core[i] <= found.Eps[label]
	}
	return &AutoResult{Result{found.Labels, core, len(found.Eps)}, found.MinPoints, found.Eps}, nil
}
