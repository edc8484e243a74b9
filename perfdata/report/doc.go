// Package report writes one HTML page about a run, which needs no server and
// no network.
//
//  1. Get a [Run] from [ReadFiles], [ReadProfiles], [Follow] or a [Recorder], or put a
//     [perfdata.Recording] or any [calltree.Profile] in one. Read with SourceLines to
//     see the cost of lines.
//  2. Call [Run.WriteHTML].
//
// The page has the warnings about the data; the threads, as a timeline and
// as times on and off the CPU; a flame graph for each thread and event, shaded by the share off
// the CPU, with zoom and a search that gives totals; the costliest functions;
// the cost of each source line; and a roofline if there are counters. It keeps the
// view in its address, so Back, Reload and a link all work.
//
// What is written is safe to pass on: it has no absolute paths, no command line,
// and no source unless [Options.SourceDirs] asks for it.
//
// Names and source text are only ever shown as text, and the page's content
// security policy lets no other script run and nothing be fetched.
//
// [Run.Stacks] gives the same stacks as SVG, folded text or pprof, and
// [Run.WriteThreadsCSV] the times of the threads.
package report
