// Package gsom trains a gravitational self-organising map: a lattice whose cells
// shrink where points are dense. Package fscm then straightens that mesh, which
// magnifies the dense places, so that one DBSCAN eps fits all clusters.
//
//  1. Put the points in an Arrow record, a numeric column for each coordinate.
//  2. Call [Train]. The zero [Options] need no tuning.
//  3. Hand the [Mesh] to fscm.New, or store it.
//
// The lattice spans the bounding box of the points and a margin of 30% on each side.
// It is trained on a seeded sample, so the cost barely depends on the number of
// points, and the same input and options give the same mesh.
//
// The method is that of Mahdavi, Labarta and Gimenez, "Feature Space Curvature
// Map: A Method to Homogenize Cluster Densities" (IJCNN 2022), whose trainer is
// [Online]. The default, [Batch], aims at a stated magnification and so needs no
// rate set by hand for each data set.
//
// Both trainers shorten any step that would bring the angle at a corner of a cell within
// about one degree of 0 or 180, so no cell folds. They also let no edge shrink more than
// 10,000-fold, so that the projection stays accurate.
//
// A mesh fills a space of 1 to [MaxDim] dimensions. In a larger space it is a flat
// sheet: a lattice of two axes, trained over the two leading principal components
// and lifted out of their plane to follow the points.
package gsom
