package feature

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A Space describes the coordinates that [Normalize] made from a record.
type Space struct {
	Features []Feature
	Scales   []Scale
	// Rows lists, in ascending order, the rows of the record that have every feature.
	Rows []int
}

// Normalize returns the named features of rec, scaled to [0, 1], as packages gsom,
// fscm and dbscan take them: a float64 column for each feature, and a row for each
// of [Space.Rows]. Each field's metadata carries its [Feature.Differences], for
// dbscan.Auto. The caller releases the record.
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

	var normalized column.Table
	for i, kept := range points.Set(values).Take(s.Rows) {
		var extent Extent
		for _, v := range kept {
			extent.Add(v)
		}
		scale := extent.Scale(features[i].Log)
		var axis points.Axis
		axis.Resolution, axis.Wide = features[i].Differences(scale, kept, nil)
		for k, v := range kept {
			kept[k] = scale.Apply(v)
		}
		s.Scales = append(s.Scales, scale)
		field := column.Field(features[i].Name, arrow.PrimitiveTypes.Float64, "")
		field.Metadata = axis.Metadata()
		normalized.AddField(field, column.WrapFloat64s(kept))
	}
	return normalized.Record(nil), s, nil
}

// Restore returns points of the space, a column for each feature, in the features'
// own units. The caller releases the record.
func (s *Space) Restore(rec arrow.Record) (arrow.Record, error) {
	if int(rec.NumCols()) != len(s.Features) {
		return nil, fmt.Errorf("the points have %d columns, and the space %d features", rec.NumCols(), len(s.Features))
	}
	var restored column.Table
	defer restored.Release()
	for i, f := range s.Features {
		scaled, err := column.Float64s(rec.Column(i))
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
