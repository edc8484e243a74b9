// Package snprof reads SambaTune's host-device breakdown, and says whether the
// host or the device (the RDU) limits a run.
//
//  1. [ReadFile] reads a breakdown, as CSV or JSON, or a whole output folder with
//     its section and stage reports. [Read] takes a breakdown from a stream.
//  2. [Report.Diagnose] gives the verdict, the host's steps by weight, the slowest
//     section and stage, and what to do next.
//  3. [Report.Record] and [Report.Profile] put the run beside others.
//
// Package snprof/gpu gives the same verdict for a PyTorch trace.
//
// # Forms
//
// The steps may be rows or columns. Labels match whatever their letter case and
// punctuation, and an unknown step counts as work of the host. Times come from
// the finest unit that the file has, and shares are always recomputed from them.
// If it names no unit, only the shares are known. A file holds one run.
//
// The layouts follow the tables in SambaTune's manual; no file written by
// SambaTune was available to check against. The manual does not give the shape
// of the JSON, so the reader looks for the same table as records, as columns, as
// an object by step or as a list of rows, at any depth. That is unverified.
//
// # Thresholds
//
// SambaTune's manual calls a run with 5 to 20% of its time on the host mildly to
// moderately host-bound, and its example with 0.87% RDU-bound. Calling every run
// below 5% device-bound, and every run above 20% host-bound, is this package's
// own rule.
package snprof
