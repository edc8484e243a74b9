// Package report writes one HTML page for a trace or a series of them. It needs no
// server, and has the efficiencies and findings, a timeline in physical time and in
// logical steps, the scatter of the bursts, the traffic between ranks and nodes, and
// the trends of a series.
//
//  1. Read each trace with package insight, and pass them to [insight.AnalyzeSeries].
//     One trace is a series too.
//  2. [Write] the series.
//
// # Level of detail
//
// A page stays under 20 MB. It holds every burst, call and message of a run if they fit.
// Otherwise the timeline has the share of each activity in bins of time, and full detail
// around the largest findings and the middle iteration. The page says which it shows.
// The efficiencies, the findings and the figures of the phases always count everything.
//
// The page docs/traces.md tells how to use it.
package report
