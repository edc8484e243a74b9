// Package density cuts the tree of all DBSCAN clusterings at a level of each
// cluster's own. It is the method behind dbscan.Auto and fscm/pipeline, and
// docs/clustering.md gives the reasons for its rules.
//
// A [Survey] learns what belongs to the points as they were measured: whether
// they lie on a uniform background, and which of them their weights set apart.
// [Survey.Cluster] then works on those points, or on a warped copy of them:
//
//  1. It divides them into basins, one for each local peak of density.
//  2. It joins neighbouring basins, unless the valley between them is too
//     empty to be chance.
//  3. It takes out the background, and applies the weights.
package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// Noise is the label of a point that is in no cluster.
const Noise = -1

// maxMinPoints bounds the search for neighbours, whose cost grows with the square.
const maxMinPoints = 1000

// A Survey is a point set that is ready to be clustered. It does not change, so
// many goroutines may use it at once.
type Survey struct {
	plain      *graph
	background *background // nil if there is none
	islands    *islands    // nil without weights
}

// NewSurvey surveys a set of at least one point. A minPoints of 0 is automatic.
// Weights may be nil.
func NewSurvey(ctx context.Context, set points.Set, weights []float64, minPoints int) (*Survey, error) {
	if err := spatial.CheckWeights(weights, set.Len()); err != nil {
		return nil, err
	}
	if minPoints != 0 && (minPoints < 2 || minPoints > maxMinPoints) {
		return nil, fmt.Errorf("min-points is %d, but without an eps it must lie between 2 and %d", minPoints, maxMinPoints)
	}
	k := minPoints - 1
	if minPoints == 0 {
		// In two dimensions, the k that estimates a density best grows as the cube root
		// of n. Past 12 it only costs time, as the valley test looks wider by itself.
		k = min(int(math.Round(0.8*math.Cbrt(float64(set.Len())))), 12)
	}
	s := new(Survey)
	var err error
	if s.plain, err = newGraph(ctx, set, min(k, set.Len()-1)); err != nil {
		return nil, err
	}
	if s.background, err = findBackground(ctx, s.plain); err != nil {
		return nil, err
	}
	s.islands, err = findIslands(ctx, s.plain, weights)
	return s, err
}

// Background returns about how many of the points are uniform noise.
func (s *Survey) Background() float64 {
	if s.background == nil {
		return 0
	}
	return s.background.level
}

// A Clustering labels the points of a survey.
type Clustering struct {
	Labels []int32 // clusters are numbered by their first points
	// Eps holds for each cluster the distance at which nine in ten of its points
	// are core points, and Core for each point the distance at which it is one.
	Eps, Core []float64
	MinPoints int
}

// Cluster finds the clusters among the surveyed points if warped is nil, and
// otherwise among the same points as they lie in warped.
func (s *Survey) Cluster(ctx context.Context, warped points.Set) (*Clustering, error) {
	g := s.plain
	if warped != nil {
		var err error
		if g, err = newGraph(ctx, warped, g.k); err != nil {
			return nil, err
		}
	}
	edges, err := g.tree.SpanningTree(ctx, g.core)
	if err != nil {
		return nil, err
	}
	basins, passes := findBasins(g, edges)
	if err := joinOverShallowPasses(ctx, g, basins, passes); err != nil {
		return nil, err
	}
	c := &Clustering{Labels: basins.labels(), Core: g.core, MinPoints: g.k + 1}
	renumber(c.Labels)
	markOutliers(c.Labels, s.plain)
	s.background.mark(c.Labels)
	s.islands.apply(c.Labels)
	renumber(c.Labels)
	c.Eps = quantiles(c.Labels, g.core, 0.9)
	return c, nil
}

// markOutliers makes noise of the points that lie far out, by their own cluster's standard.
func markOutliers(labels []int32, g *graph) {
	far := 10.0
	if g.set.Dim() == 1 {
		far *= far // the same fall in density as in a plane
	}
	eps := quantiles(labels, g.core, 0.9)
	for i, label := range labels {
		if g.around(int32(i))[g.listed-1].Distance > far*eps[label] {
			labels[i] = Noise
		}
	}
}

// renumber numbers clusters from 0 by their first points.
func renumber(labels []int32) {
	ids := map[int32]int32{Noise: Noise}
	for i, label := range labels {
		id, ok := ids[label]
		if !ok {
			id = int32(len(ids) - 1)
			ids[label] = id
		}
		labels[i] = id
	}
}

// quantiles returns the q-quantile of the values in each cluster, or 0 for an empty one.
func quantiles(labels []int32, values []float64, q float64) []float64 {
	groups := make([][]float64, slices.Max(labels)+1)
	for i, label := range labels {
		if label != Noise {
			groups[label] = append(groups[label], values[i])
		}
	}
	result := make([]float64, len(groups))
	for label, group := range groups {
		if len(group) > 0 {
			result[label] = quantile(group, q)
		}
	}
	return result
}

// quantile sorts values, and returns the one that has the share q < 1 of them below it.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)))]
}
