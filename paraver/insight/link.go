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
	t.linkTo(sender, receiver)
	t.linkFrom(sender, receiver, why)
}

// linkTo is the sender's half of a link.
func (t *Trace) linkTo(sender, receiver int32) {
	from := &t.calls[sender]
	from.sendsTo = cmp.Or(from.sendsTo, 1+t.calls[receiver].lane)
}

// linkFrom is the receiver's half of a link.
func (t *Trace) linkFrom(sender, receiver int32, why reason) {
	to := &t.calls[receiver]
	t.links = scratch.Push(t.space, t.links, link{sender, to.link})
	to.link = int32(len(t.links) - 1)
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
