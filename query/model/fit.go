package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A law is a form with the coefficients that fit it best.
type law struct {
	form
	terms        []term
	coefficients []float64
	// score is the logarithm of the law's probability, up to a constant of the data.
	score float64

	// The relative error of a measurement has this variance, known with so many degrees of
	// freedom. The coefficients, each times its scale, have the covariance variance/normal.
	variance, freedom float64
	scales            []float64
	normal            mat.Cholesky
}

func (l *law) at(point []float64) (sum float64) {
	for i, t := range l.terms {
		sum += l.coefficients[i] * t.at(point)
	}
	return sum
}

// uncertainty returns the variance of the logarithm of the law's value at a point.
func (l *law) uncertainty(point []float64) float64 {
	value := l.at(point)
	gradient, solved := mat.NewVecDense(len(l.terms), nil), mat.NewVecDense(len(l.terms), nil)
	for i, t := range l.terms {
		gradient.SetVec(i, t.at(point)/value/l.scales[i])
	}
	_ = l.normal.SolveVecTo(solved, gradient) // The prior keeps the matrix well conditioned.
	return l.variance * mat.Dot(gradient, solved)
}

// A series is the means of some measurements, all positive, to which laws are fitted.
type series struct {
	points [][]float64
	means  []float64
	// The repetitions and a weak prior add these amounts to the sum of the squared relative
	// errors, and to its degrees of freedom.
	squares, freedom float64

	// The error expected at a point is the law's error divided by the point's weight. Evidence
	// is the sum of the logarithms of the weights, and of the prior of this weighting.
	weights  []float64
	evidence float64

	columns map[term][]float64 // the value of a term at each point
}

func (s *series) column(t term) []float64 {
	if s.columns[t] == nil {
		for _, point := range s.points {
			s.columns[t] = append(s.columns[t], t.at(point))
		}
	}
	return s.columns[t]
}

// fit returns the best law of a form, or nil if it has none that stays positive. It takes
// Gauss-Newton steps on the errors of the logarithms. The first is plain least squares on the
// relative errors, after which it gives up on a law whose score is below the floor.
func (s *series) fit(f form, floor float64) *law {
	const steps = 3
	l := &law{form: f, terms: f.used()}
	n, k := len(s.means), len(l.terms)
	if k >= n {
		return nil
	}
	l.scales, l.coefficients, l.freedom = make([]float64, k), make([]float64, k), float64(n-k)+s.freedom
	fitted, target, jacobian := slices.Clone(s.means), make([]float64, n), make([]float64, k*n)
	normal, right := mat.NewSymDense(k, nil), mat.NewVecDense(k, nil)
	for range steps {
		for i, mean := range s.means {
			target[i] = s.weights[i] * (1 + math.Log(mean/fitted[i]))
		}
		// Each column is scaled so that a coefficient of 1 explains all of some measurement.
		for a, t := range l.terms {
			column := floats.DivTo(jacobian[a*n:(a+1)*n], s.column(t), fitted)
			l.scales[a] = floats.Norm(column, math.Inf(1))
			floats.Scale(1/l.scales[a], column)
			floats.Mul(column, s.weights)
			right.SetVec(a, floats.Dot(column, target))
			for b := range a + 1 {
				normal.SetSym(a, b, floats.Dot(column, jacobian[b*n:(b+1)*n]))
			}
		}
		if !l.normal.Factorize(normal) || l.normal.SolveVecTo(mat.NewVecDense(k, l.coefficients), right) != nil {
			return nil
		}
		floats.Div(l.coefficients, l.scales)
		clear(fitted)
		for a, t := range l.terms {
			floats.AddScaled(fitted, l.coefficients[a], s.column(t))
		}
		if !s.setScore(l, fitted, normal) {
			return nil
		}
		if l.score < floor {
			break
		}
	}
	return l
}

// setScore sets the score of a law, and reports whether it has one. The likelihood is integrated
// over the coefficients by Laplace's method, and over the variance exactly.
func (s *series) setScore(l *law, fitted []float64, normal *mat.SymDense) bool {
	squares := s.squares
	for i, mean := range s.means {
		residual := s.weights[i] * math.Log(mean/fitted[i])
		squares += residual * residual
	}
	l.variance = squares / l.freedom
	// A scaled coefficient lies between 0 and 1, which bounds what the data may leave open.
	for a := range l.terms {
		normal.SetSym(a, a, normal.At(a, a)+2*math.Pi*l.variance)
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) || !l.normal.Factorize(normal) {
		return false
	}
	gamma, _ := math.Lgamma(l.freedom / 2)
	l.score = s.evidence + l.logPrior(len(s.points[0])) + math.Log(l.signPrior()) + gamma - l.freedom/2*math.Log(math.Pi*squares) - l.normal.LogDet()/2
	return !math.IsInf(l.score, 0)
}

// signPrior returns how plausible the signs of the coefficients are. A law must not fall
// below 0 as the parameters grow. So only two kinds may have a negative coefficient: one
// that grows from below 0, as p-1 does, and one that levels off, as 1-1/p does.
func (l *law) signPrior() float64 {
	const unusual = 0.1
	switch negative := slices.IndexFunc(l.coefficients, func(c float64) bool { return c < 0 }); {
	case negative < 0:
		return 1
	case !l.constant || len(l.terms) != 2 || l.coefficients[0] < 0 && l.coefficients[1] < 0:
		return 0
	default:
		if grows, falls := l.terms[1].trends(); negative == 0 && !falls || negative == 1 && !grows {
			return unusual
		}
		return 0
	}
}
