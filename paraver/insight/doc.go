// Package insight says what limits a traced run.
//
//  1. [ReadFile] reads a [Trace] of Paraver, and [ReadSource] one of any format.
//  2. [Trace.Analyze] it, or a window of it. If it holds no cluster ids, give the
//     options a function that finds some, such as Label of package fscm/phase.
//  3. Read the [Report]: its findings, largest first, and under them the
//     efficiencies, those of its [Focus], the blame for waiting, the critical path,
//     lateness and the clusters. Its Gaps say what the trace does not allow.
//  4. [AnalyzeSeries] does so for several runs, and explains which factors fall.
//     Package chart draws the table and the timelines.
//
// [ReadEfficiencyFile] and [ReadProfileFile] stream, for the efficiencies or the
// call tree alone, and [WriteShard] shares that work among machines. A [Bound] limits the
// memory of a whole analysis. All results give their times in seconds.
//
// # Waiting
//
// A call waits from its beginning until the last call that it needs has begun.
// The rest of its time is the call's own. A receive needs its send, and the nth
// collective calls of the tasks on one communicator are one operation. The page
// docs/traces.md has the rule for each kind of call, and defines the efficiencies.
// A thread that has states but no call events gets calls from its states.
//
// # Blame
//
// Each wait is charged to what made the late thread late, which may lie several
// steps back, or on a third thread that it had to wait for itself. So a delay
// that travels through a halo exchange is blamed on the burst where it began,
// and the blame adds up to the waiting.
//
// # Logical time
//
// Steps order the communication by happened-before. In one step a thread
// computes, sends to its partners and receives from them, or takes part in a
// collective; an iteration of a program has as many steps as it has such rounds.
// See [Cell] for lateness.
package insight
