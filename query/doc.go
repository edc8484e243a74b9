// Package query sets many call-tree profiles side by side. It knows no file
// format: it takes a [Loader], and package query/load has one for every reader.
//
// # One number from each profile
//
//  1. Write a [Query]: a metric, a selection of regions, and metadata to carry.
//  2. [Run] it over any number of files. It holds a few profiles at a time.
//  3. Read the [Result]'s rows, or take them as a table from [Result.Record].
//
// A file that cannot be read is in the result's Skipped, and the answer is then a
// partial one. A misspelt name is an error; see [calltree.Names.Check].
//
// # Every node of every profile
//
//  1. [Load] the files as an [Ensemble], or make one of profiles that you have.
//  2. Narrow it with [Ensemble.Where], [Ensemble.Meeting] or [Ensemble.WhereFunc], and
//     split it with [Ensemble.GroupBy]. [Ensemble.Parameters] tells which runs are trials
//     of each other, and [Ensemble.MergeRanks] joins the files of one run.
//  3. Ask for [Ensemble.Statistics], [Ensemble.Scaling] or [Ensemble.Mean], or
//     [Compare] two groups. [Ensemble.ByNode] and [Ensemble.ByProfile] give
//     everything as Arrow tables.
//
// [List] tells which metrics, metadata and regions some files have.
// [ImbalanceOf] and [ByRank] look across the ranks of one profile. Package query/gate
// judges a change, and query/model predicts larger runs.
//
// An absent value is NaN in Go and null in Arrow, never 0, and statistics skip it.
//
// # Many machines
//
// Each machine calls Run with its [Shard] of the paths and stores the result with
// [Result.Write]. One then calls [MergeFiles], or [ReadResult] and [Merge], and
// at last [Query.Check]. An engine that splits the paths by itself may call Run without a
// shard; if that fails only in its check, the result is still fit to merge.
//
// # Across sources
//
// [Join] puts samples onto intervals by time, [Energy] charges a power log or a
// counter to them, and [Fold] turns such a table into a profile.
package query
