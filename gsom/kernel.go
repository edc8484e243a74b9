package gsom

import "math"

// kernel returns the weights of a Gaussian neighbourhood at 0, 1, 2... cells along
// an axis of the given number of nodes. They start at 1 and fall.
func (o *Options) kernel(weights []float64, cells float64, side int) []float64 {
	reach := 4 * cells
	if o.RadiusCutoff {
		reach = 2 * cells
	}
	weights = weights[:0]
	for i := 0.0; i <= reach+1e-9 && i < float64(side); i++ {
		weights = append(weights, math.Exp(-i*i/(2*cells*cells)))
	}
	return weights
}

// inCells converts [Options.Sigma] to cells, for an axis with the given number of nodes.
func inCells(sigma float64, side int) float64 {
	if sigma >= 1 {
		return sigma
	}
	return sigma / spacing(side)
}

// spacing returns the width of an unbent cell, as a share of the points' range.
func spacing(side int) float64 { return (1 + 2*margin) / float64(side-1) }
