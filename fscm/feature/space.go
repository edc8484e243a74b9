package feature

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A Space is the coordinates that [Normalize] made of a record.
type Space struct {
	Features []Feature
	Scales   []Scale
	// Rows are those of the record that have every feature, in order.
	Rows []int
}

// Normalize returns the named features of rec, scaled to [0, 1], as packages gsom,
// fscm and dbscan take them: a float64 column for each feature, and a row for each
// of [Space.Rows]. The caller releases the record.
func Normalize(rec arrow.Record, names ...string) (arrow.Record, *Space, error) {
	features, err := Resolve(rec.Schema(), names...)
	if err != nil {
		return nil, nil, err
	}
	s, values := &Space{Features: features}, make([][]float64, len(features))
	for i, f := range features {
		if values[i], err = f.Values(rec); err != nil {
			return nil, nil, err
		}
	}
	for row := range int(rec.NumRows()) {
		if !slices.ContainsFunc(values, func(v []float64) bool { return math.IsNaN(v[row]) }) {
			s.Rows = append(s.Rows, row)
		}
	}

	var points column.Table
	for i, f := range features {
		var extent Extent
		for _, row := range s.Rows {
			extent.Add(values[i][row])
		}
		scale, scaled := extent.Scale(f.Log), make([]float64, len(s.Rows))
		for k, row := range s.Rows {
			scaled[k] = scale.Apply(values[i][row])
		}
		s.Scales = append(s.Scales, scale)
		points.Add(f.Name, "", column.WrapFloat64s(scaled))
	}
	return points.Record(nil), s, nil
}

// Restore returns points of the space, a column for each feature, in the features'
// own units. The caller releases the record.
func (s *Space) Restore(points arrow.Record) (arrow.Record, error) {
	if int(points.NumCols()) != len(s.Features) {
		return nil, fmt.Errorf("the points have %d columns, and the space %d features", points.NumCols(), len(s.Features))
	}
	var restored column.Table
	defer restored.Release()
	for i, f := range s.Features {
		scaled, err := column.Float64s(points.Column(i))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
		values := make([]float64, len(scaled))
		for k, x := range scaled {
			values[k] = s.Scales[i].Invert(x)
		}
		restored.Add(f.Name, f.Unit, column.WrapFloat64s(values))
	}
	return restored.Record(nil), nil
}
