// Package simulate writes the Paraver trace of a simulated MPI run, for tests, benchmarks and
// pictures whose right answer must be known in advance.
//
// In each step every task passes through the same phases. A phase is a burst
// with six hardware counters, and then a call of MPI that waits for a neighbour or
// for all tasks, so that a [Delay] spreads as it would in a real run.
//
// Give the same [Options] to [WriteTrace], [WritePCF] and [WriteRow]. The same
// options give the same bytes on one kind of machine, and the trace streams, so
// it can have any size.
package simulate
