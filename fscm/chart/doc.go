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
// The axes span the clusters that hold 99% of the weight, and the heading says how many
// points lie beyond them. [Trends] draws a series of runs.
//
// Where points share a pixel, the cluster with the least weight is shown. Points and
// meshes are drawn as pixels even in SVG, so a file does not grow with their number.
package chart
