// Package pipeline clusters the rows of any record in one call: it scales the
// features, trains a mesh (package gsom), straightens it (package fscm) and
// finds the dense places (package dbscan). The example "stages" calls those one by one.
//
//  1. Call [Run]. Name the features in [Options], and a column of weights such
//     as Duration; nothing needs tuning.
//  2. Read [Result.Labels], one for each row, and [Result.Clusters].
//     [Result.Notes] says what was chosen and why.
//  3. Keep [Result.Model] with [Model.Write]. After [ReadModel], [Model.Label]
//     or [Model.Apply] gives other rows the same cluster ids.
//
// # More rows than memory
//
// Run fits its model to a bounded [Sample], and then labels every row. The same
// steps can be taken apart:
//
//  1. Give each batch to [Sample.Add], in any order. Samples that were taken
//     elsewhere travel by [Sample.Write] and [ReadSample], and join by [Sample.Merge].
//     Where a job may be lost or run twice, take [Sample.WriteShard] and [Sample.MergeShards].
//  2. Call [Sample.Fit], or [Sample.Run] for a result to draw.
//  3. Give each batch to [Model.Label], or to [Model.Apply] and then [Totals.Add].
//
// However the rows were split, that gives one model, and it has the clusters of
// Run. Run sees all rows at once, and so knows three things more: the exact weights,
// which may swap the ids of two clusters that weigh nearly the same; any row that
// recurs exactly, weight and all, as a thousandth of a large input; and the whole
// [Draft], if the options have a Join.
//
// # Odd inputs
//
// A row that lacks a feature, or that [Options.Mask] leaves out, is [Unlabeled].
// No rows at all is [ErrNoRows]. One row, or rows that are all equal, are one
// cluster. A null weight counts as 0, and a negative or infinite one is an error.
package pipeline
