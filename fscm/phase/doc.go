// Package phase finds the phases of a Paraver trace. It joins package paraver,
// which reads bursts and writes their ids back, to package fscm/pipeline, which
// clusters them. A burst counts by its duration, and the default features are
// those of feature.ForBursts.
//
// With those features, bursts are clustered at each place in the program, which is
// known by the calls around it, and the order of the trace decides which clusters are
// one phase. With any others, density alone decides. The page docs/clustering.md has
// the rules.
//
//  1. Read the bursts with paraver.ReadBurstsFile.
//  2. [Find] their [Phases].
//  3. [Phases.Write] the clustered trace and the tables to some [Outputs]. The
//     [Summary] has the rest: the .pcf, the .row, and what each [Phase] holds.
//
// Where only labels are needed, as by package paraver/insight, pass [Label].
//
// # A series of runs
//
// [Track] gives a phase one id in the traces of several runs, and tells which phases
// appear, vanish, split or merge.
//
// # Traces larger than memory
//
// A [Plan] takes two passes, and holds no more than a batch of bursts:
//
//  1. [Plan.Sample] samples them, and [Plan.Fit] gives a result with the model.
//  2. [Plan.Write] labels them by that model, and writes as it goes.
//
// # Many machines
//
// Each machine makes its own plan and takes one [Shard] of the trace's bytes.
//
//  1. Each calls [Plan.WriteSample]. One calls [Plan.MergeShards] and Plan.Fit, and
//     passes on the model and the [Survey].
//  2. Each calls [Plan.WritePart]. One calls [Plan.MergeParts] for the summary. Each output
//     is what the shards wrote, one after the other.
//
// Any split, in any order, gives the bytes that one machine does.
//
// In place of the second step, each may call [Plan.WriteLabels], and one [Plan.MergeLabels].
// That needs no survey and little disk, but one machine then writes everything.
package phase
