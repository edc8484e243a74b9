package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// Switch records describe a wait only if it begins and ends while perf is recording. Package
// record therefore adds notes with the state of each thread at the start, and the time at which
// recording stopped. This file applies those notes.

// found applies a note about a thread that existed before the recording began.
func (p *replay) found(r *wire.Record) {
	t := p.tasks[r.TID]
	if t == nil || t.Begin != 0 { // perf either did not record this thread, or saw it start.
		return
	}
	if parent := p.tasks[r.Detail.ParentTID]; parent != nil && parent.serial < t.serial {
		t.Parent = parent.Thread
	}
	m := resolvedRecord{Record: *r, task: t}
	if r.Dump != nil {
		m.stack, _ = p.unwound(r, t.process.space)
	}
	p.deliver(&m)
}

// addFound begins the wait of a thread that has no switch record yet. A thread that is ready may
// in fact be running, so it counts as having waited only if its next record switches it in.
func (l *accumulator) addFound(m *resolvedRecord) {
	t := m.task
	if t.since != 0 {
		return
	}
	t.since, t.predates = m.Time, true
	if m.Kind == wire.FoundReady {
		return
	}
	t.state = Blocked
	if t.leaving == nil {
		t.leaving = m.stack
	}
	if t.leaving == nil {
		l.unseenWaits++
	}
}

// stop ends the waits that go on past the recording.
func (l *accumulator) stop(time uint64) {
	for _, t := range l.all {
		if t.state != Running && t.End == 0 && t.since < time {
			l.switchIn(t, time)
			l.includeTime(time)
		}
	}
}
