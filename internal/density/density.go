// Package density finds clusters with no tuning. It is the engine that dbscan.Auto
// and fscm/pipeline share, and docs/clustering.md gives the reasons for its rules.
//
// [Find] takes these steps:
//
//  1. It counts copies of a point once, and spreads rounded values over their steps.
//     What is left, the observations, can be treated as independent samples.
//  2. It cuts the points into islands, at gaps that are too wide to be chance.
//  3. It divides each island into basins, one for each local peak of density, and
//     joins neighbouring basins unless the valley between them is too empty to be chance.
//  4. It takes out far outliers, and an even background if there is one.
//  5. If a few points hold most of the weight, it lets plain distance decide among those.
//
// Each island is scaled to its own box. So nothing depends on the units of the
// coordinates, and what lies on one island changes no cluster on another.
package density

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

const (
	// Noise is the label of a point that is in no cluster.
	Noise = -1
	// Heavy is the share of the weight that makes an island a cluster, however few its points are.
	Heavy = 0.001
	// maxMinPoints bounds the search for neighbours, whose cost grows with the square.
	maxMinPoints = 1000
	// farthest bounds a scaled coordinate, so that its square stays finite.
	farthest = 1e100
)

// An Input holds at least one point, and what is known about the points. All fields but
// Points are optional.
type Input struct {
	Points points.Set
	// Counts tell how often each point occurred, and Weights how much it matters.
	Counts, Weights []float64
	// Groups numbers the group of each point, from 0. Each group is clustered
	// separately.
	Groups []int32
	// Axes tells which differences matter along each axis.
	Axes []points.Axis
	// Draft is for a caller that will join clusters by evidence of its own. No point is
	// then noise, and a tight cluster is never mistaken for copies of one point.
	Draft bool
	// MinPoints is the number of points, the point itself included, from which the
	// density at a point is estimated. If it is 0, the number grows with the size of
	// each island.
	MinPoints int
	// Warp returns where some points lie in a second space, which is clustered too.
	Warp func(context.Context, points.Set) (points.Set, error)
}

// An Outcome is what [Find] found.
type Outcome struct {
	// Plain and Warped are the clusterings of the two spaces. Warped is nil with no Warp.
	Plain, Warped *Clustering
	// Thinness is the ratio of length to width in the neighbourhood of a typical point.
	Thinness float64
	// Uneven tells whether a few points hold most of the weight, so that distance decides among those.
	Uneven bool
	// Background is about the share of the points that are spread evenly over their island.
	Background float64
	// Axes lists the axes that can separate clusters. Rounded tells, for every axis of
	// the input, whether its values are rounded.
	Axes    []int
	Rounded []bool
	Islands []Island
	// Reach holds, for each point, how far away a new point may lie and still take its
	// label. It is measured in the plain space, in units of the sides of the point's
	// island.
	Reach []float64
}

// An Island is a set of points that wide gaps separate from all others.
type Island struct {
	Points []int     // indices into the input
	Sides  []float64 // the sides of its bounding box, along each of the outcome's axes
}

// A Clustering labels the points of an input.
type Clustering struct {
	Labels []int32 // Clusters are numbered from 0, in an order that does not depend on that of the points.
	// Core is for each point the distance at which it is a core point, and Eps for
	// each cluster the distance at which nine in ten of its points are.
	Core, Eps []float64
	MinPoints int // the value used on the largest island
}

// Best returns the better of the two clusterings. A warp opens the gaps between thin
// bands, but it can also dent an even shape, so it is trusted only where there are bands, or
// where the points that matter are judged in the plain space anyway.
func (o *Outcome) Best() *Clustering {
	const banded = 2
	if o.Warped != nil && (o.Thinness >= banded || o.Uneven) && len(o.Axes) == len(o.Rounded) {
		return o.Warped
	}
	return o.Plain
}

// Find clusters the points. The result does not depend on their order.
func Find(ctx context.Context, in Input) (*Outcome, error) {
	if err := spatial.CheckWeights(in.Weights, in.Points.Len()); err != nil {
		return nil, err
	}
	if in.MinPoints != 0 && (in.MinPoints < 2 || in.MinPoints > maxMinPoints) {
		return nil, fmt.Errorf("min-points is %d, but without an eps it must lie between 2 and %d", in.MinPoints, maxMinPoints)
	}
	obs, err := newObservations(ctx, in)
	if err != nil {
		return nil, err
	}
	spaces := []points.Set{obs.points.Along(obs.axes)}
	if in.Warp != nil {
		warped, err := in.Warp(ctx, obs.points)
		if err != nil {
			return nil, err
		}
		spaces = append(spaces, warped.Along(obs.axes))
	}
	islands, uneven := obs.islands(), !in.Draft && obs.uneven()
	err = parallel.Each(ctx, len(islands), func(i int) error {
		return islands[i].cluster(ctx, obs, spaces, in.MinPoints, in.Draft || uneven, !in.Draft)
	})
	if err != nil {
		return nil, err
	}
	found := make([]*Clustering, len(spaces))
	for s := range spaces {
		found[s] = gather(islands, s, obs.points.Len())
	}
	for _, c := range found {
		c.MinPoints = max(c.MinPoints, min(in.MinPoints, obs.points.Len()))
	}
	if uneven {
		if err := obs.weigh(ctx, found); err != nil {
			return nil, err
		}
	}
	o := obs.outcome(islands, found)
	o.Uneven = uneven
	return o, nil
}

// outcome gathers what was found on each island, and maps it from the observations back
// to the points of the input.
func (obs *observations) outcome(islands []*island, found []*Clustering) *Outcome {
	o := &Outcome{Axes: obs.axes, Rounded: obs.rounded, Islands: make([]Island, len(islands))}
	n := obs.points.Len()
	islandOf, reach := make([]int, n), make([]float64, n)
	for k, land := range islands {
		o.Thinness += math.Log(land.thinness) * float64(len(land.members)) / float64(n)
		o.Islands[k].Sides = land.sides
		o.Background += land.background / float64(n)
		for i, member := range land.members {
			islandOf[member], reach[member] = k, land.reach[i]
		}
	}
	o.Thinness, o.Reach = math.Exp(o.Thinness), take(reach, obs.of)
	for point, observation := range obs.of {
		land := &o.Islands[islandOf[observation]]
		land.Points = append(land.Points, point)
	}
	o.Islands = slices.DeleteFunc(o.Islands, func(land Island) bool { return land.Points == nil })
	o.Plain = obs.ofInput(found[0])
	if len(found) > 1 {
		o.Warped = obs.ofInput(found[1])
	}
	return o
}

// gather combines the clusterings of all islands in one of the spaces. A label is the
// index of one of the n observations.
func gather(islands []*island, space, n int) *Clustering {
	c := &Clustering{Labels: make([]int32, n), Core: make([]float64, n)}
	for _, land := range islands {
		found := land.found[space]
		c.MinPoints = max(c.MinPoints, found.MinPoints)
		for i, member := range land.members {
			c.Labels[member], c.Core[member] = Noise, found.Core[i]
			if found.Labels[i] != Noise {
				c.Labels[member] = int32(land.members[found.Labels[i]])
			}
		}
	}
	return c
}

// ofInput turns a clustering of the observations into a clustering of the input. Each
// point takes the label of its first observation, and clusters that get no point are
// dropped.
func (obs *observations) ofInput(c *Clustering) *Clustering {
	firsts := slices.Compact(slices.Sorted(slices.Values(obs.of)))
	labels := take(c.Labels, firsts)
	renumber(labels)
	for k, observation := range firsts {
		c.Labels[observation] = labels[k]
	}
	c.Labels, c.Core = take(c.Labels, obs.of), take(c.Core, obs.of)
	c.Eps = quantiles(c.Labels, c.Core, 0.9)
	return c
}

// take returns the values at some indices.
func take[T any](values []T, indices []int) []T {
	taken := make([]T, len(indices))
	for k, i := range indices {
		taken[k] = values[i]
	}
	return taken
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
