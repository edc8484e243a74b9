// Package perfwarp is the root of a library for HPC performance analysis. It
// holds this overview, and the types that all readers share: [Error], [Warning]
// and [Limits].
//
// Start from the package for your job:
//
//   - Package query/load opens a profile, recording or trace of any format. To read
//     one format alone, use caliper, paraver, perfdata or snprof, or one of the
//     packages below calltree for Cube, HPCToolkit, pprof, OTF2 and PyTorch.
//   - Package calltree selects nodes in a call tree and adds up their costs, and
//     package query sets many profiles side by side.
//   - Package paraver/insight says what limits a traced run.
//   - Package fscm/phase finds the phases of a trace. It builds on fscm/pipeline,
//     which clusters the rows of any table by running gsom, fscm and dbscan.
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
