package insight

import (
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Trace is the bursts, calls and messages of a run, and how they depend on
// each other. It is safe for concurrent use, and holds only Go memory unless it is read within a [Bound].
type Trace struct {
	Warnings []perfwarp.Warning

	*recorder
	table      *paraver.Bursts
	window     span
	efficiency Efficiency // This is that of the window.
	lanes      []lane     // These are the threads that have records, in the header's order.
	bursts     []burst    // They are ordered by lane, and then by time.
	calls      []call     // They are ordered likewise, and those of a lane do not overlap.
	labelled   bool

	links     []link // The first is not used.
	meetings  []meeting
	members   []int32 // These are the calls of the meetings.
	sent      int     // The trace has this many messages.
	skewed    int     // This many calls end before one that they need has begun.
	strays    int     // This many collective calls lack their partners.
	receives  int
	unmatched int // This many receives have no message.
}

// A lane is one thread's part of a Trace.
type lane struct {
	Thread
	log           *log // Its bursts and calls are those of the two intervals.
	main          *log // This is that of the first thread of its process.
	useful        int64
	bursts, calls interval
}

func (l *lane) isStream() bool { return l.Device != "" }

// An interval is the indices [first, end).
type interval struct{ first, end int32 }

// A Thread names one thread of a trace.
type Thread struct {
	Rank int    `json:"rank"`   // This is its task, counted from 0 as in MPI.
	ID   string `json:"thread"` // This is application.task.thread, counted from 1 as in Paraver.

	Node   int    `json:"node,omitempty"`   // It counts from 1, and is 0 if it is not known.
	Device string `json:"device,omitempty"` // It is "" unless this is a stream.

	program int
	hybrid  bool // Its task has other threads.
}

// String returns, for example, "rank 3 (1.4.1)", "thread 1.1.7" or "stream 1.1.2".
func (t Thread) String() string {
	switch {
	case t.Device != "":
		return "stream " + t.ID
	case t.hybrid:
		return "thread " + t.ID
	}
	return fmt.Sprintf("rank %d (%s)", t.Rank, t.ID)
}

// A Site says where in the program a burst or a call lies. Its fields Region, Call,
// Caller and Line are "" where the trace does not tell.
type Site = trace.Site

// Bursts returns the table of the trace's bursts, with instructions and cycles for its
// counters. It stays the trace's, and must not be released.
func (t *Trace) Bursts() *paraver.Bursts { return t.table }

// trace joins the logs of the threads.
func (r *recorder) trace(table *paraver.Bursts) *Trace {
	t := &Trace{recorder: r, table: table, window: span{r.header.Begin, r.header.End}, efficiency: r.finish(), sent: len(r.messages)}
	t.Warnings = t.efficiency.Warnings
	logs := slices.DeleteFunc(slices.Clone(r.logs), func(l *log) bool { return l == nil })
	r.completeCalls(logs)
	for _, l := range logs {
		t.labelled = l.assignLabels() || t.labelled
		for i := range l.calls {
			l.calls[i].meeting, l.calls[i].cause = -1, -1
		}
		l.pauseOutsideCalls()
		l.labels, l.starts, l.endings = nil, nil, nil
	}
	t.join(logs)
	t.links = scratch.Make[link](t.space, 1+len(r.messages))[:1]
	if !r.isSummed() {
		large := t.linkMessages()
		t.matchCollectives()
		t.matchBarriers()
		t.linkSignals()
		t.linkProgress(large)
		scratch.Free(t.space, large)
		t.findBlind()
		t.findHiddenWaits()
	}
	return t
}

// join makes a lane of each log, and moves the logs' bursts and calls into the trace's lists.
func (t *Trace) join(logs []*log) {
	bursts, calls := 0, 0
	for _, l := range logs {
		bursts, calls = bursts+len(l.bursts), calls+len(l.calls)
	}
	t.lanes, t.bursts, t.calls = make([]lane, 0, len(logs)), scratch.Make[burst](t.space, bursts)[:0], scratch.Make[call](t.space, calls)[:0]
	for _, l := range logs {
		t.addLane(l)
	}
}

func (t *Trace) addLane(l *log) {
	threads := t.header.Threads
	id, next := threads[l.thread], threads[min(l.thread+1, len(threads)-1)]
	l.lane = int32(len(t.lanes))
	added := lane{
		Thread: Thread{id.Rank, id.String(), id.Node, id.Device, id.Program, id.Index > 0 || next.Index > 0 && next.Device == ""}, log: l, main: l,
		bursts: interval{int32(len(t.bursts)), int32(len(t.bursts) + len(l.bursts))},
		calls:  interval{int32(len(t.calls)), int32(len(t.calls) + len(l.calls))},
	}
	if n := len(t.lanes); n > 0 && t.lanes[n-1].program == id.Program && t.lanes[n-1].Rank == id.Rank {
		added.main = t.lanes[n-1].main
	}
	t.bursts, t.calls = append(t.bursts, l.bursts...), append(t.calls, l.calls...)
	scratch.Free(t.space, l.bursts)
	scratch.Free(t.space, l.calls)
	l.bursts, l.calls = t.bursts[added.bursts.first:], t.calls[added.calls.first:]
	begun := 0 // These bursts began before the call.
	for i := range l.calls {
		c := &l.calls[i]
		for ; begun < len(l.bursts) && l.bursts[begun].begin < c.begin; begun++ {
			added.useful += l.bursts[begun].length()
		}
		c.lane, c.burst, c.worked = l.lane, added.bursts.first+int32(begun), added.useful
		if begun > 0 {
			c.worked -= max(0, l.bursts[begun-1].end-c.begin)
		}
	}
	for _, b := range l.bursts[begun:] {
		added.useful += b.length()
	}
	t.lanes = append(t.lanes, added)
}

// pauseOutsideCalls keeps only the parts of the thread's pauses that no call explains.
func (l *log) pauseOutsideCalls() {
	var kept []pause
	calls, covered := l.calls, int64(0)
	for _, p := range l.pauses {
		for p.begin = max(p.begin, covered); p.length() > 0; p.begin = covered {
			for len(calls) > 0 && (calls[0].end <= p.begin || calls[0].length() == 0) {
				calls = calls[1:]
			}
			free := p
			covered = p.end
			if len(calls) > 0 && calls[0].begin < p.end {
				free.end, covered = calls[0].begin, min(calls[0].end, p.end)
			}
			if free.length() > 0 {
				kept = scratch.Push(l.space, kept, free)
			}
		}
	}
	scratch.Free(l.space, l.pauses)
	l.pauses = kept
}

// cut returns the trace with all times moved into a window. The calls outside it stay, with no
// length, so that each call keeps its partners and its logical step.
func (t *Trace) cut(w span) *Trace {
	c := *t
	c.window = w
	if w != t.window {
		c.efficiency = t.recorder.efficiency(w)
		c.efficiency.Warnings = t.efficiency.Warnings
	}
	var logs []*log
	for _, l := range t.lanes {
		own := *l.log
		own.life, own.calls = w.cut(own.life), scratch.Clone(t.space, own.calls)
		own.bursts = keep(scratch.Clone(t.space, own.bursts), w, func(b *burst) *span { return &b.span })
		for i := range own.calls {
			call := &own.calls[i]
			if !w.holds(call.span) {
				call.traits |= unchosen
			}
			call.span, call.wait = w.cut(call.span), w.cut(span{call.begin, call.begin + call.wait}).length()
		}
		logs = append(logs, &own)
	}
	c.join(logs)
	return &c
}
