// Package perfwarp is the root of a library for HPC performance analysis. It
// holds only this overview.
//
// Four readers turn files into Arrow records and call trees: caliper, paraver,
// perfdata and snprof. Package calltree selects nodes in any of those trees,
// and query sets many profiles side by side. Packages gsom, fscm and dbscan
// cluster the rows of any record, and fscm/pipeline runs them in one call.
//
// Every package keeps the same contract:
//
//   - Tables are Arrow records. A function borrows its inputs, and the caller
//     releases its outputs. An absent value is null.
//   - The same input, options and seed give the same output, bit for bit, on any
//     number of cores. Nothing prints, exits, or keeps global state.
//   - Options are one struct whose zero value is the good default.
//   - Long work takes a context and can report its progress.
//   - Bad input gives an error with its file, place and cause. Each reader's Error
//     is the same type, so one [errors.As] serves them all, and a file that ends
//     early matches [io.ErrUnexpectedEOF]. What a reader skipped or assumed comes
//     back as warnings.
package perfwarp
