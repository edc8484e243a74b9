package insight

import "github.com/perfwarp/perfwarp/calltree/trace"

// linkProgress finds the waits for a partner that has posted its end of a message and then computes.
// Most MPI libraries move a large message only while both ranks are in MPI.
func (t *Trace) linkProgress() {
	const (
		eager = 1024 // A message of fewer bytes leaves at once.
		reach = 64   // The call that completes a send lies within this many after it.
	)
	for _, m := range t.messages {
		if m.bytes < eager || m.from == m.to {
			continue
		}
		from, to := t.lanes[t.logs[m.from].lane].calls, t.lanes[t.logs[m.to].lane].calls
		i, j := sendingCall(t.calls[from.first:from.end], m.sent), receivingCall(t.calls[to.first:to.end], m.arrived, m.posted)
		if i < 0 || j < 0 {
			continue
		}
		send, receive := from.first+int32(i), to.first+int32(j)
		if !t.calls[send].is(nonblocking) {
			t.awaitProgress(send, interval{to.first, receive + 1})
			continue
		}
		t.awaitProgress(receive, interval{send, from.end})
		for k := send + 1; k < min(send+reach, from.end) && t.calls[k].begin < m.arrived; k++ {
			if t.calls[k].role == trace.Complete {
				t.awaitProgress(k, interval{to.first, receive + 1})
			}
		}
	}
}

// awaitProgress makes a call wait for one of a partner's, if the partner is outside its calls for most
// of the time that nothing else explains, and the call ends soon after the partner is back.
func (t *Trace) awaitProgress(waiter int32, partner interval) {
	const shortest = 200_000 // Less time than this may well be the transfer's.
	c := &t.calls[waiter]
	if c.own() < shortest {
		return
	}
	unexplained := span{c.begin + c.wait, c.end}
	calls := t.calls[partner.first:partner.end]
	back := firstAfter(calls, unexplained.begin+unexplained.length()/2)
	if back == 0 || back == len(calls) || !calls[back].is(inMPI) {
		return
	}
	away := unexplained.cut(span{calls[back-1].end, calls[back].begin})
	if calls[back].begin <= c.end && 3*away.length() >= 2*unexplained.length() {
		t.need(waiter, partner.first+int32(back))
	}
}
