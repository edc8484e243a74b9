package points

import (
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
)

// An Axis says which differences along a coordinate matter, in the coordinate's own
// unit. The zero value means that nothing is known.
type Axis struct {
	// Resolution is the least difference that matters. It is infinite if none does.
	Resolution float64
	// Wide is the width above which an empty gap separates points, however few they are.
	Wide float64
	// Emphasis, unless it is 0, multiplies the differences along this axis. It applies
	// to one clustering only, and is not part of the metadata.
	Emphasis float64
}

var axisKeys = []string{"perfwarp.resolution", "perfwarp.wide_gap"}

// Metadata returns the axis in the form that a column's field carries from one stage to the next.
func (a Axis) Metadata() arrow.Metadata {
	if a == (Axis{}) {
		return arrow.Metadata{}
	}
	return arrow.NewMetadata(axisKeys, []string{strconv.FormatFloat(a.Resolution, 'g', -1, 64), strconv.FormatFloat(a.Wide, 'g', -1, 64)})
}

// Axes reads the axis of each column of rec from its field's metadata. A value that is
// absent, or is not a positive number, becomes 0.
func Axes(rec arrow.Record) []Axis {
	axes := make([]Axis, rec.NumCols())
	for a, field := range rec.Schema().Fields() {
		for k, into := range []*float64{&axes[a].Resolution, &axes[a].Wide} {
			text, _ := field.Metadata.GetValue(axisKeys[k])
			if v, _ := strconv.ParseFloat(text, 64); v > 0 {
				*into = v
			}
		}
	}
	return axes
}
