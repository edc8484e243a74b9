// Package perfwarp is the root of a library for HPC performance analysis. It
// holds this overview, and the types that all readers share: [Error], [Warning]
// and [Limits].
//
// Four readers turn files into Arrow records and call trees: caliper, paraver,
// perfdata and snprof. Package calltree selects nodes in any of those trees,
// and query sets many profiles side by side. Packages gsom, fscm and dbscan
// cluster the rows of any record, and fscm/pipeline runs them in one call. Package
// fscm/phase does that for a trace.
//
// Every package keeps the same contract:
//
//   - Tables are Arrow records. A function borrows its inputs, and the caller
//     releases its outputs. An absent value is null.
//   - The same input, options and seed give the same output, bit for bit, on any
//     number of cores. Nothing prints, exits, or keeps global state.
//   - Options are one struct whose zero value is the good default.
//   - Long work takes a context and can report its progress.
//   - Bad input gives an [*Error] with its file, place and cause, and a file that
//     ends early matches [ErrTruncated]. What a reader skipped or assumed comes back
//     as warnings.
package perfwarp
