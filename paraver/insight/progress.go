package insight

import (
	"math"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A delivery is the calls in which a message is sent and arrives, as one of its two ends sees them.
type delivery struct {
	send, receive int32
	completed     int64 // This is the same as in its message at the sender's end, and otherwise atReceiver.
}

const atReceiver = math.MinInt64

// longWait is the least time in nanoseconds that counts as a wait for progress. Less may well be the transfer's.
const longWait = 200_000

// eager is the size in bytes below which a message leaves at once.
const eager = 1024

// linkProgress finds the waits for a partner that has posted its end of a message and then computes.
// Most MPI libraries move a large message only while both ranks are in MPI.
func (t *Trace) linkProgress(large []delivery) {
	const reach = 64 // The call that completes a send lies within this many after it.
	for _, d := range large {
		send, receive := d.send, d.receive
		from, to := t.lanes[t.calls[send].lane].calls, t.lanes[t.calls[receive].lane].calls
		if d.completed == atReceiver {
			t.awaitProgress(receive, interval{send, from.end})
			continue
		}
		if !t.calls[send].is(nonblocking) {
			t.awaitProgress(send, interval{to.first, receive + 1})
			continue
		}
		for k := send + 1; k < min(send+reach, from.end) && t.calls[k].begin < t.calls[receive].end; k++ {
			if c := &t.calls[k]; c.role == trace.Complete && (d.completed == 0 || c.clamp(d.completed) == d.completed) {
				t.awaitProgress(k, interval{to.first, receive + 1})
			}
		}
	}
}

// awaitProgress makes a call wait for one of a partner's, if the partner is outside its calls for most
// of the time that nothing else explains, and the call ends soon after the partner is back.
func (t *Trace) awaitProgress(waiter int32, partner interval) {
	c := &t.calls[waiter]
	if c.own() < longWait {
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
		t.need(waiter, partner.first+int32(back), forProgress)
	}
}
