// Package dbscan finds clusters as the dense places of a point set, exactly and
// in any number of dimensions.
//
// Points are the rows of an Arrow record whose columns are the coordinates. A
// column may have any numeric type, but no null, NaN or infinity, and nothing
// above 1e150 in magnitude. Distances are Euclidean, so scale the columns alike
// first, unless you call Auto. Then:
//
//  1. Call [Cluster] to run DBSCAN with a given radius, eps. To have a radius chosen
//     for each cluster, call [Auto] or [HDBSCAN] instead. All three give a [Result]
//     with a label for each row.
//  2. Call [Silhouette] to measure how well the clusters are separated, or [Score] to
//     compare them with true labels.
//  3. To put later points into the same clusters, make a [Labeler] from the core points.
//
// No list of the neighbours within eps is stored, so memory does not depend on eps or on
// how dense the points lie. Results are the same on any number of cores.
package dbscan
