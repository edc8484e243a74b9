package insight

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A link says that a call cannot end before another has begun. The links of one call form a list.
type link struct{ sender, next int32 }

// senders yields the calls that a call has a link from.
func (t *Trace) senders(call int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i := t.calls[call].link; i != 0 && yield(t.links[i].sender); {
			i = t.links[i].next
		}
	}
}

// link makes one call depend on another, as a receive does on its send.
func (t *Trace) link(sender, receiver int32, why reason) {
	from, to := &t.calls[sender], &t.calls[receiver]
	t.links = scratch.Push(t.space, t.links, link{sender, to.link})
	to.link, from.sendsTo = int32(len(t.links)-1), cmp.Or(from.sendsTo, 1+to.lane)
	t.need(receiver, sender, why)
}

// need records that a call cannot end before another has begun.
func (t *Trace) need(waiter, cause int32, why reason) {
	c, arrival := &t.calls[waiter], t.calls[cause].begin
	if arrival > c.end {
		t.skewed++
	}
	c.traits |= explained
	if wait := min(arrival, c.end) - c.begin; wait > c.wait && c.lane != t.calls[cause].lane {
		c.wait, c.cause, c.reason = wait, cause, why
		t.calls[cause].traits |= awaited
	}
}

// linkMessages makes a receive depend on its send, and a send on the posting
// of its receive if it lasted until then. It returns the messages that are not eager.
func (t *Trace) linkMessages() (large []delivery) {
	for _, m := range t.messages {
		from, to := t.lanes[t.logs[m.from].lane].calls, t.lanes[t.logs[m.to].lane].calls
		ours, theirs := t.calls[from.first:from.end], t.calls[to.first:to.end]
		i, j := sendingCall(ours, m.sent), receivingCall(theirs, m.arrived, m.posted)
		if i < 0 || j < 0 {
			continue
		}
		posting := j
		if m.posted < theirs[j].begin || m.posted >= theirs[j].end {
			posting = receivingCall(theirs, m.posted, m.posted)
		}
		if posting >= 0 {
			theirs[posting].traits |= explained
		}
		ours[i].traits, theirs[j].traits = ours[i].traits|explained, theirs[j].traits|explained
		if m.from == m.to {
			continue
		}
		send := from.first + int32(i)
		t.link(send, to.first+int32(j), forSender)
		if m.bytes >= eager {
			large = scratch.Push(t.space, large, delivery{send, to.first + int32(j), m.completed})
		}
		if probe := probeBefore(theirs, m.sent, j, posting); probe >= 0 {
			t.link(send, to.first+int32(probe), forSender)
		}
		if k := blockedSend(ours, i, m); k >= 0 && posting >= 0 && theirs[posting].begin <= ours[k].end {
			t.need(from.first+int32(k), to.first+int32(posting), forReceiver)
		}
	}
	return large
}

// probeBefore returns the probe that found a message just before one of the calls that receive it, or -1.
func probeBefore(calls []call, sent int64, receives ...int) int {
	const reach = 4
	for _, receive := range receives {
		for i := receive - 1; i >= max(0, receive-reach); i-- {
			c := &calls[i]
			if c.role == trace.Probe && c.link == 0 && sent <= c.end {
				return i
			}
			if c.role != trace.Local && c.role != trace.Probe && (c.role != trace.Complete || c.link != 0) {
				break
			}
		}
	}
	return -1
}

// blockedSend returns the call in which a sender may wait for the receive to be posted, or -1.
// For a send that does not block, that is the call which completes it, or if the trace
// does not tell, the one which waits for requests at that time.
func blockedSend(calls []call, send int, m message) int {
	switch c := &calls[send]; {
	case m.completed > 0:
		return receivingCall(calls, m.completed, -1)
	case c.role != trace.Send && c.role != trace.Exchange:
		return -1
	case !c.is(nonblocking):
		return send
	case m.posted <= c.end:
		return -1
	}
	if k := sendingCall(calls, m.posted); k >= 0 && calls[k].role == trace.Complete {
		return k
	}
	return -1
}

// linkSignals makes each call that awaits a signal depend on the last call of another thread that gives it meanwhile.
func (t *Trace) linkSignals() {
	var given trace.Signal
	for i := range t.calls {
		given |= t.calls[i].signals
	}
	for signal := trace.Signal(1); signal <= trace.WindowUnlock; signal <<= 1 {
		if given&signal == 0 {
			continue
		}
		scope := func(l lane) [2]int {
			if signal >= trace.Exposure {
				return [2]int{l.program}
			}
			return [2]int{l.program, l.Rank}
		}
		for lanes := range runs(t.lanes, scope) {
			t.linkSignal(signal, interval{lanes[0].calls.first, lanes[len(lanes)-1].calls.end})
		}
	}
}

func (t *Trace) linkSignal(signal trace.Signal, calls interval) {
	const reach = 8 // This many signals of the thread's own are passed over.
	var givers []int32
	for i := calls.first; i < calls.end; i++ {
		if t.calls[i].signals&signal != 0 {
			givers = scratch.Push(t.space, givers, i)
		}
	}
	t.sortByBegin(givers)
	for i := calls.first; i < calls.end; i++ {
		c := &t.calls[i]
		if c.awaits&signal == 0 {
			continue
		}
		end := sort.Search(len(givers), func(k int) bool { return t.calls[givers[k]].begin > c.end })
		for _, giver := range slices.Backward(givers[max(end-reach, 0):end]) {
			if g := &t.calls[giver]; g.lane != c.lane && g.begin > c.begin {
				t.link(giver, i, forSignal)
				break
			}
		}
	}
}

// findBlind marks the calls that need a message which the trace lacks, and counts the receives.
func (t *Trace) findBlind() {
	// A call with no partner at all, as at the edge of a grid, returns within this time.
	const atOnce = 50_000
	for _, l := range t.lanes {
		// A wait for requests may hold a receive that has no message, until the thread posts its next ones.
		lacking, waited := false, false
		for i := range l.log.calls {
			c := &l.log.calls[i]
			switch c.role {
			case trace.Receive:
				t.receives++
				if !c.is(explained) {
					t.unmatched++
				}
				if c.is(nonblocking) {
					lacking, waited = lacking && !waited || !c.is(explained), false
				}
			case trace.Complete:
				waited = true
			case trace.Send, trace.Exchange, trace.Probe:
			default:
				continue
			}
			if !c.is(explained|nonblocking) && (t.sent == 0 || c.length() > atOnce && (c.role != trace.Complete || lacking)) {
				c.traits |= blind
			}
		}
	}
}
