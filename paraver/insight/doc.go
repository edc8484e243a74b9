// Package insight says what limits the run in a Paraver trace.
//
//  1. [ReadFile] reads a [Trace].
//  2. [Trace.Analyze] it. If it holds no cluster ids, give the options a function
//     that finds some, such as Label of package fscm/phase.
//  3. Read the [Report]: its findings, largest first, and under them the
//     efficiencies, the blame for waiting, the critical path, lateness and the
//     clusters. Its Gaps say what the trace does not allow.
//  4. [Scale] and [Table] compare the efficiencies of a series of runs, and
//     package chart draws the table and the timelines.
//
// [ReadEfficiencyFile] and [ReadProfileFile] stream, for the efficiencies or the
// call tree alone. All results give their times in seconds.
//
// # Waiting
//
// A call waits from its beginning until the last call that it needs has begun.
// The rest of its time is the call's own.
//
//   - A call in which a message arrives, be it MPI_Recv or MPI_Waitall, needs the
//     send. A blocking send needs the posting of its receive, if it lasts until then.
//   - The nth collective calls of the tasks on one communicator are one operation.
//     A barrier or an all-to-all needs every member, a broadcast or scatter needs
//     the root, and the root of a reduction or gather needs every member. MPI_Init,
//     MPI_Finalize and the makers of communicators need the members that arrive
//     before they return.
//   - An OpenMP barrier or join needs the threads of its team, and an idle worker
//     needs the master's next fork.
//
// A thread that has states but no call events gets calls from its states. The
// trace does not tie a non-blocking send or collective, or a one-sided call, to
// the call that completes it, nor a lock to its holder, so waiting for those
// counts as time in the call or state.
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
