// Package perfwarp is the root of a library for HPC performance analysis. It
// holds only this overview.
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
//   - Bad input gives an error with its file, place and cause. Each reader's Error
//     is the same type, so one [errors.As] serves them all, and a file that ends
//     early matches [io.ErrUnexpectedEOF]. What a reader skipped or assumed comes
//     back as warnings.
//
// # Shared types
//
// Several packages have these, as aliases of one definition:
//
//	type Error struct {
//		File   string
//		Line   int64 // from 1, in text
//		Column int   // from 1: a character in an expression, a cell in a table
//		Offset int64 // in bytes, where there are no lines
//		Err    error // the cause, which may match ErrTruncated, ErrLimit or ErrFormat
//	}
//
//	type Warning struct {
//		File, Line, Column, Offset // as above, of the first occurrence
//		Message string
//		Count   int // occurrences of this kind
//	}
//
//	type Limits struct { // a zero field takes its default; see docs/limits.md
//		LineBytes, Threads, Depth, Expansion int
//		DocumentBytes                        int64
//	}
//
// An Error's Keepable tells whether the option KeepPartial may get past it, and
// OrDefault fills in the zero fields of Limits. A Figure has the methods WritePNG
// and WriteSVG, and a Shard the fields Index, from 0, and Count.
package perfwarp
