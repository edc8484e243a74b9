package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// The kernel may defer the user frames of a sample to a later record, which it writes when the
// thread returns to user space. A number called the cookie links the two. To stay in time order,
// all records that follow such a sample are held back until its frames arrive.

// A backlog holds records in time order, from the first one that still waits for its user frames.
type backlog []*resolvedRecord

// maxBacklog bounds the memory that a thread asleep in the kernel can tie up.
const maxBacklog = 1 << 20

// A deferralState matches the samples of one thread with their deferred user frames.
type deferralState struct {
	userChain *wire.Record      // This is the thread's latest record of user frames.
	waiting   []*resolvedRecord // These samples wait for their user frames, and share one cookie.
}

// joinDeferred gives a sample its stack if the user frames came before it.
func (p *replay) joinDeferred(m *resolvedRecord) {
	t := m.task
	if len(t.waiting) > 0 && t.waiting[0].Cookie != m.Cookie {
		p.abandon(t)
	}
	m.waiting = t.userChain == nil || t.userChain.Cookie != m.Cookie
	if !m.waiting {
		m.stack = p.chain(p.chain(nil, t.userChain, t), &m.Record, t)
	}
}

// deliver passes a record to the accumulator, or holds it back while it or an earlier record waits
// for user frames.
func (p *replay) deliver(m *resolvedRecord) {
	if len(p.held) == 0 && !m.waiting {
		p.accumulate(m)
		return
	}
	kept := *m
	p.held = append(p.held, &kept)
	if m.waiting {
		m.task.waiting = append(m.task.waiting, &kept)
	}
	if len(p.held) > maxBacklog {
		p.warnf("the user frames of a sample came too late to be joined to it")
		p.abandon(p.held[0].task)
	}
}

// deferred handles a record of user frames, and completes the samples that wait for it.
func (p *replay) deferred(r *wire.Record) {
	t := p.task(r.PID, r.TID)
	var user *Stack
	t.userChain = new(*r)
	if len(t.waiting) > 0 && t.waiting[0].Cookie == r.Cookie {
		user = p.chain(nil, r, t)
	}
	p.complete(t, user)
}

// abandon stops waiting for the user frames of a thread.
func (p *replay) abandon(t *task) { p.complete(t, nil) }

// complete gives the waiting samples of t their user frames, which may be nil, and passes on the
// records that they held back.
func (p *replay) complete(t *task, user *Stack) {
	for _, m := range t.waiting {
		m.HasLeaf = m.HasLeaf || user == nil && m.IP != 0 // Without user frames, the sampled instruction is still known.
		m.stack, m.waiting = p.chain(user, &m.Record, t), false
	}
	t.waiting = nil
	for len(p.held) > 0 && !p.held[0].waiting {
		p.accumulate(p.held[0])
		p.held[0], p.held = nil, p.held[1:]
	}
}

// finish releases what is still held at the end of the recording.
func (p *replay) finish() {
	for len(p.held) > 0 {
		p.abandon(p.held[0].task)
	}
}
