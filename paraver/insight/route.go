package insight

import (
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A route is the calls in which a message is sent, is asked for and arrives. Each is
// an index among the calls of its lane, or -1.
type route struct{ send, posting, receive int }

// batchSize returns how many messages are taken together by inTurns.
func (r *recorder) batchSize() int { return max(min(8*len(r.logs), len(r.messages)), 1) }

// inTurns yields the index of each message once for each thread that sends or receives it, with that thread.
// In the order of time, the messages of a wide trace would each need other pages of the scratch file.
// So the threads take turns with a batch of messages. Each still sees its own in their order.
func (r *recorder) inTurns(yield func(thread int32, message int) bool) {
	turns, first := make([][]int32, len(r.logs)), 0
	for batch := range slices.Chunk(r.messages, r.batchSize()) {
		for k, m := range batch {
			turns[m.from] = append(turns[m.from], int32(k))
			if m.to != m.from {
				turns[m.to] = append(turns[m.to], int32(k))
			}
		}
		for thread, turn := range turns {
			for _, k := range turn {
				if !yield(int32(thread), first+int(k)) {
					return
				}
			}
			turns[thread] = turn[:0]
		}
		first += len(batch)
	}
}

// linkMessages makes a receive depend on its send, and a send on the posting
// of its receive if it lasted until then. It returns the ends of the messages that are not eager.
// Nothing that is decided in one thread's turn depends on whether another has had its own.
func (t *Trace) linkMessages() (large []delivery) {
	routes := scratch.Make[route](t.space, t.batchSize())
	defer scratch.Free(t.space, routes)
	for thread, i := range t.inTurns {
		m, r := &t.messages[i], &routes[i%len(routes)]
		if thread == min(m.from, m.to) {
			*r = findRoute(t.logs[m.from].calls, t.logs[m.to].calls, m)
		}
		switch {
		case r.send < 0 || r.receive < 0 || m.from == m.to:
		case thread == m.from:
			large = t.linkSend(m, *r, large)
		default:
			large = t.linkReceive(m, *r, large)
		}
	}
	return large
}

// findRoute finds a message among the calls of its sender and of its receiver, and marks those that it explains.
func findRoute(ours, theirs []call, m *message) route {
	r := route{send: sendingCall(ours, m.sent), receive: receivingCall(theirs, m.arrived, m.posted)}
	if r.send < 0 || r.receive < 0 {
		return r
	}
	r.posting = r.receive
	if c := &theirs[r.receive]; m.posted < c.begin || m.posted >= c.end {
		r.posting = receivingCall(theirs, m.posted, m.posted)
	}
	if r.posting >= 0 {
		theirs[r.posting].traits |= explained
	}
	ours[r.send].traits |= explained
	theirs[r.receive].traits |= explained
	return r
}

// linkSend does the sender's part for a message, and adds its end to the list if it is large.
func (t *Trace) linkSend(m *message, r route, large []delivery) []delivery {
	from, to := &t.lanes[t.logs[m.from].lane], &t.lanes[t.logs[m.to].lane]
	send, receive := from.calls.first+int32(r.send), to.calls.first+int32(r.receive)
	t.linkTo(send, receive)
	ours, theirs := from.log.calls, to.log.calls
	if k := blockedSend(ours, r.send, m); k >= 0 && r.posting >= 0 && theirs[r.posting].begin <= ours[k].end {
		t.need(from.calls.first+int32(k), to.calls.first+int32(r.posting), forReceiver)
	}
	if m.bytes < eager {
		return large
	}
	return scratch.Push(t.space, large, delivery{send, receive, m.completed})
}

// linkReceive is linkSend for the receiver.
func (t *Trace) linkReceive(m *message, r route, large []delivery) []delivery {
	from, to := &t.lanes[t.logs[m.from].lane], &t.lanes[t.logs[m.to].lane]
	send, receive := from.calls.first+int32(r.send), to.calls.first+int32(r.receive)
	t.linkFrom(send, receive, forSender)
	if probe := probeBefore(to.log.calls, m.sent, r.receive, r.posting); probe >= 0 {
		t.linkFrom(send, to.calls.first+int32(probe), forSender)
	}
	if m.bytes < eager || !t.calls[send].is(nonblocking) || t.calls[receive].own() < longWait {
		return large
	}
	return scratch.Push(t.space, large, delivery{send, receive, atReceiver})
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
func blockedSend(calls []call, send int, m *message) int {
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
