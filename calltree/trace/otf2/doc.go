// Package otf2 reads traces in the Open Trace Format 2, versions 1 to 3, as Score-P and
// EZTrace write them. It needs no C library.
//
//  1. Name the archive in a [Source], by its .otf2 file or by the folder that holds it.
//  2. Give that to anything that takes a [trace.Source]: package paraver/insight for
//     efficiencies, waiting and a profile, or paraver.BurstsOf and package fscm/phase for phases.
//  3. For tables, call [Source.Messages] or [Source.Counters].
//
// Package query/load does the first step for a path of any format.
//
// # What becomes of the events
//
// Ids go through each location's mapping tables, and times through its clock offsets. Processes
// are ranks, in the order of MPI. A thread computes unless it is in a call of MPI, OpenMP,
// POSIX threads or a device's runtime. The two ends of each message are joined in the order
// that MPI prescribes. The page docs/formats.md has the rest.
package otf2
