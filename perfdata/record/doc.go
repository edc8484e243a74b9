// Package record runs a command under the system's Linux perf, and hands over
// the recording as it is made.
//
//  1. Prepare an [os/exec.Cmd]. It keeps its own input, output and environment,
//     and no shell is involved.
//  2. [Start] it. Only the command and what it starts are recorded.
//  3. Read the [Process] to its end, with perfdata.Follow, Read or NewReader.
//  4. Call [Process.Wait].
//
// The recording has call stacks, a clock event and switch records. Where the
// kernel permits, it also has the stack of each wait and of each new thread.
// It needs perf 5.9 or later.
package record
