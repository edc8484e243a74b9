package gsom

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/perfwarp/perfwarp/internal/points"
)

// trainFlat returns a sheet through a sample of many dimensions. It is trained in
// the plane of the two leading principal components, where the guard keeps it
// from folding, and then each node is lifted out of the plane to the points near it.
func trainFlat(ctx context.Context, sample points.Set, random *rand.Rand, opts *Options) (*Mesh, error) {
	plane, err := principalPlane(sample)
	if err != nil {
		return nil, err
	}
	within, off := plane.split(sample)
	box, err := boxAround(within)
	if err != nil {
		return nil, err
	}
	box.toUnit(within)
	mesh, err := trainFull(ctx, within, random, opts)
	if err != nil {
		return nil, err
	}
	radius := inCells(opts.Sigma, mesh.Shape[0]) * spacing(mesh.Shape[0])
	nodes, err := localMeans(ctx, mesh.Nodes, within, off, radius)
	if err != nil {
		return nil, err
	}
	box.fromUnit(mesh.Nodes)
	for a, values := range nodes {
		floats.AddConst(plane.origin[a], values)
		for k, axis := range plane.axes {
			floats.AddScaled(values, axis[a], mesh.Nodes[k])
		}
	}
	return &Mesh{Shape: mesh.Shape, Nodes: nodes}, nil
}

type plane struct {
	origin []float64
	axes   [2][]float64 // orthonormal
}

func principalPlane(sample points.Set) (plane, error) {
	n, dim := sample.Len(), sample.Dim()
	p := plane{origin: make([]float64, dim)}
	centred := mat.NewDense(max(n, 2), dim, nil) // two rows give two axes
	for a, values := range sample {
		p.origin[a] = stat.Mean(values, nil)
		for i, v := range values {
			centred.Set(i, a, v-p.origin[a])
		}
	}
	var svd mat.SVD
	if !svd.Factorize(centred, mat.SVDThinV) {
		return plane{}, errors.New("the points have no principal components")
	}
	var v mat.Dense
	svd.VTo(&v)
	p.axes = [2][]float64{mat.Col(nil, 0, &v), mat.Col(nil, 1, &v)}
	return p, nil
}

// split returns each point's two coordinates within the plane, and its offset from it.
func (p plane) split(set points.Set) (within, off points.Set) {
	within, off = points.New(set.Len(), 2), points.New(set.Len(), set.Dim())
	x := make([]float64, set.Dim())
	for i := range set.Len() {
		floats.Sub(set.At(i, x), p.origin)
		for k, axis := range p.axes {
			within[k][i] = floats.Dot(x, axis)
			floats.AddScaled(x, -within[k][i], axis)
		}
		off.Put(i, x)
	}
	return within, off
}

// localMeans returns for each node the mean of values over the points near it in
// the plane, by a Gaussian of the given radius. Far from all points it fades to 0.
func localMeans(ctx context.Context, nodes, within, values points.Set, radius float64) (points.Set, error) {
	const emptiness = 0.1 // The plane itself weighs as much as this many points.
	means, weights := points.New(nodes.Len(), values.Dim()), make([]float64, within.Len())
	for p := range nodes.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range weights {
			x, y := (within[0][i]-nodes[0][p])/radius, (within[1][i]-nodes[1][p])/radius
			weights[i] = 0
			if square := x*x + y*y; square < 9 {
				weights[i] = math.Exp(-square / 2)
			}
		}
		total := floats.Sum(weights) + emptiness
		for a := range means {
			means[a][p] = floats.Dot(weights, values[a]) / total
		}
	}
	return means, nil
}
