// Package fscm projects points by a feature space curvature map (Mahdavi, Labarta
// and Gimenez, IJCNN 2022). A point keeps its multilinear coordinates within its
// cell while the bent mesh of package gsom is pulled straight, so small cells,
// where points are dense, are magnified.
//
//  1. Train a mesh with gsom.Train.
//  2. Make its [Map] with [New].
//  3. Call [Map.Project] on those points or on new ones, and cluster the result.
//
// [Map.Unproject] maps back, and [Map.Jacobians] tells how much each cell is magnified.
//
// Most programs want all steps in one call, from raw columns to cluster ids: that is
// package fscm/pipeline. Package fscm/feature scales columns, and fscm/chart draws.
package fscm
