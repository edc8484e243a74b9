package perfdata

import "github.com/perfwarp/perfwarp/perfdata/internal/wire"

// The kernel may leave the user frames of a sample to a later record, written
// when the thread returns to its program. To stay in time order, all that
// follows such a sample is held back until then.

// A backlog holds moments in order, from the first that is still waiting.
type backlog []*moment

// maxBacklog bounds the memory that a thread asleep in the kernel can tie up.
const maxBacklog = 1 << 20

type deferralState struct {
	userChain *wire.Record // the last deferred record
	waiting   []*moment    // all with one cookie
}

// joinDeferred gives a sample its stack if the user frames came before it.
func (p *replay) joinDeferred(m *moment) {
	t := m.task
	if len(t.waiting) > 0 && t.waiting[0].Cookie != m.Cookie {
		p.abandon(t)
	}
	if m.waiting = t.userChain == nil || t.userChain.Cookie != m.Cookie; !m.waiting {
		m.stack = p.chain(p.chain(nil, t.userChain, t), &m.Record, t)
	}
}

// post passes a moment to the ledger, or holds it back.
func (p *replay) post(m *moment) {
	if len(p.held) == 0 && !m.waiting {
		p.book(m)
		return
	}
	kept := *m
	if p.held = append(p.held, &kept); m.waiting {
		m.task.waiting = append(m.task.waiting, &kept)
	}
	if len(p.held) > maxBacklog {
		p.warnf("the user frames of a sample came too late to be joined to it")
		p.abandon(p.held[0].task)
	}
}

func (p *replay) deferred(r *wire.Record) {
	t := p.task(r.PID, r.TID)
	var user *Stack
	if t.userChain = new(*r); len(t.waiting) > 0 && t.waiting[0].Cookie == r.Cookie {
		user = p.chain(nil, r, t)
	}
	p.complete(t, user)
}

// abandon stops waiting for the user frames of a thread.
func (p *replay) abandon(t *task) { p.complete(t, nil) }

func (p *replay) complete(t *task, user *Stack) {
	for _, m := range t.waiting {
		m.HasLeaf = m.HasLeaf || user == nil && m.IP != 0 // at least where it was
		m.stack, m.waiting = p.chain(user, &m.Record, t), false
	}
	t.waiting = nil
	for len(p.held) > 0 && !p.held[0].waiting {
		p.book(p.held[0])
		p.held[0], p.held = nil, p.held[1:]
	}
}

// finish releases what is still held at the end of the recording.
func (p *replay) finish() {
	for len(p.held) > 0 {
		p.abandon(p.held[0].task)
	}
}
