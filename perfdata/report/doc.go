// Package report writes one HTML page about a run, which needs no server and
// no network.
//
//  1. Get a [Run] from [ReadFiles], or put a [perfdata.Recording] or any
//     [calltree.Profile] in one. Read with SourceLines to see the source.
//  2. Call [Run.WriteHTML].
//
// The page has the warnings about the data; a timeline of the threads, on and
// off the CPU; a flame graph for each thread and event, shaded by the share off
// the CPU, with zoom and a search that gives totals; the costliest functions;
// source files with the cost of each line; and a roofline if there are counters.
//
// Names and source text are only ever shown as text, and the page's content
// security policy lets no other script run and nothing be fetched.
//
// [Run.Stacks] gives the same stacks as SVG, folded text or pprof, and
// [Run.WriteThreadsCSV] the times of the threads.
package report
