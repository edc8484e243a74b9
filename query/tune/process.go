package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distuv"
)

// A gaussianProcess models the objective. It has a Matérn 5/2 kernel and one length scale for
// each parameter, and is fitted to values of mean 0 and variance 1.
type gaussianProcess struct {
	space  Space
	points []point
	values *mat.VecDense

	theta          []float64 // the logs of the lengths, then of the signal's and the noise's variance
	inverseSquares []float64 // 1/length² of each parameter
	signal         float64
	factor         mat.Cholesky // of the covariance K of the points
	weights        mat.VecDense // K⁻¹ values
	scratch        []float64
}

// minNoise keeps K positive definite when a setting was run twice.
const minNoise = 1e-5

// fit returns the process whose theta is the most probable, as judged by an even
// spread of up to n of the points.
func fit(space Space, points []point, values []float64, n int) *gaussianProcess {
	n = min(len(points), n)
	few := &gaussianProcess{space: space, values: mat.NewVecDense(n, nil)}
	for i := range n {
		from := i * (len(points) - 1) / (n - 1)
		few.points = append(few.points, points[from])
		few.values.SetVec(i, values[from])
	}
	start := make([]float64, len(space)+2)
	for i := range start {
		start[i], _ = few.prior(i)
	}
	problem := optimize.Problem{Func: few.cost, Grad: few.gradient}
	// A search that stops early still returns its best, which will do.
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{MajorIterations: 12, GradientThreshold: 0.1}, &optimize.LBFGS{})
	g := &gaussianProcess{space: space, points: points, values: mat.NewVecDense(len(values), values)}
	if result == nil || !g.condition(result.X) {
		g.condition(start)
	}
	return g
}

// prior gives the normal prior of theta[i]. Distances in the unit cube grow as the
// root of the dimension, and so must the lengths.
func (g *gaussianProcess) prior(i int) (mean, deviation float64) {
	switch d := len(g.space); i {
	case d:
		return 0, 1
	case d + 1:
		return math.Log(0.03), 2
	default:
		return math.Log(0.3 * math.Sqrt(float64(d))), 0.8
	}
}

// kernel returns the covariance of two points, and -2 times its derivative by
// their squared scaled distance.
func (g *gaussianProcess) kernel(a, b point) (covariance, slope float64) {
	var r2 float64
	for i, inverseSquare := range g.inverseSquares {
		r2 += inverseSquare * g.space.gap(a, b, i)
	}
	s := math.Sqrt(5 * r2)
	decay := g.signal * math.Exp(-s)
	return (1 + s + s*s/3) * decay, 5.0 / 3 * (1 + s) * decay
}

// condition sets the hyperparameters to theta, and reports whether that gives a usable covariance.
func (g *gaussianProcess) condition(theta []float64) bool {
	if slices.Equal(theta, g.theta) {
		return true
	}
	d, n := len(g.space), len(g.points)
	g.theta, g.inverseSquares, g.signal = nil, make([]float64, d), math.Exp(theta[d])
	for i := range g.inverseSquares {
		g.inverseSquares[i] = math.Exp(-2 * theta[i])
	}
	k := mat.NewSymDense(n, nil)
	for i, a := range g.points {
		k.SetSym(i, i, g.signal+math.Exp(theta[d+1])+minNoise)
		for j, b := range g.points[:i] {
			covariance, _ := g.kernel(a, b)
			k.SetSym(j, i, covariance)
		}
	}
	if !(floats.Norm(theta, math.Inf(1)) < 20) || !g.factor.Factorize(k) || g.factor.SolveVecTo(&g.weights, g.values) != nil {
		return false
	}
	g.theta = slices.Clone(theta)
	return true
}

// cost is the negative log posterior of theta, up to a constant.
func (g *gaussianProcess) cost(theta []float64) float64 {
	if !g.condition(theta) {
		return math.Inf(1)
	}
	cost := mat.Dot(g.values, &g.weights) + g.factor.LogDet()
	for i, t := range theta {
		mean, deviation := g.prior(i)
		cost += (t - mean) * (t - mean) / (deviation * deviation)
	}
	return cost / 2
}

// gradient computes the gradient of cost: ½ tr((K⁻¹ - wwᵀ) ∂K), plus the prior's.
func (g *gaussianProcess) gradient(grad, theta []float64) {
	for i, t := range theta {
		mean, deviation := g.prior(i)
		grad[i] = (t - mean) / (deviation * deviation)
	}
	var m mat.SymDense
	if !g.condition(theta) || g.factor.InverseTo(&m) != nil {
		return
	}
	m.SymRankOne(&m, -1, &g.weights)
	d := len(g.space)
	for i, a := range g.points {
		grad[d] += m.At(i, i) * g.signal / 2
		grad[d+1] += m.At(i, i) * math.Exp(theta[d+1]) / 2
		for j, b := range g.points[:i] { // each pair stands for two entries
			covariance, slope := g.kernel(a, b)
			entry := m.At(j, i)
			grad[d] += entry * covariance
			for p, inverseSquare := range g.inverseSquares {
				grad[p] += entry * slope * inverseSquare * g.space.gap(a, b, p)
			}
		}
	}
}

// least returns the least posterior mean at any of the points. That is the measured value
// minus the part of it that the model takes for noise.
func (g *gaussianProcess) least() float64 {
	var means mat.VecDense
	means.AddScaledVec(g.values, -math.Exp(g.theta[len(g.space)+1])-minNoise, &g.weights)
	return mat.Min(&means)
}

// improvement returns how far below target the value at x is expected to lie, free of
// noise. It may return 0 in place of a result that is not above floor.
func (g *gaussianProcess) improvement(x point, target, floor float64) float64 {
	k := g.scratch[:0]
	for _, p := range g.points {
		covariance, _ := g.kernel(x, p)
		k = append(k, covariance)
	}
	g.scratch = k
	lead := target - floats.Dot(k, g.weights.RawVector().Data)
	expected := func(variance float64) float64 {
		deviation := math.Sqrt(max(variance, 1e-12))
		z := lead / deviation
		return deviation * (z*distuv.UnitNormal.CDF(z) + distuv.UnitNormal.Prob(z))
	}
	// Each step of solving Uᵀv = k lowers the variance, and with it the result, so
	// most candidates are out of the race long before the last.
	upper, variance := g.factor.RawU().(mat.RawTriangular).RawTriangular(), g.signal
	for i := range k {
		if i%16 == 8 && expected(variance) <= floor {
			return 0
		}
		row := upper.Data[i*upper.Stride:][i:len(k)]
		v := k[i] / row[0]
		floats.AddScaled(k[i+1:], -v, row[1:])
		variance -= v * v
	}
	return expected(variance)
}
