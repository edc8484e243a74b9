package insight

import (
	"cmp"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A burst is one stretch of computation.
type burst struct {
	span
	instructions, cycles int64 // The first is negative unless both are known.
	site                 int32 // This is an index of Trace.sites.
	row                  int32 // This is its row in Trace.table, or negative.
	label                int32 // This is the cluster id that the trace gives it, or -1.
}

// summedRow is the row of a stretch of short bursts that the tracer recorded only in sum.
const summedRow = -2

// A call is a stretch in which a thread may depend on others: a call of a parallel
// runtime, or a stand-in for one that the trace only implies.
type call struct {
	span
	name            int32
	object          int32 // This is its communicator.
	role            trace.Role
	traits          traits
	awaits, signals trace.Signal

	// The rest is set when the threads are joined.
	reason  reason // This is what it waits for.
	sendsTo int32  // This is 1 + the lane of the first receiver, or 0.
	link    int32  // This is the first of its links in Trace.links, or 0.
	lane    int32
	burst   int32 // This is the first burst that begins no earlier than the call.
	meeting int32 // This is an index of Trace.meetings, or -1.
	cause   int32 // This is the call that it waited for last, or -1.
	worked  int64 // This is the thread's useful time before the call.
	wait    int64 // The wait lasts from its beginning until its cause arrives.
}

// Traits are a set of things that are true of a call.
type traits uint8

const (
	inMPI traits = 1 << iota
	nonblocking
	isRoot
	explained // What it depends on is known, though it may have no link.
	blind     // It may hold waiting that the trace does not show.
	awaited   // It is the cause of a wait.
	unchosen  // It lies outside the window.
)

func (c *call) is(t traits) bool { return c.traits&t != 0 }

// own returns the call's time besides waiting.
func (c *call) own() int64 { return c.length() - c.wait }

// Two roles of states serve for calls that a trace only implies.
const (
	idling = trace.Idle   // A worker or a stream has nothing to do.
	exit   = trace.Absent // The thread ends.
)

// A pause is a state other than computing.
type pause struct {
	span
	state int // This is its index among the header's regions.
}

// A part is one thread's share of a parallel region.
type part struct {
	span
	region int // This is its index among the header's regions.
}

// A change is a value at a time.
type change struct {
	time  int64
	value int32
}

// A log is what a recorder has seen of one thread. Each of its lists is in the order of time.
type log struct {
	space    *scratch.Space // It holds the lists, unless it is nil.
	thread   int            // This is its index in the header.
	lane     int32          // This is its index in the finished trace.
	life     span
	bursts   []burst
	computed int64 // The last state of computation ended at this time.
	calls    []call
	open     []call // These have not returned. Each begins where its present piece does.

	forks               []span // These are the parallel regions that it opened.
	forkDepth           int
	untraced, transfers []span
	exchanges           []span // These are its transfers with other ranks, which the other list lacks.
	counts              counts // These are of all its bursts.
	folded              usage  // This is the sum of what a fold has dropped.

	pauses          []pause
	parts           []part
	labels          []change // Their values are cluster ids.
	starts, endings []change // Their values are the signals that tasks and kernels await and give.
	marks           []change // Their values stand for entering and leaving functions.
}

func (l *log) addPause(s span, state *trace.Region, keep bool) {
	add := func(spans []span) []span {
		if n := len(spans); n > 0 {
			s.begin = min(max(s.begin, spans[n-1].end), s.end)
		}
		if s.length() == 0 {
			return spans
		}
		return scratch.Push(l.space, spans, s)
	}
	switch state.Role {
	case trace.Untraced:
		l.untraced = add(l.untraced)
		return
	case trace.Transfer:
		if state.Remote {
			l.exchanges = add(l.exchanges)
		} else {
			l.transfers = add(l.transfers)
		}
	}
	// The state that goes with a call adds nothing to it.
	if n := len(l.open); keep && (n == 0 || !l.open[n-1].is(inMPI)) {
		l.pauses = scratch.Push(l.space, l.pauses, pause{s, state.ID})
	}
}

// mark notes a moment from which iterations can be found in a thread that makes few calls.
func (l *log) mark(time int64, token int) {
	if len(l.marks) < 1<<20 && len(l.calls) < 1<<10 {
		l.marks = scratch.Push(l.space, l.marks, change{time, int32(token)})
	}
}

// enterCall opens a call. Within a call of MPI, all belongs to that.
func (l *log) enterCall(c call) {
	if n := len(l.open); n > 0 && l.open[n-1].is(inMPI) {
		l.open = append(l.open, call{traits: inMPI | unchosen})
		return
	}
	l.interrupt(c.span)
	if !c.is(inMPI) {
		c.begin = max(c.begin, l.computed)
	}
	l.open = append(l.open, c)
}

// interrupt ends a piece of the innermost call, as when a thread runs a task while it is in a
// barrier. Only the last piece does what the call is there for, but a critical section waits for its turn in the first.
func (l *log) interrupt(by span) {
	n := len(l.open)
	if n == 0 || l.open[n-1].is(inMPI) {
		return
	}
	c := &l.open[n-1]
	if by.begin > c.begin {
		l.calls = scratch.Push(l.space, l.calls, call{span: span{c.begin, by.begin}, name: c.name, role: trace.Local, awaits: c.awaits & trace.Unlock, signals: c.signals &^ trace.Unlock})
	}
	c.begin, c.awaits = max(c.begin, by.end), c.awaits&^trace.Unlock
}

func (l *log) leaveCall(time int64) {
	n := len(l.open) - 1
	c := l.open[n]
	l.open = l.open[:n]
	if c.is(unchosen) {
		return
	}
	c.span = span{min(c.begin, time), time}
	// A burst that begins as the call ends has cut off the last piece already.
	if k := len(l.calls) - 1; k >= 0 && !c.is(inMPI) && c.begin == time && l.calls[k].end == time && l.calls[k].name == c.name && l.calls[k].length() > 0 {
		c.begin, c.awaits, l.calls = l.calls[k].begin, c.awaits|l.calls[k].awaits, l.calls[:k]
	}
	l.calls = scratch.Push(l.space, l.calls, c)
	if k := len(l.pauses) - 1; k >= 0 && c.is(inMPI) && l.pauses[k].span == c.span {
		l.pauses = l.pauses[:k]
	}
	if n > 0 {
		l.open[n-1].begin = max(l.open[n-1].begin, time)
	}
}

func (l *log) operate(o *trace.OperationDetail) {
	if len(l.open) == 0 {
		return
	}
	c := &l.open[len(l.open)-1]
	c.object = cmp.Or(int32(o.Object), c.object)
	if o.Root {
		c.traits |= isRoot
	}
	if o.Between && c.role.IsCollective() {
		c.role = trace.Loose
	}
}

// lastWork returns the last moment before time at which the thread computed, or 0.
func (l *log) lastWork(time int64) int64 { return lastOf(l.bursts, time) }

// lastOf returns the last moment before a time that one of some ordered spans covers, or 0.
func lastOf[S spanner](spans []S, time int64) int64 {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].bounds().begin >= time })
	if i == 0 {
		return 0
	}
	return min(spans[i-1].bounds().end, time)
}

// sortCalls orders the calls, and cuts each that overlaps the one before.
func (l *log) sortCalls() {
	for i := 1; i < len(l.calls); i++ {
		if a, b := &l.calls[i-1], &l.calls[i]; a.begin > b.begin || a.begin == b.begin && a.end > b.end {
			slices.SortStableFunc(l.calls, func(a, b call) int { return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.end, b.end)) })
			break
		}
	}
	for i := 1; i < len(l.calls); i++ {
		c := &l.calls[i]
		c.begin = max(c.begin, l.calls[i-1].end)
		c.end = max(c.end, c.begin)
	}
}

// assignLabels gives each burst the cluster id written at its beginning, and
// reports whether the thread has any.
func (l *log) assignLabels() bool {
	ids := l.labels
	for i := range l.bursts {
		b := &l.bursts[i]
		for len(ids) > 0 && ids[0].time < b.begin {
			ids = ids[1:]
		}
		if len(ids) > 0 && ids[0].time == b.begin {
			b.label, ids = ids[0].value, ids[1:]
		}
	}
	return len(l.labels) > 0
}
