package feature

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Values returns the feature's value in each row of rec, in its own unit, and
// NaN where the row lacks it. Columns are found as by [Resolve], so a feature
// that was resolved for one record serves others.
func (f Feature) Values(rec arrow.Record) ([]float64, error) {
	source, err := f.read(rec, f.Column)
	if err != nil {
		return nil, err
	}
	var divisors []float64
	if f.Divisor != "" {
		if divisors, err = f.read(rec, f.Divisor); err != nil {
			return nil, err
		}
	}
	values := make([]float64, len(source))
	for i, v := range source {
		if divisors != nil {
			v = divide(v, divisors[i])
		}
		if !finite(v) {
			v = math.NaN()
		}
		values[i] = v
	}
	return values, nil
}

func (f Feature) read(rec arrow.Record, name string) ([]float64, error) {
	if field, ok := find(rec.Schema(), name); ok {
		for i, other := range rec.Schema().Fields() {
			if other.Equal(field) {
				return column.Float64s(rec.Column(i))
			}
		}
	}
	// One table stores IPC, and another only the counters that it comes from.
	if g, err := define(rec.Schema(), name); err == nil && g.Divisor != "" {
		return g.Values(rec)
	}
	return nil, unknown(rec.Schema(), f.Name, name)
}

func divide(a, b float64) float64 {
	switch {
	case !finite(a) || !finite(b):
		return math.NaN()
	case b == 0:
		return 0
	}
	return a / b
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
