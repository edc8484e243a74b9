package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// offCPUWays says how a recording tells of time off the CPU. Two ways may tell
// of the same wait, so each result takes the best and none adds them:
//
//   - Intervals and totals come from switch records, else from BPF, else from
//     sched:sched_switch.
//   - An interval has the stack of the sample at its switch. If switch records
//     have no such samples, blocked time by stack is that of BPF.
type offCPUWays struct {
	switchRecords bool
	tracepoints   bool // sched:sched_switch, with its fields
	switchSamples bool // with call chains
	bpf           bool
	clocked       bool // a clock event tells the time on the CPU
}

func (w *offCPUWays) bpfStacks() bool { return w.bpf && (!w.switchRecords || !w.switchSamples) }

type switchState struct {
	state   State
	since   uint64 // when the state began, or 0 if unknown
	leaving *Stack // of the last sample at a switch
	// predates says that the state began before the recording, at whose start since is.
	predates bool
}

func (l *ledger) switchOut(t *task, time uint64, state State) {
	if !l.clocked && t.state == Running && t.since != 0 && time > t.since {
		lengthen(&t.OnCPU, time-t.since)
	}
	t.state, t.since, t.predates = state, time, false
}

func (l *ledger) switchIn(t *task, time uint64) {
	if t.predates && t.state == Running {
		t.state = Preempted
	}
	if t.state != Running && t.since != 0 && time >= t.since {
		wait := Cost{Time: t.since, Weight: time - t.since, Stack: t.leaving, State: t.state}
		l.addInterval(t, wait)
		if wait.State == Preempted || !l.bpfStacks() {
			l.charge(t, wait)
		}
		if l.waited += float64(wait.Weight); wait.Stack == nil && !t.predates {
			l.stackless += float64(wait.Weight)
		}
	}
	t.switchState = switchState{since: time}
}

func (l *ledger) addInterval(t *task, wait Cost) {
	if wait.State == Blocked {
		lengthen(&t.Blocked, wait.Weight)
	} else {
		lengthen(&t.Preempted, wait.Weight)
	}
	if l.keep && wait.Time != 0 {
		t.Waits = append(t.Waits, Wait{wait.Time, wait.Time + wait.Weight, wait.State})
	}
}

// sampleOffCPU takes what a sample says about waits.
func (l *ledger) sampleOffCPU(m *moment, r *role) {
	t := m.task
	if r.atSwitch {
		t.leaving = m.stack
	}
	switch {
	case r.offCPU && l.bpfStacks():
		wait := Cost{Weight: m.Weight, Stack: m.stack, State: Blocked}
		if m.Time > m.Weight { // a single wait is timed at its end
			wait.Time = m.Time - m.Weight
		}
		if !l.switchRecords {
			l.addInterval(t, wait)
		}
		l.charge(t, wait)
	case r.schedSwitch && m.Detail != nil && !l.switchRecords && !l.bpf:
		l.switchTracepoint(m, m.Detail.Switch)
	}
}

func (l *ledger) switchTracepoint(m *moment, s wire.Switch) {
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
