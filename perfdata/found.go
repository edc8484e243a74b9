package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// Switch records tell of a wait only if it begins and ends while perf records. Package
// record adds the state of each thread at the start, and the time of the end.

// found applies a note on a thread that ran before the recording did.
func (p *replay) found(r *wire.Record) {
	t := p.tasks[r.TID]
	if t == nil || t.Begin != 0 { // perf has missed it, or has seen it start.
		return
	}
	if parent := p.tasks[r.Detail.ParentTID]; parent != nil && parent.serial < t.serial {
		t.Parent = parent.Thread
	}
	m := moment{Record: *r, task: t}
	if r.Dump != nil {
		m.stack, _ = p.unwound(r, t.process.space)
	}
	p.post(&m)
}

// bookFound begins the wait of a thread that has not switched yet. One that is ready may
// be running, so it has waited only if it is next switched in.
func (l *ledger) bookFound(m *moment) {
	t := m.task
	if t.since != 0 {
		return
	}
	if t.since, t.predates = m.Time, true; m.Kind == wire.FoundReady {
		return
	}
	if t.state = Blocked; t.leaving == nil {
		t.leaving = m.stack
	}
	if t.leaving == nil {
		l.unseenWaits++
	}
}

// stop ends the waits that go on past the recording.
func (l *ledger) stop(time uint64) {
	for _, t := range l.all {
		if t.state != Running && t.End == 0 && t.since < time {
			l.switchIn(t, time)
			l.observe(time)
		}
	}
}
