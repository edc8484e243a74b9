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
//  1. Give each batch to [Sample.Add], in any order. To combine samples from
//     several machines, use [Sample.Write], [ReadSample] and [Sample.Merge]. If a
//     job may be lost or run twice, use [Sample.WriteShard] and [Sample.MergeShards].
//  2. Call [Sample.Fit], or [Sample.Run] for a result to draw.
//  3. Give each batch to [Model.Label], or to [Model.Apply] and then [Totals.Add].
//
// The model is the same however the rows were split, and it has the clusters that Run
// finds. Small differences remain because Run sees all rows at once. It knows the exact
// weights, so two clusters of nearly the same weight may swap ids. It notices any row
// that recurs exactly, with the same weight, in a thousandth of a large input. And it
// passes [Options.Join] a [Draft] of all rows, not just those of the sample.
//
// # Unusual inputs
//
// A row that lacks a feature, or that [Options.Mask] leaves out, is [Unlabeled].
// If no row is left, the error is [ErrNoRows]. A single row, or rows that are all
// equal, form one cluster. A null weight counts as 0, and a negative or infinite one
// is an error.
package pipeline
