// Package paraver reads Paraver traces, finds their bursts of computation, and
// writes cluster ids back so that Paraver shows them.
//
// A trace is a .prv, plain or compressed with gzip. The .pcf and .row beside it
// give names, and may be absent.
//
// # Clustering a trace
//
// Package fscm/phase does that whole job. For another method of clustering:
//
//  1. [ReadBurstsFile] gives the bursts and their counters as an Arrow record. A
//     burst is a Running state. Where those say little, [SuggestEvents] finds event
//     types to delimit bursts by.
//  2. Label its rows, and give the labels to [Bursts.Label] for Paraver's ids.
//  3. [Clusters.WriteTrace], [Summary.WritePCF] and [Summary.WriteRow] write the
//     clustered trace, and [Summary.Info] gives its table of clusters.
//
// # Reading records
//
// [Open] gives a [Reader] of states, events, messages and collectives, one by one
// with [Reader.Scan] or as Arrow tables with [Reader.Batches]. [Options] select by
// kind, event type, time and task, and nothing else is kept.
//
// # Traces larger than memory
//
// [OpenBursts] streams the bursts, and [LabelFile] asks a function for the labels
// of each batch and writes the clustered trace as it goes.
//
// To share one pass over a trace among machines, give each a range from [Split] as
// [Options.Bytes]. A burst belongs to the range in which its line starts, and the reader goes on
// past the end of the range until its bursts are complete. Together the ranges give the same
// bursts as a single pass, with the same Offsets.
//
// # Bad input
//
// A line that cannot be read gives an [*Error] with the file and the line number, or with the byte
// offset in a range that starts mid-file. A file that is cut short gives [ErrTruncated], unless
// [Options.KeepPartial] is set. A cut between two lines is detected when the records stop before
// the header's end time, or while a process that Extrae marked as begun has not ended. If a trace
// is read in ranges, the last range reports the cut.
package paraver
