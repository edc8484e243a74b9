package density

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// An island is a set of observations that wide gaps separate from all others.
type island struct {
	members []int // ascending
	// stray is set if they are too few and too light to be a cluster.
	stray bool

	found      []*Clustering // by space, with a value for each member
	sides      []float64     // the sides of its bounding box in the plain space
	reach      []float64
	thinness   float64
	background float64 // in points
}

// neighbours returns the number of neighbours k from which the density of n points is
// estimated. In two dimensions, the best k grows as the cube root of n. More than 12
// only costs time, as the valley test widens its view by itself.
func neighbours(n int) int {
	return min(int(math.Round(0.8*math.Cbrt(float64(n)))), 12)
}

// cluster finds the clusters of the island in each space. Noise is a property of the
// points as they were measured, so the first space decides it for all spaces. The
// argument rough is passed to [graph.peaks]. If noise is false, every point is put in a
// cluster.
func (land *island) cluster(ctx context.Context, obs *observations, spaces []points.Set, minPoints int, rough, noise bool) error {
	// A small island is as likely to be one cluster as a part of a large one is.
	k := max(neighbours(len(land.members)), min(neighbours(obs.points.Len()), len(land.members)/5))
	if minPoints > 0 {
		k = minPoints - 1
	}
	k = min(k, len(land.members)-1)
	land.sides = sides(spaces[0].Take(land.members))
	// An axis is ignored if the island spans little more than the resolution along it.
	axes := slices.DeleteFunc(points.Indices(len(obs.axes)), func(a int) bool { return land.sides[a] <= 2*obs.axis[obs.axes[a]].Resolution })

	graphs := make([]*graph, len(spaces))
	land.found = make([]*Clustering, len(spaces))
	err := parallel.Each(ctx, len(spaces), func(s int) (err error) {
		set := spaces[s].Along(axes).Take(land.members)
		if len(axes) == 0 {
			set = points.New(len(land.members), 1)
		}
		unit := set.Unit()
		for n, a := range axes {
			floats.Scale(obs.emphasis(a), unit[n])
		}
		if graphs[s], err = newGraph(ctx, unit, k); err != nil {
			return err
		}
		c := &Clustering{Core: slices.Clone(graphs[s].core), MinPoints: k + 1}
		floats.Scale(slices.Max(sides(set)), c.Core)
		land.found[s] = c
		c.Labels, err = graphs[s].peaks(ctx, rough)
		return err
	})
	if err != nil {
		return err
	}
	plain := graphs[0]
	land.thinness = plain.thinness()
	for _, a := range axes {
		land.sides[a] /= obs.emphasis(a)
	}
	for _, core := range plain.core {
		land.reach = append(land.reach, 2*core)
	}
	if !noise {
		return nil
	}
	// A background would have filled every gap except those before a few extreme points,
	// so only an island with nearly all points can have one.
	var background *background
	if 10*len(land.members) >= 9*obs.points.Len() {
		background, err = findBackground(ctx, plain)
	}
	if background != nil {
		land.background = min(background.level, float64(len(land.members)))
	}
	for _, c := range land.found {
		markOutliers(c.Labels, plain)
		background.mark(c.Labels)
		if land.stray {
			c.Labels = slices.Repeat([]int32{Noise}, len(c.Labels))
		}
	}
	return err
}

func sides(set points.Set) []float64 {
	lo, hi := set.Bounds()
	return floats.SubTo(hi, hi, lo)
}

// markOutliers labels as noise the points that lie far out, compared with the eps of
// their own cluster.
func markOutliers(labels []int32, g *graph) {
	far := 10.0
	if g.set.Dim() == 1 {
		far *= far // This is the same fall in density as in a plane.
	}
	eps := quantiles(labels, g.core, 0.9)
	for i, label := range labels {
		if g.around(int32(i))[g.listed-1].Distance > far*eps[label] {
			labels[i] = Noise
		}
	}
}
