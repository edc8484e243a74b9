// Package chart draws what package insight finds: the [Efficiencies] of a series
// of runs, and a run's [Timeline] in physical time and its [Lateness] in logical
// time. Write a figure as PNG or SVG.
package chart

import "github.com/perfwarp/perfwarp/internal/figure"

// A Figure is a finished picture, ready to be written.
type Figure = figure.Figure
