package insight

import "fmt"

// gaps returns what cannot be computed or is in doubt.
func (a *analysis) gaps(r *Report) []string {
	gaps := append([]string{}, r.doubts...)
	note := func(when bool, format string, args ...any) {
		if when {
			gaps = append(gaps, fmt.Sprintf(format, args...))
		}
	}
	const waiting = "blame for waiting, the critical path and lateness"
	missing := waiting
	if r.Threads > 1 {
		missing = "serialisation, transfer, " + waiting
	}
	switch {
	case a.isSummed():
		note(true, "The trace was recorded in burst mode, with only the sum of the calls between its long bursts, so %s cannot be computed.", missing)
	case a.linked > 0:
		note(2*a.linked < r.Threads, "Only %d of %d threads communicate in the trace, so %s say little of the others.", a.linked, r.Threads, waiting)
	case len(a.header.Threads) == 1:
	case a.sent == 0:
		note(true, "The trace has no messages, and no collectives or barriers between threads, so %s cannot be computed.", missing)
	default:
		note(true, "The trace has no messages between different threads, so %s cannot be computed.", missing)
	}
	blind := a.blindTime(a.window) > leastShare*float64(r.Threads)*r.Runtime
	note(blind && a.unmatched > 0, "%d of %d receives have no message, so waiting for those counts as time in the call, and %s are incomplete.", a.unmatched, a.receives, waiting)
	note(a.strays > 0, "No partner was found for %s, as at the edges of a cut trace; waiting there counts as time in the call.", count(a.strays, "collective call"))
	note(a.skewed > 0, "%d calls end before a call that they need has begun, so the clocks disagree and short waits are unreliable.", a.skewed)
	note(a.labels == nil && r.Useful > 0, "The bursts have no cluster labels, so the imbalance by cluster and the SPMD score cannot be computed.")
	note(r.Focus == nil && r.Useful > 0, "No iterations were found in the main computation, so there is no focus of analysis unless a window is chosen.")
	for _, l := range a.otherLoops {
		s := l.bounding()
		share := ratio(float64(s.length()), float64(a.window.length()))
		note(share >= 0.1, "A loop of %d iterations with less computation runs from %s to %s, %s of the run. Choose that window to assess it.",
			len(l.bounds)-1, duration(seconds(s.begin)), duration(seconds(s.end)), share)
	}
	if r.Focus != nil && r.Serialisation.Known() && !r.Focus.Serialisation.Known() {
		note(true, "Too much of the iterations lies in calls whose partners the trace lacks for their serialisation and transfer to be computed.")
	}
	return gaps
}
