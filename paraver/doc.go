// Package paraver reads Paraver traces, finds their bursts of computation, and
// writes cluster ids back so that Paraver shows them.
//
// A trace is a .prv, plain or compressed with gzip. The .pcf and .row beside it
// give names, and may be absent.
//
// # Clustering a trace
//
// [ReadBurstsFile] gives the bursts and their counters as an Arrow record, any
// method labels its rows, and [Bursts.Label] turns the labels into Paraver's ids:
//
//	bursts, err := paraver.ReadBurstsFile(ctx, "run.prv", paraver.BurstOptions{})
//	result, err := pipeline.Run(ctx, bursts.Record, pipeline.Options{
//		Features: []string{"PAPI_TOT_INS", "IPC"}, Weight: "Duration",
//	})
//	clusters, err := bursts.Label(result.Labels, result.Model.Columns()...)
//
// [Clusters.WriteTrace], [Summary.WritePCF] and [Summary.WriteRow] then write the
// clustered trace, and [Clusters.Table] and [Summary.Info] give its tables. A
// burst is a Running state. Where those say little, [SuggestEvents] finds event
// types to delimit bursts by.
//
// # Reading records
//
// [Open] gives a [Reader] of states, events, messages and collectives, one by one
// with [Reader.Scan] or as Arrow tables with [Reader.Batches]. [Options] select by
// kind, event type, time and task, and nothing else is kept.
//
// # Traces larger than memory
//
// Two passes cluster any trace, and a [Plan] gives both the same bursts. In the
// first, [Plan.Each] streams them, to be sampled and fitted. In the second,
// [Plan.LabelFile] asks a function for the labels of each batch and writes the
// clustered trace as it goes.
//
// To share a pass among machines, give each a [Shard] of the trace's bytes. A burst
// belongs to the shard in which its line starts, and the reader goes on past the
// shard's end until its bursts are whole. Together the shards give the bursts of
// one pass, each with the same Offset. [Plan.WriteLabels] stores the labels of
// one, and [Plan.OpenLabels] joins those of all for Plan.LabelFile.
//
// Beneath that lie [OpenBursts], [Split] with [Options.Bytes], and [LabelFile].
//
// # Bad input
//
// A line that cannot be read is an [*Error] with its file and number, or its byte
// offset in a range that starts mid-file. A file that is cut within a line or a
// gzip stream gives [ErrTruncated], unless [Options.KeepPartial] is set. A cut
// that leaves a well-formed last line gives a [Warning] if that line has no
// ending, or if the records stop short of the header's end time.
package paraver
