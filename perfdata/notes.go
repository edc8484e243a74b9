package perfdata

import (
	"fmt"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A warning is given once these shares of the stacks are affected. Some stacks look broken in any
// program, as the C library and the loader often lack frame pointers.
const (
	notableBroken = 0.05
	notableCut    = 0.01
)

// notes returns a warning, with its remedy, for each count in q that is high enough to matter.
func (q Quality) notes(file string) []Warning {
	var w diag.Warnings
	place := perfwarp.Place{File: file}
	if q.Lost > 0 {
		w.Addf(place, "the kernel dropped %d records, so totals are too low; record with a lower frequency, with --call-graph fp, or with a larger buffer (perf record -m)", q.Lost)
	}
	if q.Throttled > 0 {
		w.Addf(place, "the kernel throttled sampling %d times, so totals are too low; record with a lower frequency", q.Throttled)
	}
	for _, n := range []struct {
		count   uint64
		notable float64
		format  string
	}{
		{q.Broken, notableBroken, "%s of the stacks look broken, so callers are missing or wrong: even with -fno-omit-frame-pointer, " +
			"leaf functions and most libraries have no frame pointer; record with --call-graph dwarf"},
		{q.Cut - q.Outgrown - q.Stuck, notableCut, "%s of the stacks are cut at a limit on depth and lack their roots; " +
			"record with --call-graph dwarf, or for frame pointers raise the sysctl kernel.perf_event_max_stack"},
		{q.Outgrown, notableCut, "%s of the stacks go on past the bytes that were copied and lack their roots; record with --call-graph dwarf,65528"},
		{q.Stuck, notableCut, "%s of the stacks end in code without call frame information and lack their roots; " +
			"give the missing binaries, or have a JIT compiler keep frame pointers"},
		{q.Guessed, notableBroken, "%s of the stacks pass through code without call frame information, and may lack a caller there"},
	} {
		if share := float64(n.count) / float64(q.Stacks); share >= n.notable {
			w.Addf(place, n.format, percent(share))
		}
	}
	return w.List()
}

// notes returns the warnings about lost data, poor stacks and incomplete waits.
func (l *accumulator) notes(file string) []Warning {
	var w diag.Warnings
	place := perfwarp.Place{File: file}
	w.Append(l.quality.notes(file)...)
	if l.missedSwitches > 0 {
		w.Addf(place, "%d waits have no recorded end, so off-CPU time is too low; record with --switch-events", l.missedSwitches)
	}
	if l.switchRecords && !l.switchSamples && !l.bpf {
		w.Addf(place, "waits have no stacks: those need the event context-switches/period=1/, which, like the kernel's frames and their names, "+
			"needs root, CAP_PERFMON, or the sysctls kernel.perf_event_paranoid=1 and kernel.kptr_restrict=0")
	}
	if l.switchSamples && l.unseenWaits > 0 {
		w.Addf(place, "%d waits began before the recording and have no stack: reading one needs root, or the sysctl kernel.yama.ptrace_scope=0", l.unseenWaits)
	}
	if share := l.stackless / l.waited; l.switchSamples && !l.bpf && share >= notableBroken {
		w.Addf(place, "%s of the time off the CPU has no stack, as threads switched too often to copy them all; --call-graph fp keeps up", percent(share))
	}
	return w.List()
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
