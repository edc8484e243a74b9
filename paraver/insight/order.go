package insight

import (
	"context"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// An order puts the calls of a trace into logical steps by happened-before,
// after Isaacs et al., "Combing the communication hairball" (2014):
//
//   - sends with no receive between them share a step, the one after the thread's last;
//   - a receive is in the step of its send, or in the thread's own if that is later;
//   - a meeting is one step for all, after the last of any member;
//   - any other call belongs to the next step of its thread.
//
// That gives each call its earliest step. Where some threads skip rounds, it
// would set their next burst beside the others' short rounds and call it late,
// so a second walk moves each step that has slack to where it fits in time.
//
// The same walk replays the run on an ideal network, where calls only wait.
type order struct {
	*Trace
	steps []int32 // of each call, from 1
	ideal int64   // the length of the replay

	floors   []int32   // for each call, the least step that it may open; nil in the first walk
	moves    []move    // in the order of the walk
	arrivals []arrival // of each call
	cursors  []cursor  // of each lane
	gathered []gathering
	ready    []int32           // lanes that may be able to go on
	sleepers map[int32][]int32 // lanes, by the send that they need
}

// An arrival is when a thread reaches a call, in steps and in the replay. Its
// step is 0 until then.
type arrival struct {
	step  int32
	ideal int64
}

func (a arrival) later(b arrival) arrival { return arrival{max(a.step, b.step), max(a.ideal, b.ideal)} }

type cursor struct {
	arrival       // at the end of the last call
	next    int32 // call
	senders int   // of that call that are known to have arrived
	worked  int64
	sendsTo int32 // of the send that opened the step; 0 once it is closed
}

// A move is a thread's arrival at a call, or its leaving.
type move struct {
	call   int32
	leaves bool
	opens  bool // the arrival starts a step
}

type gathering struct {
	arrival // the latest
	missing int
}

func newOrder(ctx context.Context, t *Trace) (*order, error) {
	o, err := walk(ctx, t, nil)
	if err != nil {
		return nil, err
	}
	if floors := o.fitInTime(); floors != nil {
		if o, err = walk(ctx, t, floors); err != nil {
			return nil, err
		}
	}
	return &order{Trace: t, steps: o.steps, ideal: o.ideal}, nil // without the state of the walk
}

func walk(ctx context.Context, t *Trace, floors []int32) (*order, error) {
	o := &order{
		Trace: t, floors: floors, moves: make([]move, 0, 2*len(t.calls)),
		steps: make([]int32, len(t.calls)), arrivals: make([]arrival, len(t.calls)),
		cursors: make([]cursor, len(t.lanes)), gathered: make([]gathering, len(t.meetings)), sleepers: make(map[int32][]int32),
	}
	for i, m := range t.meetings {
		o.gathered[i].missing = len(m.calls)
	}
	for i, l := range t.lanes {
		o.cursors[i].next, o.ready = l.calls.first, append(o.ready, int32(i))
	}
	for n := 0; len(o.ready) > 0 || o.breakCycle(); n++ {
		if n%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		lane := o.ready[len(o.ready)-1]
		o.ready = o.ready[:len(o.ready)-1]
		for c := &o.cursors[lane]; c.next < t.lanes[lane].calls.end && o.canLeave(lane); {
			o.leave(c)
		}
	}
	o.fillSteps()
	return o, nil
}

// fillSteps puts the exits, which end the lanes, into one last step, and each
// call that has no step into the next.
func (o *order) fillSteps() {
	var last int32
	for _, c := range o.cursors {
		last = max(last, c.step)
	}
	for i := len(o.steps) - 1; i >= 0; i-- {
		if o.calls[i].role == exit {
			o.steps[i] = last
		} else if o.steps[i] == 0 {
			o.steps[i] = o.steps[i+1]
		}
	}
}

// breakCycle lets the call that ended first go on without its partners. Cycles
// come from calls that were matched wrongly, and from collectives that let a
// member run ahead. It reports whether any call was left.
func (o *order) breakCycle() bool {
	first := -1
	for i, c := range o.cursors {
		if c.next < o.lanes[i].calls.end && (first < 0 || o.calls[c.next].end < o.calls[o.cursors[first].next].end) {
			first = i
		}
	}
	if first >= 0 {
		o.leave(&o.cursors[first])
		o.ready = append(o.ready, int32(first))
	}
	return first >= 0
}

// canLeave arrives at a lane's next call, and reports whether its partners have too.
func (o *order) canLeave(lane int32) bool {
	c := &o.cursors[lane]
	if o.arrivals[c.next].step == 0 {
		o.arrive(c)
	}
	for senders := o.senders[c.next]; c.senders < len(senders); c.senders++ {
		if send := senders[c.senders]; o.arrivals[send].step == 0 {
			o.sleepers[send] = append(o.sleepers[send], lane)
			return false
		}
	}
	m := o.calls[c.next].meeting
	return m < 0 || o.gathered[m].missing == 0
}

func (o *order) arrive(c *cursor) {
	at := &o.calls[c.next]
	c.ideal, c.worked = c.ideal+at.worked-c.worked, at.worked
	before := c.step
	switch {
	case at.meeting >= 0, at.role == exit, at.role == trace.Exchange:
		c.step, c.sendsTo = c.step+1, 0
	case at.sendsTo == 0:
	case c.sendsTo == 0, at.role == trace.Send && at.sendsTo == c.sendsTo:
		c.step, c.sendsTo = c.step+1, at.sendsTo
	}
	o.moves = append(o.moves, move{call: c.next, opens: c.step > before})
	if o.floors != nil {
		c.step = max(c.step, o.floors[c.next])
	}
	o.arrivals[c.next] = arrival{max(c.step, 1), c.ideal}
	if at.sendsTo != 0 {
		o.ready = append(o.ready, o.sleepers[c.next]...)
		delete(o.sleepers, c.next)
	}
	if at.meeting >= 0 {
		g := &o.gathered[at.meeting]
		g.arrival, g.missing = g.later(c.arrival), g.missing-1
		if g.missing == 0 {
			for _, member := range o.meetings[at.meeting].calls {
				o.ready = append(o.ready, o.calls[member].lane)
			}
		}
	}
}

func (o *order) leave(c *cursor) {
	at, senders := &o.calls[c.next], o.senders[c.next]
	for _, send := range senders {
		c.arrival = c.later(o.arrivals[send])
	}
	if at.meeting >= 0 {
		m, all := &o.meetings[at.meeting], o.gathered[at.meeting].arrival
		switch {
		case m.role == trace.AllToAll, m.role == trace.ToRoot && c.next == m.root:
		case m.role == trace.FromRoot:
			all.ideal = o.arrivals[m.root].ideal
		case at.cause >= 0:
			all.ideal = o.arrivals[at.cause].ideal
		default:
			all.ideal = 0
		}
		c.arrival = c.later(all)
	}
	closes := senders != nil || at.role == trace.Complete && c.sendsTo != 0
	if closes {
		c.sendsTo = 0
	}
	if closes || at.sendsTo != 0 || at.meeting >= 0 || at.role == trace.Exchange || at.role == exit {
		c.step = max(c.step, 1)
		o.steps[c.next] = c.step
	}
	o.moves, o.ideal = append(o.moves, move{call: c.next, leaves: true}), max(o.ideal, c.ideal)
	c.next, c.senders = c.next+1, 0
}
