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
// To share a pass among machines, give each a range from [Split] as [Options.Bytes].
// A burst belongs to the range in which its line starts, and the reader goes on past
// the end until its bursts are whole. Together the ranges give the bursts of one
// pass, each with the same Offset.
//
// # Bad input
//
// A line that cannot be read is an [*Error] with its file and number, or its byte
// offset in a range that starts mid-file. A file that is cut gives [ErrTruncated],
// unless [Options.KeepPartial] is set. A cut between two lines shows in that the
// records stop short of the header's end time, or stop while a process that Extrae
// marked as begun has not ended. Of the ranges of a trace, the last reports it.
package paraver
