package perfdata

import (
	"fmt"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// The shares of stacks from which a warning is given. Some stacks look broken
// in any program, as the C library and the loader often lack frame pointers.
const (
	notableBroken = 0.05
	notableCut    = 0.01
)

// notes returns what q calls for, each with its remedy.
func (q Quality) notes(file string) []Warning {
	var w diag.Warnings
	place := diag.Place{File: file}
	if q.Lost > 0 {
		w.Addf(place, "the kernel dropped %d records, so totals are too low; record with a lower frequency or a larger buffer (-m)", q.Lost)
	}
	if q.Throttled > 0 {
		w.Addf(place, "the kernel throttled sampling %d times, so totals are too low; record with a lower frequency", q.Throttled)
	}
	if share := float64(q.Broken) / float64(q.Stacks); share >= notableBroken {
		w.Addf(place, "%s of the stacks look broken, so callers may be wrong; build the program and its libraries with -fno-omit-frame-pointer", percent(share))
	}
	if share := float64(q.Cut) / float64(q.Stacks); share >= notableCut {
		w.Addf(place, "%s of the stacks are cut at the kernel's limit and lack their roots; raise the sysctl kernel.perf_event_max_stack", percent(share))
	}
	return w.List()
}

// notes returns what makes a recording less trustworthy.
func (l *ledger) notes(file string, attrs []*wire.Attr) []Warning {
	var w diag.Warnings
	place := diag.Place{File: file}
	w.Append(l.quality.notes(file)...)
	if l.missedSwitches > 0 {
		w.Addf(place, "%d waits have no recorded end, so off-CPU time is too low; record with --switch-events", l.missedSwitches)
	}
	var dumps, branches bool
	for _, a := range attrs {
		dumps, branches = dumps || a.StackDumps(), branches || a.BranchStacks()
	}
	if dumps {
		w.Addf(place, "recorded with --call-graph dwarf: these stacks are not unwound, so no callers in the program are shown; build with -fno-omit-frame-pointer and record with -g")
	}
	if branches {
		w.Addf(place, "recorded with --call-graph lbr: these stacks are not read, so no callers in the program are shown; build with -fno-omit-frame-pointer and record with -g")
	}
	return w.List()
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
