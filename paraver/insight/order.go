package insight

import (
	"context"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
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
type order struct {
	*Trace
	steps []int32 // This has the step of each call, from 1.
	moves []move  // In this order, each call is left after those that it needs have begun.

	floors   []int32  // This has the least step that each call may open. It is nil in the first walk.
	arrivals []int32  // This has the step in which a thread reaches each call, or 0 until then.
	cursors  []cursor // Each lane has one.
	gathered []gathering
	ready    []int32           // These lanes may be able to go on.
	sleepers map[int32][]int32 // These lanes wait for a call to begin.
}

type cursor struct {
	step    int32 // The last call ended in this step.
	next    int32 // This is the next call.
	link    int32 // This is that call's first link whose sender may not have arrived.
	sendsTo int32 // This is that of the send that opened the step, or 0 once the step is closed.
}

// A move is a thread's arrival at a call, or its leaving.
type move struct {
	call   int32
	leaves bool
	opens  bool // The arrival starts a step.
}

type gathering struct {
	step    int32 // This is the latest step in which a member has arrived.
	missing int32
}

func newOrder(ctx context.Context, t *Trace) (*order, error) {
	o, err := walk(ctx, t, nil)
	if err != nil {
		return nil, err
	}
	if floors := o.fitInTime(); floors != nil {
		scratch.Free(t.space, o.steps, o.arrivals)
		scratch.Free(t.space, o.moves)
		o, err = walk(ctx, t, floors)
		if err != nil {
			return nil, err
		}
	}
	scratch.Free(t.space, o.arrivals, o.floors)
	return &order{Trace: t, steps: o.steps, moves: o.moves}, nil
}

func walk(ctx context.Context, t *Trace, floors []int32) (*order, error) {
	o := &order{
		Trace: t, floors: floors, moves: scratch.Make[move](t.space, 2*len(t.calls))[:0],
		steps: scratch.Make[int32](t.space, len(t.calls)), arrivals: scratch.Make[int32](t.space, len(t.calls)),
		cursors: make([]cursor, len(t.lanes)), gathered: scratch.Make[gathering](t.space, len(t.meetings)), sleepers: make(map[int32][]int32),
	}
	for i, m := range t.meetings {
		o.gathered[i].missing = m.members.end - m.members.first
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
	if o.arrivals[c.next] == 0 {
		o.arrive(c)
	}
	for ; c.link != 0; c.link = o.links[c.link].next {
		if !o.hasArrived(o.links[c.link].sender, lane) {
			return false
		}
	}
	at := &o.calls[c.next]
	if at.meeting >= 0 {
		return o.gathered[at.meeting].missing == 0
	}
	return at.cause < 0 || o.hasArrived(at.cause, lane)
}

// hasArrived reports whether a call has begun, and otherwise lets a lane sleep until it has.
func (o *order) hasArrived(call, lane int32) bool {
	if o.arrivals[call] == 0 {
		o.sleepers[call] = append(o.sleepers[call], lane)
	}
	return o.arrivals[call] != 0
}

func (o *order) arrive(c *cursor) {
	at, before := &o.calls[c.next], c.step
	switch {
	case at.meeting >= 0, at.role == exit, at.role == trace.Exchange:
		c.step, c.sendsTo = c.step+1, 0
	case at.sendsTo == 0:
	case c.sendsTo == 0, at.role == trace.Send && !at.is(nonblocking) && at.sendsTo == c.sendsTo:
		c.step, c.sendsTo = c.step+1, at.sendsTo
	}
	o.moves = append(o.moves, move{call: c.next, opens: c.step > before})
	if o.floors != nil {
		c.step = max(c.step, o.floors[c.next])
	}
	o.arrivals[c.next], c.link = max(c.step, 1), at.link
	if len(o.sleepers) > 0 && (at.sendsTo != 0 || at.is(awaited)) {
		o.ready = append(o.ready, o.sleepers[c.next]...)
		delete(o.sleepers, c.next)
	}
	if at.meeting >= 0 {
		g := &o.gathered[at.meeting]
		g.step, g.missing = max(g.step, c.step), g.missing-1
		if g.missing == 0 {
			members := o.meetings[at.meeting].members
			for _, member := range o.members[members.first:members.end] {
				o.ready = append(o.ready, o.calls[member].lane)
			}
		}
	}
}

func (o *order) leave(c *cursor) {
	at := &o.calls[c.next]
	for send := range o.senders(c.next) {
		c.step = max(c.step, o.arrivals[send])
	}
	if at.meeting >= 0 {
		c.step = max(c.step, o.gathered[at.meeting].step)
	}
	closes := at.link != 0 || (at.role == trace.Complete || at.role == trace.Receive && !at.is(nonblocking)) && c.sendsTo != 0
	if closes {
		c.sendsTo = 0
	}
	if closes || at.sendsTo != 0 || at.meeting >= 0 || at.role == trace.Exchange || at.role == exit {
		c.step = max(c.step, 1)
		o.steps[c.next] = c.step
	}
	o.moves = append(o.moves, move{call: c.next, leaves: true})
	c.next++
}
