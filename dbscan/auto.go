package dbscan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
)

// AutoOptions adjust [Auto]. The zero value needs no tuning.
type AutoOptions struct {
	// MinPoints grows slowly with the number of points by default.
	MinPoints int
	// Weights say how much each point matters. Nil means the same for each.
	Weights []float64
}

// An AutoResult is a clustering with the parameters that were chosen for it.
type AutoResult struct {
	Result
	MinPoints int
	Eps       []float64 // by cluster
}

// Auto runs DBSCAN on points in about the unit box, at the eps that gives the
// most core points in the most clusters and that the next larger one confirms.
func Auto(ctx context.Context, rec arrow.Record, opts AutoOptions) (*AutoResult, error) {
	const heavy = 0.005 // the share of the weight that makes a core point
	n := float64(rec.NumRows())
	minPoints := cmp.Or(opts.MinPoints, min(12, int(4+math.Sqrt(n)/8)))
	shares, counts, total := make([]float64, int(n)), make([]float64, int(n)), 0.0
	for _, w := range opts.Weights {
		total += w
	}
	for i := range shares {
		if shares[i] = 1 / n; total > 0 {
			shares[i] = opts.Weights[i] / total
		}
		counts[i] = max(1, float64(minPoints)*(shares[i]-1/n)/heavy)
	}
	var best, below *AutoResult
	bestScore, belowScore := -1.0, -1.0
	for eps := 0x1p-11; eps < 1; eps *= math.Pow(2, 0.25) {
		found, err := Cluster(ctx, rec, eps, minPoints, Options{Weights: counts, Border: NearestCore})
		if err != nil {
			return nil, err
		}
		cores := make([]float64, found.Clusters)
		var rows, weight, score float64
		for i, label := range found.Labels {
			if label != Noise {
				rows, weight = rows+1/n, weight+shares[i]
			}
			if found.Core[i] {
				cores[label]++
			}
		}
		for _, c := range cores {
			score += rows * weight * math.Sqrt(max(0, c-4*float64(minPoints)))
		}
		if confirmed := min(score, belowScore); confirmed > bestScore || bestScore <= 0 {
			best, bestScore = below, confirmed
		}
		below, belowScore = &AutoResult{*found, minPoints, slices.Repeat([]float64{eps}, found.Clusters)}, score
	}
	return best, nil
}
