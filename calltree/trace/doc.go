// Package trace is the one model of a trace: what the threads of a run do in time, in
// no format's terms.
//
//  1. Get a [Source], as from package query/load for any format.
//  2. Read it with a function that visits each [Event]. A [Selection] names the kinds
//     that are wanted, so that the source can skip the rest.
//  3. A [Profiler] makes a call tree of the events, and a [Timeline] makes slices.
//     Package paraver makes a table of bursts, and package paraver/insight a report.
//
// # Order
//
// Times are in nanoseconds from the start of the run. Each thread's events of one kind
// come in the order of time. No order holds between threads, so a source may read them
// one after another, and a visitor keeps its state by thread.
//
// # A new format
//
// A format that records only the entering and leaving of regions gives those to a
// [Follower] for each thread, which adds the states and the bursts. [MPICall] and
// [DeviceCall] know what each call waits for. A stream of a device is a thread whose regions
// have the roles Kernel and Transfer. A format that records the two ends of a message apart joins them.
// The example of [Source] writes one. [Read] turns its slips, such as a thread that the header lacks, into errors.
package trace
