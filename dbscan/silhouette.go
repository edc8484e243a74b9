package dbscan

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/apache/arrow/go/v17/arrow"
	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// SilhouetteOptions adjust [Silhouette].
type SilhouetteOptions struct {
	// SampleSize is the number of points above which the score is estimated from a
	// sample, as its cost grows with the square. The default is 2,000.
	SampleSize int
	Seed       uint64
}

// A SilhouetteScore says how far apart clusters lie, relative to their own width.
type SilhouetteScore struct {
	Mean    float64 // from -1 to 1; NaN with fewer than two clusters
	Points  int     // how many points it was computed from
	Sampled bool    // whether those points were only a sample
}

// Silhouette returns the mean silhouette (Rousseeuw, 1987) of the rows of rec
// whose label is not below 0. A point that is alone in its cluster scores 0.
//
// A sample takes points from each cluster in proportion to its size, but at least two,
// so that small clusters still count as neighbours. If there are more clusters than
// SampleSize, that many are chosen at random to stand for them all.
func Silhouette(ctx context.Context, rec arrow.Record, labels []int32, opts SilhouetteOptions) (SilhouetteScore, error) {
	set, err := points.FromRecord(rec)
	if err != nil {
		return SilhouetteScore{}, err
	}
	if len(labels) != set.Len() {
		return SilhouetteScore{}, fmt.Errorf("%d labels do not fit %d points", len(labels), set.Len())
	}
	if opts.SampleSize <= 0 {
		opts.SampleSize = 2000
	}
	s := sampleClusters(set, labels, opts)
	score := SilhouetteScore{Mean: math.NaN(), Points: s.Len(), Sampled: s.Len() < s.clustered}
	if len(s.strata) < 2 {
		return score, nil
	}
	widths := make([]float64, s.Len())
	err = parallel.Ranges(ctx, s.Len(), 64, func(lo, hi int) error {
		squares := make([]float64, s.Len())
		for i := lo; i < hi; i++ {
			widths[i] = s.width(i, squares)
		}
		return nil
	})
	var sum, total float64
	for _, c := range s.strata {
		sum += floats.Sum(widths[c.lo:c.hi]) * float64(c.size) / float64(c.hi-c.lo)
		total += float64(c.size)
	}
	score.Mean = sum / total
	return score, err
}

// A clusterSample holds points cluster by cluster.
type clusterSample struct {
	points.Set
	strata    []stratum
	clustered int // the number of points that the sample was taken from
}

// A stratum is the range [lo, hi) of a sample that comes from one cluster. Size is the
// number of points in the whole cluster.
type stratum struct{ lo, hi, size int }

func sampleClusters(set points.Set, labels []int32, opts SilhouetteOptions) clusterSample {
	clusters, clustered := rowsByCluster(labels)
	random := rand.New(rand.NewPCG(opts.Seed, 0))
	clusters = pick(random, clusters, max(opts.SampleSize, 2))
	s, rows := clusterSample{clustered: clustered}, []int(nil)
	share := float64(opts.SampleSize) / float64(clustered)
	for _, all := range clusters {
		lo := len(rows)
		for _, row := range pick(random, all, max(2, int(math.Round(share*float64(len(all)))))) {
			rows = append(rows, int(row))
		}
		s.strata = append(s.strata, stratum{lo, len(rows), len(all)})
	}
	s.Set = set.Take(rows)
	return s
}

// rowsByCluster returns the rows of each cluster, and how many they are in all.
func rowsByCluster(labels []int32) (clusters [][]int32, clustered int) {
	at := map[int32]int{}
	for row, label := range labels {
		if label < 0 {
			continue
		}
		k, ok := at[label]
		if !ok {
			k, at[label], clusters = len(clusters), len(clusters), append(clusters, nil)
		}
		clusters[k] = append(clusters[k], int32(row))
		clustered++
	}
	return clusters, clustered
}

// pick moves up to k random values to the front, and returns them.
func pick[T any](random *rand.Rand, values []T, k int) []T {
	if k >= len(values) {
		return values
	}
	for i := range k {
		j := i + random.IntN(len(values)-i)
		values[i], values[j] = values[j], values[i]
	}
	return values[:k]
}

// width returns the silhouette of point i. It uses squares as scratch space.
func (s *clusterSample) width(i int, squares []float64) float64 {
	clear(squares)
	for _, values := range s.Set {
		x := values[i]
		for j, v := range values[:len(squares)] {
			squares[j] += (v - x) * (v - x)
		}
	}
	own, other := 0.0, math.Inf(1)
	for _, c := range s.strata {
		sum := 0.0
		for _, square := range squares[c.lo:c.hi] {
			sum += math.Sqrt(square)
		}
		switch {
		case i < c.lo || i >= c.hi:
			other = min(other, sum/float64(c.hi-c.lo))
		case c.size == 1:
			return 0
		default:
			own = sum / float64(c.hi-c.lo-1)
		}
	}
	if own == other {
		return 0
	}
	return (other - own) / max(own, other)
}
