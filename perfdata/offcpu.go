package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// offCPUSources says which sources of time off the CPU a recording has. Two sources may describe
// the same wait, so each result uses the best one, and they are never added:
//
//   - Intervals and totals come from switch records, else from BPF, else from
//     sched:sched_switch.
//   - An interval has the stack of the sample at its switch. If switch records
//     have no such samples, blocked time by stack is that of BPF.
type offCPUSources struct {
	switchRecords bool
	tracepoints   bool // It has sched:sched_switch, with the layout of its fields.
	switchSamples bool // It has a sample with a call chain at each switch.
	bpf           bool
	clocked       bool // A clock event gives the time on the CPU.
}

// bpfStacks reports whether the stacks of blocked time are taken from BPF.
func (w *offCPUSources) bpfStacks() bool { return w.bpf && (!w.switchRecords || !w.switchSamples) }

// A switchState is what the context switches so far say about one thread.
type switchState struct {
	state   State
	since   uint64 // when the state began, or 0 if unknown
	leaving *Stack // The thread had this stack when it last left the CPU.
	// predates says that the state began before the recording. Then since is the recording's
	// start.
	predates bool
}

func (l *accumulator) switchOut(t *task, time uint64, state State) {
	if !l.clocked && t.state == Running && t.since != 0 && time > t.since {
		addDuration(&t.OnCPU, time-t.since)
	}
	t.state, t.since, t.predates = state, time, false
}

func (l *accumulator) switchIn(t *task, time uint64) {
	if t.predates && t.state == Running {
		t.state = Preempted
	}
	if t.state != Running && t.since != 0 && time >= t.since {
		wait := Cost{Time: t.since, Weight: time - t.since, Stack: t.leaving, State: t.state}
		l.addInterval(t, wait)
		if wait.State == Preempted || !l.bpfStacks() {
			l.storeCost(t, wait)
		}
		l.waited += float64(wait.Weight)
		if wait.Stack == nil && !t.predates {
			l.stackless += float64(wait.Weight)
		}
	}
	t.switchState = switchState{since: time}
}

func (l *accumulator) addInterval(t *task, wait Cost) {
	if wait.State == Blocked {
		addDuration(&t.Blocked, wait.Weight)
	} else {
		addDuration(&t.Preempted, wait.Weight)
	}
	if l.keep && wait.Time != 0 {
		t.Waits = append(t.Waits, Wait{wait.Time, wait.Time + wait.Weight, wait.State})
	}
}

// sampleOffCPU records what a sample tells about time off the CPU.
func (l *accumulator) sampleOffCPU(m *resolvedRecord, r *role) {
	t := m.task
	if r.atSwitch {
		t.leaving = m.stack
	}
	switch {
	case r.offCPU && l.bpfStacks():
		wait := Cost{Weight: m.Weight, Stack: m.stack, State: Blocked}
		if m.Time > m.Weight { // The time stamp of a single wait is that of its end.
			wait.Time = m.Time - m.Weight
		}
		if !l.switchRecords {
			l.addInterval(t, wait)
		}
		l.storeCost(t, wait)
	case r.schedSwitch && m.Detail != nil && !l.switchRecords && !l.bpf:
		l.switchTracepoint(m, m.Detail.Switch)
	}
}

func (l *accumulator) switchTracepoint(m *resolvedRecord, s wire.Switch) {
	if state := Blocked; m.TID > 0 {
		if s.Preempted {
			state = Preempted
		}
		if m.task.state != Running {
			l.missedSwitches++
		}
		l.switchOut(m.task, m.Time, state)
	}
	if m.other != nil && s.Next > 0 {
		l.switchIn(m.other, m.Time)
	}
}
