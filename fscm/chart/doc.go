// Package chart draws a clustering from package pipeline.
//
//  1. Call [New] with the record, its result, and optionally the clusters' names and colours.
//  2. Ask the [Chart] for a picture: [Chart.Spaces], [Chart.OriginalUnits],
//     [Chart.Curvature], [Chart.Grids] or [Chart.Areas].
//  3. Write the [Figure] as PNG or SVG.
//
// One feature is drawn against time. Up to four are drawn in all pairs, and more
// in neighbouring pairs, of the first twelve. A legend names the 32 heaviest
// clusters and sums up the rest.
//
// The axes span the clusters that hold 99% of the weight, and a heading counts the points
// beyond them. [Trends] draws a series of runs.
//
// Where points share a pixel the lightest cluster shows.
// Points and meshes are pixels in SVG too, so a file does not grow with their number.
package chart
