package feature

import (
	"math"

	"github.com/perfwarp/perfwarp/internal/points"
)

// An Extent is the range of the values seen so far. The zero value has seen
// none. It depends on the set of values alone, and not on their order.
type Extent struct {
	Min, Max    float64
	MinPositive float64 // 0 if no value is positive
	seen        bool
}

// Add widens the extent to hold v, unless that is NaN or infinite.
func (e *Extent) Add(v float64) {
	if !finite(v) {
		return
	}
	if v < e.Min || !e.seen {
		e.Min = v
	}
	if v > e.Max || !e.seen {
		e.Max = v
	}
	if v > 0 && (v < e.MinPositive || e.MinPositive == 0) {
		e.MinPositive = v
	}
	e.seen = true
}

// Scale returns the scale that maps the extent to [0, 1].
func (e Extent) Scale(log bool) Scale {
	var s Scale
	if log {
		s.Floor = 1
		if e.MinPositive > 0 {
			s.Floor = min(1, e.MinPositive)
		}
	}
	s.Low, s.High = s.bend(e.Min), s.bend(e.Max)
	return s
}

// A Scale maps a feature to the unit interval as ClusteringSuite does: it takes
// the natural logarithm if asked, and then (v - Low) / (High - Low).
type Scale struct {
	// Floor is 0 on a linear scale. On a logarithmic one, smaller values count
	// as Floor: 1, or the least positive value if that is less. So a count of
	// zero has the logarithm 0, and order is kept.
	Floor float64
	// Low and High map to 0 and 1. On a logarithmic scale they are logarithms.
	Low, High float64
}

// Apply returns v on the scale. Values beyond the extent fall outside [0, 1].
func (s Scale) Apply(v float64) float64 {
	v = s.bend(v)
	switch width := s.High - s.Low; {
	case width == 0:
		return v - s.Low
	case math.IsInf(width, 0):
		return (v/2 - s.Low/2) / (s.High/2 - s.Low/2)
	default:
		return (v - s.Low) / width
	}
}

// Invert returns the value in the feature's own unit that [Scale.Apply] maps to x.
func (s Scale) Invert(x float64) float64 {
	v := (1-x)*s.Low + x*s.High
	if s.High == s.Low {
		v = s.Low + x
	}
	if s.Floor > 0 {
		return math.Exp(v)
	}
	return v
}

// Trim returns a narrower scale that leaves out the extreme ones among the given values,
// such as a counter that wrapped or a typing error. Those then fall outside [0, 1], and
// do not squeeze the others together. Weights may be nil. Values that hold a tenth of
// the weight are never extreme.
func (s Scale) Trim(values, weights []float64) Scale {
	bent := make([]float64, len(values))
	for i, v := range values {
		bent[i] = s.bend(v)
	}
	s.Low, s.High = points.Bulk(bent, weights)
	return s
}

// width returns the range of values, or of their logarithms, that one unit of the scale
// covers.
func (s Scale) width() float64 {
	if s.High == s.Low {
		return 1
	}
	return s.High - s.Low
}

// bend takes the logarithm of v if the scale is logarithmic.
func (s Scale) bend(v float64) float64 {
	if s.Floor > 0 {
		return math.Log(max(v, s.Floor))
	}
	return v
}
