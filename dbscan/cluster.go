package dbscan

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// Noise is the label of a point that is in no cluster. Clusters count from 0.
const Noise int32 = -1

// A Border rule says which cluster a point joins if it is not a core point itself,
// but lies within eps of core points of several clusters.
type Border int

const (
	// FirstCluster picks the cluster with the lowest label. That is what the
	// textbook algorithm and scikit-learn do, as they reach that cluster first.
	FirstCluster Border = iota
	// NearestCore picks the cluster of the nearest core point, and the lowest
	// label among equally near ones.
	NearestCore
)

// Options adjust [Cluster]. The zero value is textbook DBSCAN.
type Options struct {
	// Weights, unless nil, make each point count as that many points towards minPoints.
	// They must be finite and not negative.
	Weights []float64
	Border  Border
	// Progress, unless nil, is called on the caller's goroutine after each stage.
	Progress func(done, total int64)
}

// A Result gives each point a cluster, in the order of the input's rows.
type Result struct {
	Labels      []int32 // from 0 up to NumClusters, or Noise
	Core        []bool  // whether it is a core point
	NumClusters int
}

// Record returns a row for each point, with one int32 column "cluster" that
// shares the memory of Labels. The caller releases it.
func (r *Result) Record() arrow.Record {
	var t column.Table
	t.Add("cluster", "", column.Wrap(arrow.PrimitiveTypes.Int32, r.Labels, nil))
	return t.Record(nil)
}

// Cluster runs exact DBSCAN (Ester, Kriegel, Sander and Xu, 1996) on the rows of rec,
// whose columns are the coordinates. A core point has at least minPoints points within
// eps, counting itself and points at exactly eps. Clusters are numbered in the order of
// their first core points.
func Cluster(ctx context.Context, rec arrow.Record, eps float64, minPoints int, opts Options) (*Result, error) {
	set, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	if err := checkReach(eps, opts.Border); err != nil {
		return nil, err
	}
	done := func(stage int64) {
		if opts.Progress != nil {
			opts.Progress(stage, 4)
		}
	}
	tree, err := spatial.Build(ctx, set, spatial.MaxLeaf)
	if err != nil {
		return nil, err
	}
	mass, err := tree.Mass(minPoints, opts.Weights)
	if err != nil {
		return nil, err
	}
	done(1)
	cores, err := findCores(ctx, tree, mass, eps*eps)
	if err != nil {
		return nil, err
	}
	done(2)
	labels, clusters, err := cores.link(ctx)
	if err != nil {
		return nil, err
	}
	labeler, err := newLabeler(ctx, cores, labels, opts.Border)
	if err != nil {
		return nil, err
	}
	done(3)
	result := &Result{Labels: make([]int32, set.Len()), Core: make([]bool, set.Len()), NumClusters: clusters}
	if err := labeler.finish(ctx, result); err != nil {
		return nil, err
	}
	done(4)
	return result, nil
}

func checkReach(eps float64, border Border) error {
	const least = 1 / spatial.MaxCoordinate // below it, squares underflow
	if eps != 0 && !(eps >= least) {
		return fmt.Errorf("eps is %v, but must be 0 or at least %g", eps, least)
	}
	if border != FirstCluster && border != NearestCore {
		return fmt.Errorf("%d is not a border rule", border)
	}
	return nil
}
