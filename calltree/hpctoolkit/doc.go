// Package hpctoolkit reads the databases that HPCToolkit's hpcprof writes, in format 4.
//
// [ReadFile] and [Read] return a [calltree.Profile], so every selection and query applies.
// Its roots are the entry points, such as "main thread". Below them are the calls, inlined
// ones too, each with its function's name, binary, source file and first line. Code that has
// no function is named by its binary and offset, as in "libucs.so.0+0x4f564". The calls of
// one function from several lines of its caller become one node. [Options.Lines] keeps the
// loops and the source lines instead.
//
// # Metrics
//
// Each metric that has a value is there twice: under its own name, such as "CPUTIME (sec)",
// it is inclusive, and its exclusive twin ends in " (exc)". The value of a rank is the sum of
// those of its threads and GPU streams. Without MPI, all are of rank 0.
//
// Two kinds of GPU metric are no costs. A setting or a rate, such as "GSAMP:PER (cyc)", only
// describes its own node, and never adds up. A property of kernels, such as "GKER:BLKS_ACUMU",
// is stored as a sum over launches; its mean for a launch, "GKER:BLKS", is a derived metric.
//
// # Metadata
//
// "title" is that of the database. "mpi.world.size" counts the ranks that were measured,
// and "threads" the most CPU threads of any.
package hpctoolkit
