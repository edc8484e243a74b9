// Package dbscan finds clusters as the dense places of a point set, exactly and
// in any number of dimensions.
//
// Points are the rows of an Arrow record whose columns are the coordinates. A
// column may have any numeric type, but no null, NaN or infinity, and nothing
// above 1e150 in magnitude. Distances are Euclidean, so scale the columns alike
// first, unless you call Auto. Then:
//
//  1. [Cluster] runs DBSCAN at a given eps. [Auto] and [HDBSCAN] pick a density for
//     each cluster, in two ways. All give a [Result] with a label for each row.
//  2. [Silhouette] judges the labels by themselves, and [Score] against a truth.
//  3. A [Labeler], made from the core points, puts later points into the same clusters.
//
// No list of the neighbours within eps is stored, so memory does not depend on eps or on
// how dense the points lie. Results are the same on any number of cores.
package dbscan
