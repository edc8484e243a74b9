// Package record runs a command under the system's Linux perf, and hands over
// the recording as it is made.
//
//  1. Prepare an [os/exec.Cmd]. It keeps its own input, output and environment,
//     and no shell is involved.
//  2. [Start] it. Only the command and what it starts are recorded. Or [Attach] to
//     a process that runs already.
//  3. Read the [Process] to its end, with perfdata.Follow, Read or NewReader.
//  4. Call [Process.Wait], and [KeepBinaries] if you keep a copy of the recording.
//
// The recording has call stacks, a clock event, switch records, build ids and the
// ranks of MPI processes. Where the kernel permits, it also has the stack of each
// wait and of each new thread. It needs perf 5.9 or later, and 5.12 for build ids.
package record
