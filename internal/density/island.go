package density

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// An island is some draws that wide gaps set apart from all others.
type island struct {
	members []int // ascending
	// stray is set if they are too few and too light to be a cluster.
	stray bool

	found      []*Clustering // by space, with a value for each member
	sides      []float64     // of its box in the plain space
	reach      []float64
	thinness   float64
	background float64 // in points
}

// neighbours returns the k for the density of n points. In two dimensions, the k that
// estimates a density best grows as the cube root of n. Past 12 it only costs time, as
// the valley test looks wider by itself.
func neighbours(n int) int {
	return min(int(math.Round(0.8*math.Cbrt(float64(n)))), 12)
}

// cluster finds the clusters of the island in each space. What is noise belongs to
// the points as they were measured, so the first space decides that for all. Rough is as for
// [graph.peaks], and without noise every point is in a cluster.
func (land *island) cluster(ctx context.Context, d *draws, spaces []points.Set, minPoints int, rough, noise bool) error {
	// A small island is as likely to be one cluster as a part of a large one is.
	k := max(neighbours(len(land.members)), min(neighbours(d.points.Len()), len(land.members)/5))
	if minPoints > 0 {
		k = minPoints - 1
	}
	k = min(k, len(land.members)-1)
	land.sides = sides(spaces[0].Take(land.members))
	// Along an axis on which the island spans little more than the resolution, nothing matters.
	axes := slices.DeleteFunc(points.Indices(len(d.axes)), func(a int) bool { return land.sides[a] <= 2*d.axis[d.axes[a]].Resolution })

	graphs := make([]*graph, len(spaces))
	land.found = make([]*Clustering, len(spaces))
	err := parallel.Each(ctx, len(spaces), func(s int) (err error) {
		set := spaces[s].Along(axes).Take(land.members)
		if len(axes) == 0 {
			set = points.New(len(land.members), 1)
		}
		unit := set.Unit()
		for n, a := range axes {
			floats.Scale(d.emphasis(a), unit[n])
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
		land.sides[a] /= d.emphasis(a)
	}
	for _, core := range plain.core {
		land.reach = append(land.reach, 2*core)
	}
	if !noise {
		return nil
	}
	// A background would have filled any gap, unless that lies before a few extreme points.
	var background *background
	if 10*len(land.members) >= 9*d.points.Len() {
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

// markOutliers makes noise of the points that lie far out, by their own cluster's standard.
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
