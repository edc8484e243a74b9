// Package chart draws tables of measurements as stacked bars and scaling lines.
//
// Both take a record in long form, with a row for each measurement, and average
// the rows that fall on one bar or point, as trials do. Name its columns in the
// options of [StackedBars] or [Scaling], and write the [Figure] as PNG or SVG. In a
// table by node, regions of one name stay apart. [Curves] draws fitted models.
package chart

import (
	"fmt"

	"github.com/perfwarp/perfwarp/internal/figure"
	"github.com/perfwarp/perfwarp/query"
)

// A Figure is a finished picture, with the methods WritePNG and WriteSVG.
type Figure = figure.Figure

// A Named is a picture with a name for its files.
type Named struct {
	// Name has no suffix. It is safe as a file name whatever the metadata holds, and
	// differs from the others of one call by more than letter case.
	Name   string
	Figure *Figure
}

// PartialMark returns the end of the title of a chart whose study has skipped some inputs.
// A chart travels without the table that names them.
func PartialMark(skipped []query.Skip) string {
	if len(skipped) == 0 {
		return ""
	}
	return fmt.Sprintf(" (partial: %d of the inputs skipped)", len(skipped))
}
