package otf2

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A thread turns the records of one location into events.
type thread struct {
	*translator
	*location
	follower *trace.Follower
	setting  setting
	now      int64

	// A counter is read only as a region is entered or left, so what happens between
	// those moments waits for the next one. A time is negative if nothing waits.
	waiting       bool
	born, forking int64
	pause         pause

	call          *trace.Region // This is the region that was entered last.
	outermost     *trace.Region // This is the last one that was entered outside all others.
	totals        []total       // These are indexed by counter.
	sends         int           // This counts the mailbox's sends that have been passed on.
	collectives   int           // This counts its non-blocking collectives likewise.
	remote        map[int32]uint32
	stack         []*trace.Region
	event, amount trace.Event
	message       trace.MessageDetail
	operation     trace.OperationDetail
}

// A pause is a time in which the thread is in a state of its own, whatever its regions say.
type pause struct {
	state      *trace.Region // It is nil if there is no pause.
	begin, end int64
}

// A total is the last reading of a counter. Its value is negative before the first.
type total struct{ value, time int64 }

func (t *translator) start(l *location) *thread {
	own := &thread{
		translator: t, location: l, follower: &t.followers[l.thread], born: -1, forking: -1,
		totals: slices.Repeat([]total{{-1, -1}}, len(t.counters)), remote: map[int32]uint32{},
	}
	own.follower.NoBursts = t.want&trace.Burst == 0
	switch {
	case l.kind == streamLocation:
		own.setting = onStream
	case l.worker:
		own.setting = onWorker
	}
	if own.isMain() {
		t.teams = t.teams[:0]
	}
	return own
}

func (t *thread) isMain() bool { return t.threads[t.thread].Index == 0 }

func (t *thread) place() perfwarp.Place { return perfwarp.Place{File: t.pathOf(t.location, ".evt")} }

// follow turns the next records into events.
func (t *thread) follow(records []record) error {
	zero, tickLength, end, deepest := t.zero, t.tickLength, t.end, t.Limits.Depth
	for i := range records {
		r := &records[i]
		now := nanoseconds(int64(r.tick-zero), tickLength)
		if now > end {
			t.now = end
			return nil
		}
		if now == latest || now < t.now {
			return diag.Errorf(t.place(), "the file or the clock is damaged: tick %d lies decades from the beginning of the run", r.tick)
		}
		t.now = now
		switch r.kind {
		case enter:
			t.enter(t.region(r.index, t.setting), nil)
		case leave:
			t.leave(t.region(r.index, t.setting))
		case reading:
			t.count(r)
		case contextEnter, contextLeave, sample:
			if err := t.unwind(r); err != nil {
				return err
			}
		case send, sendStart, receive, receiveComplete, collectiveEnd, collectivePost, collectiveComplete, windowCollective:
			t.communicate(r)
		default:
			t.change(r)
		}
		if t.follower.Depth() > deepest {
			return diag.At(t.place(), diag.Limit("open regions", int64(t.Limits.Depth), "Limits.Depth"))
		}
	}
	return nil
}

// enter enters a region, after the frames of the call stack that lead to it.
func (t *thread) enter(r *trace.Region, frames []*trace.Region) {
	if t.follower.Depth() == 0 {
		t.outermost = r
	}
	t.catchUp()
	if r.Role == trace.Part && t.setting == onWorker && frames == nil {
		frames = t.forkedFrom()
	}
	t.call = r
	t.follower.EnterBelow(t.now, r, frames)
}

func (t *thread) leave(r *trace.Region) {
	t.catchUp()
	depth := t.follower.Depth()
	t.follower.Leave(t.now, r)
	if t.follower.Depth() == depth && !t.warnings.Has(strayLeave) {
		t.warnings.Addf(t.place(), strayLeave, r.Name)
	}
}

const strayLeave = "%q is left though it is not open, which was ignored"

// catchUp passes on the changes of state that were held back until the counters were read.
func (t *thread) catchUp() {
	if t.waiting || len(t.totals) > 0 {
		t.giveWaiting()
	}
}

func (t *thread) giveWaiting() {
	// No counter is read as a thread begins. The first reading stands in if it is taken on
	// entering the program's own code, before which only the runtime has run.
	if t.born >= 0 {
		t.giveCounters(t.outermost != nil && t.outermost.Role.IsCode())
		t.follower.Begin(t.born)
	}
	if p := &t.pause; p.state != nil && p.begin < t.now {
		t.giveCounters(false)
		t.follower.Pause(p.state, p.begin, min(p.end, t.now))
		p.begin = t.now
		if p.end <= t.now {
			p.state = nil
		}
	}
	t.giveCounters(true)
	if t.forking >= 0 {
		t.noteTeam()
		t.follower.Enter(t.forking, t.define(forked))
	}
	t.born, t.forking, t.waiting = -1, -1, t.pause.state != nil
}

// giveCounters tells the follower the totals that were read just now. All others are unknown.
func (t *thread) giveCounters(known bool) {
	for i, total := range t.totals {
		if !known || total.time != t.now {
			total.value = -1
		}
		t.follower.Count(i, total.value)
	}
}

func (t *thread) count(r *record) {
	i := t.counterOf[r.index]
	if i < 0 || !r.flag {
		return
	}
	if last := t.totals[i].value; last >= 0 && int64(r.value) >= last {
		t.add(t.counters[i], r.value-uint64(last))
	}
	t.totals[i] = total{int64(r.value), t.now}
}

// add charges an amount to the innermost region.
func (t *thread) add(m *calltree.Metric, amount uint64) {
	if t.want&trace.Amount != 0 && int64(amount) > 0 {
		e := &t.amount
		e.Kind, e.Thread, e.Time, e.End, e.Metric, e.Value = trace.Amount, t.thread, t.now, t.now, m, int64(amount)
		t.visit(e)
	}
}

func (t *thread) emit(e trace.Event) {
	t.event, t.event.Thread = e, t.thread
	t.visit(&t.event)
}

// change handles a record that changes the thread's state without a region.
func (t *thread) change(r *record) {
	switch {
	case r.kind == fork:
		if t.forking >= 0 {
			t.catchUp()
		}
		t.forking, t.waiting = t.now, true
	case r.kind == join && t.forking >= 0: // Nothing has happened in it.
		t.forking = -1
	case r.kind == join: // The reading at the end of the thread's own part stands in for one here.
		t.follower.Leave(t.now, t.define(forked))
	case r.kind == measurementSwitch && r.flag:
		t.startPause(switchedOff, math.MaxInt64)
	case r.kind == measurementSwitch:
		t.endPause(trace.Untraced)
	case r.kind == bufferFlush:
		t.startPause(flushing, t.time(t.location, r.value))
	case t.setting == onStream && (r.kind == put || r.kind == get) && t.follower.Depth() == 0:
		t.enter(t.define(copying), nil)
	case t.setting == onStream && r.kind == accessComplete:
		t.follower.Leave(t.now, t.define(copying))
	case t.setting != onHost:
	case r.kind == programBegin, r.kind == threadBegin:
		t.endPause(trace.Absent)
		if t.outermost == nil && t.born < 0 {
			t.born, t.waiting = t.now, true
		}
	case r.kind == threadEnd && !t.isMain() && t.follower.Depth() == 0: // Score-P may give the location to a later thread.
		t.startPause(ended, math.MaxInt64)
	}
}

func (t *thread) startPause(state trace.Region, end int64) {
	if t.pause.state != nil && t.pause.end > t.now {
		return
	}
	if t.pause.state != nil {
		t.catchUp()
	}
	t.pause, t.waiting = pause{t.define(state), t.now, end}, true
}

func (t *thread) endPause(role trace.Role) {
	if t.pause.state != nil && t.pause.state.Role == role {
		t.pause.end = min(t.pause.end, t.now)
	}
}

// noteTeam remembers where the main thread is as it forks, unless that is as before.
func (t *thread) noteTeam() {
	t.stack = t.follower.AppendStack(t.stack[:0])
	isFork := func(r *trace.Region) bool { return r.Role == trace.Fork }
	if n := len(t.teams); t.isMain() && !slices.ContainsFunc(t.stack, isFork) && (n == 0 || !slices.Equal(t.teams[n-1].stack, t.stack)) {
		t.teams = append(t.teams, team{t.forking, t.shared(t.stack)})
	}
}

// shared returns a copy of a stack that never changes. Most programs fork from a few places, so it reuses recent copies.
func (t *thread) shared(stack []*trace.Region) []*trace.Region {
	const reach = 64
	for _, earlier := range slices.Backward(t.teams[max(len(t.teams)-reach, 0):]) {
		if slices.Equal(earlier.stack, stack) {
			return earlier.stack
		}
	}
	return slices.Clone(stack)
}

// forkedFrom returns the main thread's regions around the parallel one that a worker enters,
// or nil if the worker is in one already.
func (t *thread) forkedFrom() []*trace.Region {
	i := sort.Search(len(t.teams), func(i int) bool { return t.teams[i].since > t.now })
	if depth := t.follower.Depth(); i == 0 || depth > 1 || depth == 1 && t.outermost.Role != trace.Idle {
		return nil
	}
	return t.teams[i-1].stack
}

// unwind handles a record that comes with a call stack.
func (t *thread) unwind(r *record) error {
	if r.kind == sample && t.want&trace.Sample == 0 {
		return nil
	}
	t.stack = t.stack[:0]
	for i := r.index; i >= 0; i = t.contexts.index(t.contexts.list[i].parent) {
		region := t.regions.index(t.contexts.list[i].region)
		switch {
		case region < 0 || len(t.stack) == len(t.contexts.list):
			return diag.Errorf(perfwarp.Place{File: t.stem + ".def"}, "the file is damaged: a calling context has no region, or is its own ancestor")
		case len(t.stack) == t.Limits.Depth:
			return diag.At(t.place(), diag.Limit("frames in a stack", int64(t.Limits.Depth), "Limits.Depth"))
		}
		t.stack = append(t.stack, t.region(region, t.setting))
	}
	frames := t.stack
	t.stack = nil // Entering may need a stack of its own.
	slices.Reverse(frames)
	switch last := len(frames) - 1; r.kind {
	case contextEnter:
		t.enter(frames[last], frames[:last])
	case contextLeave:
		t.leave(frames[last])
	default:
		t.emit(trace.Event{Kind: trace.Sample, Time: t.now, End: t.now, Stack: frames})
	}
	t.stack = frames
	return nil
}

func (t *thread) communicate(r *record) {
	switch r.kind {
	case send, sendStart:
		t.add(t.sent, r.value)
		t.send()
	case receive, receiveComplete:
		t.add(t.received, r.value)
	case collectiveEnd, collectiveComplete:
		t.add(t.sent, r.value)
		t.add(t.received, r.second)
		if r.kind == collectiveEnd {
			t.operate(r)
		}
	case collectivePost:
		if t.mail != nil && t.collectives < len(t.mail[t.thread].collectives) {
			t.operate(&t.mail[t.thread].collectives[t.collectives])
		}
		t.collectives++
	case windowCollective:
		t.operate(r)
	}
}

// send gives the next message of the mailbox, if its receive is known.
func (t *thread) send() {
	if t.mail == nil || t.sends >= len(t.mail[t.thread].sends) {
		return
	}
	s := &t.mail[t.thread].sends[t.sends]
	t.sends++
	if r := s.other; r != nil {
		t.message = trace.MessageDetail{Receiver: int(r.thread), Posted: r.called, Completed: s.completed, Bytes: s.bytes, Tag: int64(s.tag)}
		t.emit(trace.Event{Kind: trace.Message, Time: s.called, End: r.recorded, Message: &t.message})
	}
}

// operate passes on the communicator and the root of a collective call.
func (t *thread) operate(r *record) {
	const ownRoot, rootInOwnGroup = undefined - 1, undefined - 2
	// MPI_Init and MPI_Finalize are calls of all processes, whichever communicators they make and free.
	if t.mail == nil || r.kind == 0 || t.call == nil || strings.HasPrefix(t.call.Name, "MPI_Init") || t.call.Name == "MPI_Finalize" {
		return
	}
	t.operation = trace.OperationDetail{Object: t.objectOf(r.index, t.rank)}
	switch {
	case r.kind == windowCollective:
		t.operation.Object = int64(1+len(t.communicators.list)+t.ranks) + int64(uint32(r.index))
	case r.index < 0:
		return
	case t.communicators.list[r.index].second != undefined:
		t.operation.Between, t.operation.Root = true, r.rank == ownRoot
	case r.rank < rootInOwnGroup:
		t.operation.Root = t.peer(t.location, r.index, r.rank, t.remote) == t.rank
	}
	t.emit(trace.Event{Kind: trace.Operation, Time: t.now, End: t.now, Operation: &t.operation})
}

// finish ends the thread at its last record.
func (t *thread) finish() {
	if t.pause.state != nil && t.pause.end == math.MaxInt64 && t.pause.state.Role == trace.Absent {
		t.now, t.pause.state = t.pause.begin, nil
	}
	// As at its beginning, the last reading stands in if it is taken on leaving the program's own code.
	if t.outermost != nil && t.outermost.Role.IsCode() && t.follower.Depth() == 0 {
		for i := range t.totals {
			t.totals[i].time = t.now
		}
	}
	t.catchUp()
	if t.follower.Depth() > 0 && !t.cut {
		t.warnings.Addf(t.place(), "%q is never left, so it ends with its thread's last event", t.follower.AppendStack(nil)[0].Name)
	}
	t.follower.Finish(t.now)
	t.header.End = max(t.header.End, t.now)
}
