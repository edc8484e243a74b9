package insight

import (
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/paraver"
)

// A detail says how much of a trace a recorder keeps.
type detail int

const (
	burstsOnly detail = iota
	callTree
	everything
)

// A span is a stretch of time in nanoseconds, like all times in this package's
// private types.
type span struct{ begin, end int64 }

func (s span) length() int64 { return s.end - s.begin }

// A burst is one stretch of computation.
type burst struct {
	span
	instructions, cycles int64 // -1 without a reading
	site                 int32 // in Trace.sites
	label                int32 // from the trace's own cluster ids, or -1
	atEnd                seen
}

// A pause is a state other than Running.
type pause struct {
	span
	state uint32
}

// A change says that something holds a new value from a time on.
type change struct {
	time  int64
	value int32
}

// A log is what a recorder has seen of one thread.
type log struct {
	thread int   // in the header
	lane   int32 // in the finished trace
	life   span  // from its first record to its last
	now    int64
	useful int64
	bursts []burst
	// sealed is the time of the last change of counter set. What follows it at
	// that instant belongs to the new set.
	sealed int64
	// cyclesRead is the time of the last reading of cycles within a burst.
	cyclesRead int64

	root  calltree.Ref
	stack []frame
	calls []call
	open  bool // the last call has not returned

	pauses           []pause
	regions, labels  []change
	parallels, parts []span // OpenMP regions that it opened, and that it worked in
}

// A recorder follows a trace record by record.
type recorder struct {
	header   *paraver.Header
	pcf      *paraver.PCF
	file     diag.Place
	keep     detail
	maxDepth int
	warnings diag.Warnings

	logs    []*log // by the header's index; nil for a thread without records
	runtime int64  // the header's end, or that of any later state

	instructions, cycles float64
	counted              float64 // useful time that has a reading of cycles

	tree     tree
	messages []message
	untied   int // collective calls of a kind that is not matched
}

func newRecorder(r *paraver.Reader, opts Options, keep detail) *recorder {
	h := r.Header()
	return &recorder{
		header: h, pcf: r.PCF(), file: diag.Place{File: opts.Name}, keep: keep, maxDepth: opts.Limits.OrDefault().Depth,
		logs: make([]*log, len(h.Threads)), tree: newTree(), runtime: h.End * int64(h.Unit),
	}
}

func (r *recorder) nanos(time int64) int64 { return time * int64(r.header.Unit) }

func (r *recorder) log(thread int) *log {
	if r.logs[thread] == nil {
		r.logs[thread] = &log{thread: thread, life: span{math.MaxInt64, 0}, sealed: -1}
	}
	return r.logs[thread]
}

func (r *recorder) add(rec *paraver.Record) error {
	l, time := r.log(rec.Thread), r.nanos(rec.Time)
	switch rec.Kind {
	case paraver.State:
		r.addState(l, span{time, r.nanos(rec.End)}, rec.State)
	case paraver.Events:
		l.life = span{min(l.life.begin, time), max(l.life.end, time)}
		if b := l.burstAt(time); b != nil && b.end == time {
			b.atEnd |= seenEvent
		}
		for _, e := range rec.Events {
			r.addEvent(l, time, e)
		}
		if len(l.stack) > r.maxDepth {
			return diag.At(diag.Place{File: r.file.File, Offset: rec.Offset}, diag.Limit("nested calls", int64(r.maxDepth), "Limits.Depth"))
		}
	case paraver.Message:
		t := rec.Transfer
		r.log(t.Receiver)
		posted := r.nanos(t.LogicalReceive)
		r.messages = append(r.messages, message{int32(rec.Thread), int32(t.Receiver), time, posted, max(posted, r.nanos(t.PhysicalReceive))})
	case paraver.Collective:
		if c := l.entered(time); c != nil {
			c.communicator = int32(rec.Operation.Communicator)
		}
	}
	return nil
}

func (r *recorder) addState(l *log, s span, state uint32) {
	if s.end < s.begin {
		return // the reader warns of it
	}
	r.runtime = max(r.runtime, s.end)
	if state != notCreatedState {
		l.life = span{min(l.life.begin, s.begin), max(l.life.end, s.end)}
	}
	if state != paraver.Running {
		if r.keep == everything {
			l.pauses = append(l.pauses, pause{s, state})
		}
		return
	}
	if n := len(l.bursts); n > 0 && s.begin < l.bursts[n-1].end {
		r.warnings.Addf(r.file, "Running states of thread %s overlap; the time that they share counts once", r.header.Threads[l.thread])
		if s.begin = l.bursts[n-1].end; s.end <= s.begin {
			return
		}
	}
	const recent = 4 // a reading may follow the states that start at its instant
	if r.keep != everything && len(l.bursts) == 4*recent {
		l.bursts = slices.Delete(l.bursts, 0, 3*recent)
	}
	l.bursts = append(l.bursts, burst{span: s, instructions: -1, cycles: -1, label: -1})
	l.useful += s.length()
	if s.length() > 0 {
		r.resume(l, s.begin)
	}
}

func (r *recorder) addEvent(l *log, time int64, e paraver.Event) {
	switch e.Type {
	case instructionsEvent, cyclesEvent:
		r.addReading(l, time, e)
	case counterSetEvent:
		l.sealed = time
	case functionEvent, outlinedEvent, taskEvent, barrierEvent:
		r.move(l, time, e)
	case parallelEvent, callerEvent, callerLineEvent, rootEvent, communicatorEvent, paraver.ClusterEvent:
		if r.keep == everything {
			l.annotate(time, e)
		}
	default:
		if isMPI(e.Type) || e.Type < firstTracerEvent {
			r.move(l, time, e)
		}
	}
}

// annotate records an event that describes a call, a region or a burst.
func (l *log) annotate(time int64, e paraver.Event) {
	switch c := l.entered(time); {
	case e.Type == paraver.ClusterEvent:
		if e.Value > 0 && e.Value <= math.MaxInt32 {
			l.labels = append(l.labels, change{time, max(int32(e.Value)-firstClusterID, -1)})
		}
	case e.Type == parallelEvent:
		l.parallels = toggle(l.parallels, time, e.Value != 0)
	case c == nil:
	case e.Type == callerEvent:
		c.caller = uint32(e.Value)
	case e.Type == callerLineEvent:
		c.line = uint32(e.Value)
	case e.Type == rootEvent:
		c.root = e.Value != 0
	case e.Type == communicatorEvent:
		c.communicator = int32(e.Value)
	}
}

// entered returns the call that began at this instant, or nil.
func (l *log) entered(time int64) *call {
	if n := len(l.calls); n > 0 && l.calls[n-1].begin == time {
		return &l.calls[n-1]
	}
	return nil
}

// toggle opens or closes the last of some spans. An open one ends at -1.
func toggle(spans []span, time int64, open bool) []span {
	switch last := len(spans) - 1; {
	case last >= 0 && spans[last].end < 0:
		if !open {
			spans[last].end = max(time, spans[last].begin)
		}
	case open:
		return append(spans, span{time, -1})
	}
	return spans
}

// stopAt ends the run where a cut trace does. The states that last longer are
// shortened, since what the other threads did meanwhile is not known.
func (r *recorder) stopAt(end int64) {
	r.runtime = end
	for _, l := range r.logs {
		if l == nil {
			continue
		}
		l.life.end = min(l.life.end, end)
		for i := range l.pauses {
			l.pauses[i].end = min(l.pauses[i].end, end)
		}
		for i := len(l.bursts) - 1; i >= 0 && l.bursts[i].end >= end; i-- {
			b := &l.bursts[i]
			l.useful -= b.length()
			b.span = span{min(b.begin, end), end}
			b.instructions, b.cycles = -1, -1 // the readings at its end are lost
			l.useful += b.length()
		}
	}
}

// finish closes what is still open at the end of the trace.
func (r *recorder) finish(warnings []Warning) {
	own := r.warnings.List()
	r.warnings = diag.Warnings{}
	r.warnings.Append(append(warnings, own...)...)
	for _, l := range r.logs {
		if l == nil {
			continue
		}
		l.life.begin = min(l.life.begin, l.life.end)
		if r.keep != burstsOnly {
			r.unwind(l)
		}
		l.parallels = toggle(l.parallels, l.life.end, false)
	}
}
