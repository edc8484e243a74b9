// Package chart draws tables of measurements as stacked bars and scaling lines.
//
// Both take a record in long form, with a row for each measurement, and average
// the rows that fall on one bar or point, as trials do. Name its columns in the
// options of [StackedBars] or [Scaling], and write the [Figure] as PNG or SVG.
package chart

import "github.com/perfwarp/perfwarp/internal/figure"

// A Figure is a finished picture, with the methods WritePNG and WriteSVG.
type Figure = figure.Figure
