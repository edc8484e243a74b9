// Package adaptyst reads the result folders of Adaptyst's linuxperf module into
// the types of package perfdata.
//
// [ReadFile] or [Read] gives a [Result]. Its Recording has the threads, their
// costs by stack and their waits, so [perfdata.Recording.Profile] makes call trees
// of it as of any other. Its Machines are for package roofline.
//
// # What differs from a perf.data file
//
//   - The first event is "task-clock", the hot part of Adaptyst's wall time. The
//     cold part is all blocked time, and preempted time is not recorded. Each other
//     metric is an event of its own.
//   - Times count from the start of the run. Costs are in order but have no
//     times, and no count of samples, so only waits can be put on a timeline.
//   - The cost of each source line is exact, but a folder does not say which of a
//     caller's lines led to which line of the callee. Stacks pair them in order.
//   - The threads of several entities or nodes make one recording, in which
//     [perfdata.Thread].Source tells them apart.
//
// # Layouts
//
// The layout of module version 0.1.0.3 and later (Adaptyst 2026.02a) is read. It
// was checked against a constructed sample only, not one that Adaptyst wrote.
// Older layouts are refused by name, with [ErrFormat].
package adaptyst
