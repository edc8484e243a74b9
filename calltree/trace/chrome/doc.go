// Package chrome reads Trace Event JSON, the format of Chrome's tracing, in which PyTorch's
// profiler (Kineto) and many other tools write. A file may be gzipped.
//
//  1. [FileSource] names a trace: one file, or a folder with a file for each rank.
//  2. [Trace.Profile] makes a call tree, with the device's time under the host's stacks.
//  3. [Trace.Read] gives its events, for a timeline or for the phases among its kernels.
//  4. Package snprof/gpu says whether the host or the device limits the run.
//
// For an analysis of one's own, a [Reader] streams the spans of one file in constant memory.
// A profile and the events need the spans in the order of time, so they hold 32 bytes for each, one file at a time.
//
// # What is read
//
// Spans are the events of phase X, and the pairs of B and E. Their times are exact to the nanosecond.
// Instants, counters, flows and metadata are passed over, and asynchronous spans too, with a warning.
// PyTorch's categories give each span a [Class]. What it draws on a stream that is no work of the
// device is left out: waits (cuda_sync) and the shadows of annotations.
//
// A trace of PyTorch is one rank. In a single file of any other tool, each pid is one.
package chrome
