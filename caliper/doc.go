// Package caliper reads the files of LLNL's Caliper: .cali streams, and JSON as
// json-split or as records with a "path", plain or compressed with gzip. It tells them apart by
// content.
//
// There are three ways to read a file:
//
//  1. [ReadFile] or [Read] gives its call tree as a [calltree.Profile], with the
//     globals as metadata. That suits spot profiles, per-rank profiles, GPU
//     activity, time series and event traces alike. Each metric knows its unit,
//     its inclusive or exclusive counterpart, and how it combines. [Options.Snapshots] keeps the snapshots of a
//     time series apart.
//  2. [Open] or [NewReader] gives a [Reader], whose Scan steps through the
//     records as they are stored. Each [Entry] has its [Attribute] and its text.
//  3. [Reader.Batches] gives the same records as Arrow batches, with a typed
//     column for each attribute.
//
// # Bad input
//
// An error is an [*Error] with the file and line. Caliper writes the globals
// last, so a file without them is cut short: that is [ErrTruncated], unless
// [Options.KeepPartial] is set or the file is from a Caliper that had no globals.
// A cut within the globals' last id, or between two lines of such an old file,
// cannot be told from a whole file; the former gets a warning. A file that goes on
// after its globals, as two that were joined do, is an error.
//
// A value of "nan" or an empty one is absent from a profile. Infinite and
// negative values are kept, and an integer above 2^53 is rounded in a profile but
// exact in a record or batch.
package caliper
