package paraver

import "github.com/perfwarp/perfwarp/calltree/trace"

// gaps tracks the time in which a thread has no state. In burst mode Extrae records only the long
// bursts. A gap between them holds short bursts and calls, and an event at its end gives the total
// time of those calls.
type gaps struct {
	burstMode bool
	covered   int64 // Its states so far reach this far.
	afterGap  bool  // The last of them was a gap.
}

func (g *gaps) cover(end int64, gap bool) {
	if end > g.covered {
		g.covered, g.afterGap = end, gap
	}
}

func (x *translator) switchMode(index int32, time int64, mode uint64) {
	const bursts = 2
	l := &x.lives[index]
	if l.burstMode {
		x.closeGap(index, time)
	}
	l.burstMode = mode == bursts
	l.cover(time, false)
}

// closeGap emits the gap before a time as a state. It does so only for a main thread, since a
// worker thread may have been idle for part of the gap.
func (x *translator) closeGap(index int32, time int64) {
	if x.header.Threads[index].Index == 0 {
		x.giveSummed(index, x.lives[index].covered, time)
	}
}

func (x *translator) giveSummed(index int32, begin, end int64) {
	if l := &x.lives[index]; end > l.covered {
		x.event.Region = x.words.fixed(modeEvent, trace.Region{Name: "Short bursts and calls", Role: trace.Summed})
		x.give(trace.State, index, max(begin, l.covered), end)
		l.cover(end, true)
	}
}

// sum handles an event that may give the total nanoseconds of calls or bursts that were not
// recorded one by one.
func (x *translator) sum(index int32, time int64, typ uint32, value uint64) {
	l, worker := &x.lives[index], x.header.Threads[index].Index > 0
	calls, isSum := sums[typ]
	nanos := int64(min(value, uint64(time*x.unit)))
	switch {
	case typ == openMPWorkEvent && worker && l.burstMode:
		x.giveSummed(index, time-nanos/x.unit, time)
	case isSum && worker && l.burstMode && (time > l.covered || l.afterGap): // Its gap counts only as far as it is known to be work.
	case isSum && l.burstMode != (calls.Role == trace.Probe): // The sums of burst mode include the probes.
		if l.burstMode {
			x.closeGap(index, time)
		}
		x.event.Region, x.event.Value = x.words.fixed(typ, calls), nanos
		x.give(trace.Summary, index, time, time)
	}
}
