// Package gpu says whether the host or the device limits a run that PyTorch's profiler has
// traced. It gives the verdict that package snprof gives for SambaTune, with a breakdown
// of the device's time.
//
//  1. [chrome.FileSource] names a trace, or a folder with one for each rank.
//  2. [Diagnose] reads it and returns a [Report].
//  3. [Breakdown.Evidence] lays it out for a reader, and encoding/json for a program.
//
// # The host's time
//
// The run is the profiler's steps or, without any, all the work of the device and of the threads
// that launch it. A step lasts until the device has done what the step launched. The host's time is that in
// which the device is idle because its next work has not been launched. Gaps between kernels that
// were queued already count for the device.
//
// Each moment of the host's time goes to what the thread that launches the next work is doing:
// to the data loader or the optimizer, else to a call of the runtime, else to the outermost
// operator, else to the innermost annotation.
//
// # Ranks
//
// Ranks have clocks of their own, so only durations are compared. A rank's own time is its run less
// the communication that no computation hides, since that is where it waits for others. A rank
// lags if its own time exceeds the median of the others' by 2% of its run, and by at least half
// of what the slowest ranks of all steps lag together. The verdict takes each step from the ranks
// that set its pace, which are those whose own time is within 2% of the step of the longest.
//
// # Memory
//
// A file is read twice. The first pass keeps the device's work, the calls that launch it or take long,
// and the annotations. The second streams the operators past those. Operators are held only if
// the trace comes through a pipe, or if a thread lists them out of order, which PyTorch does not.
package gpu
