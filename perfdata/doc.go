// Package perfdata reads the recordings of Linux perf: where threads spent their
// time, on the CPU and off it. It needs no perf, and reads a recording from any
// architecture on any host.
//
//  1. Record. Package perfdata/record does this for a command; by hand it is
//
//     perf record --call-graph dwarf -e cpu-clock -e context-switches/period=1/ --switch-events COMMAND
//
//  2. Read the whole with [ReadFile], the files of an MPI job with [ReadFiles],
//     or the pipe of a running program with [Follow]. Show the warnings.
//
//  3. Choose an event, threads and a time window with a [View]. Ask the
//     [Recording] for its heaviest [Recording.Stacks], its source
//     [Recording.Lines], or a [Recording.Profile], to which every selection,
//     query and flame graph applies. Its Threads have the tree of threads and
//     their timelines.
//
// To go through the samples without keeping them, [Open] a [Reader]. It gives
// them in time order, as Go values or as Arrow batches.
//
// # Forms
//
// The file, pipe and directory (--threads) forms are read, in both byte orders,
// with or without zstd (-z) and gzip, with any number of events, read groups
// ({a,b}:S) and deferred call chains. The file of a killed recorder is read with
// a warning. Any other cut is an error unless [Options.KeepPartial] is set.
//
// # Stacks
//
// Recordings made with --call-graph dwarf are unwound, for x86-64 and arm64. Those
// made with fp or lbr have the stacks that the kernel or the processor gave. A stack
// that ends early has the root [Truncated], and [Quality] tells how many do, or look
// broken. Where a binary has DWARF, each inlined call is a frame.
//
// # Symbols
//
// A function is named by the binary's symbol table, else by that of its separate
// debug file, else by its dynamic symbols and .gnu_debugdata, or by Go's own table.
// Debug files are looked for by build id and by .gnu_debuglink, where debuggers do.
// A binary is not used if its build id is not the recorded one or, without one, if
// it is newer than the run. The kernel's names come from kallsyms, and those of
// generated code from perf-PID.map or jit-PID.dump. See [Options].
//
// # Time off the CPU
//
// A thread that is off the CPU is [Blocked] or [Preempted]. There are three ways
// to record that, and the reader never adds two of them:
//
//   - Switch records (--switch-events) give every interval, and need no privilege.
//   - A sample at each switch (context-switches/period=1/ or sched:sched_switch,
//     with stacks) gives an interval its stack. In a system-wide recording,
//     sched:sched_switch gives the intervals too.
//   - BPF (--off-cpu) gives blocked time by stack, and no preempted time.
//
// With a clock event, cpu-clock or task-clock, [WallTime] is the sum by stack of
// time on and off the CPU. The tracepoint sched:sched_process_fork, or the exit of
// a clone system call, gives the stack that started each thread.
package perfdata
