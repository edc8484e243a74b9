package insight

import (
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A span is a stretch of time in nanoseconds, like all times in this package's
// private types.
type span struct{ begin, end int64 }

func (s span) length() int64 { return s.end - s.begin }

// A burst is one stretch of computation.
type burst struct {
	span
	site  int32 // in Trace.sites
	row   int32 // in Trace.table, or -1
	label int32 // from the trace's own cluster ids, or -1
}

// A pause is a state other than computing.
type pause struct {
	span
	state *trace.Region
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
	life   span
	useful int64
	bursts []burst
	calls  []call
	open   int // calls that have not returned

	pauses           []pause
	labels           []change
	parallels, parts []span // OpenMP regions that it opened, and that it worked in
}

// A recorder follows a trace event by event.
type recorder struct {
	header   trace.Header
	whole    bool // It keeps more than the efficiencies need.
	warnings diag.Warnings

	logs                 []*log // by the header's index; nil for a thread without events
	instructions, cycles float64
	counted              float64 // useful time that has both

	names    table[string]
	nameOf   []int32 // by region
	sites    table[Site]
	siteOf   map[trace.Place]int32
	rows     int32
	messages []message
}

// A table gives each distinct value an index, from 0 for the zero value.
type table[T comparable] struct {
	values  []T
	indices map[T]int32
}

func newTable[T comparable]() table[T] {
	var zero T
	return table[T]{[]T{zero}, map[T]int32{zero: 0}}
}

func (t *table[T]) index(value T) int32 {
	i, ok := t.indices[value]
	if !ok {
		i = int32(len(t.values))
		t.values, t.indices[value] = append(t.values, value), i
	}
	return i
}

// unnamed is the index of the name "".
const unnamed = 0

func newRecorder(whole bool) *recorder {
	return &recorder{whole: whole, names: newTable[string](), sites: newTable[Site](), siteOf: map[trace.Place]int32{}}
}

// selection returns what the recorder needs of a source.
func (r *recorder) selection() trace.Selection {
	want := trace.Selection{Kinds: trace.State | trace.Burst, Counters: []string{trace.Instructions, trace.Cycles}}
	if r.whole {
		want.Kinds = ^trace.Kind(0)
	}
	return want
}

func (r *recorder) log(thread int) *log {
	if r.logs == nil {
		r.logs = make([]*log, len(r.header.Threads))
	}
	if r.logs[thread] == nil {
		r.logs[thread] = &log{thread: thread}
	}
	return r.logs[thread]
}

func (r *recorder) name(region *trace.Region) int32 {
	for _, next := range r.header.Regions[len(r.nameOf):] {
		r.nameOf = append(r.nameOf, r.names.index(next.Name))
	}
	return r.nameOf[region.ID]
}

func (r *recorder) visit(e *trace.Event) {
	l, s := r.log(e.Thread), span{e.Time, e.End}
	switch {
	case e.Kind == trace.State:
		r.addState(l, s, e.Region)
	case e.Kind == trace.Burst:
		r.addBurst(l, s, e.Burst)
	case !r.whole:
	case e.Kind == trace.Enter && mayWait(e.Region):
		if l.open++; l.open == 1 {
			l.calls = append(l.calls, call{span: s, name: r.name(e.Region), role: e.Region.Role})
		}
	case e.Kind == trace.Leave:
		l.leave(s, e.Region)
	case e.Kind == trace.Operation && l.open > 0:
		c := &l.calls[len(l.calls)-1]
		c.communicator, c.root = max(c.communicator, int32(e.Operation.Object)), c.root || e.Operation.Root
	case e.Kind == trace.Message:
		r.log(e.Message.Receiver)
		r.messages = append(r.messages, message{int32(e.Thread), int32(e.Message.Receiver), e.Time, e.Message.Posted, e.End})
	case e.Kind == trace.Phase && e.Region != nil:
		l.labels = append(l.labels, change{e.Time, int32(e.Value)})
	case e.Kind == trace.Life:
		l.life = s
	}
}

func mayWait(r *trace.Region) bool { return r.Model == trace.MPI || r.Role == trace.TeamBarrier }

func (l *log) leave(s span, region *trace.Region) {
	switch role := region.Role; {
	case role == trace.Fork:
		l.parallels = appendOutermost(l.parallels, s)
	case role == trace.Part:
		l.parts = appendOutermost(l.parts, s)
	case mayWait(region):
		l.open--
		l.calls[len(l.calls)-1].end = s.end
	}
}

// appendOutermost appends a span in place of those that lie in it.
func appendOutermost(spans []span, s span) []span {
	for len(spans) > 0 && spans[len(spans)-1].end > s.begin {
		spans = spans[:len(spans)-1]
	}
	return append(spans, s)
}

func (r *recorder) addState(l *log, s span, state *trace.Region) {
	if state.Role != trace.Computing {
		if r.whole {
			l.pauses = append(l.pauses, pause{s, state})
		}
		return
	}
	if n := len(l.bursts); n > 0 && s.begin < l.bursts[n-1].end {
		r.warnf("Running states of thread %s overlap; the time that they share counts once", r.header.Threads[l.thread])
		if s.begin = l.bursts[n-1].end; s.end <= s.begin {
			return
		}
	}
	if !r.whole && len(l.bursts) == 4*recent {
		l.bursts = slices.Delete(l.bursts, 0, 3*recent)
	}
	l.bursts = append(l.bursts, burst{span: s, row: -1, label: -1})
	l.useful += s.length()
}

// recent is how many states of computation may lie between a burst's own state and its event.
const recent = 8

// addBurst adds the counters and the site to a burst whose state has come.
func (r *recorder) addBurst(l *log, s span, detail *trace.BurstDetail) {
	instructions, cycles := r.counter(detail, trace.Instructions), r.counter(detail, trace.Cycles)
	if instructions >= 0 && cycles >= 0 && !detail.Partial {
		r.instructions, r.cycles, r.counted = r.instructions+float64(instructions), r.cycles+float64(cycles), r.counted+float64(s.length())
	}
	if !r.whole {
		return
	}
	site, ok := r.siteOf[detail.Place]
	if !ok {
		site = r.sites.index(detail.Site())
		r.siteOf[detail.Place] = site
	}
	var own *burst
	for i := len(l.bursts) - 1; i >= max(0, len(l.bursts)-recent) && l.bursts[i].end >= s.end; i-- {
		if l.bursts[i].end == s.end && l.bursts[i].row < 0 {
			own = &l.bursts[i]
		}
	}
	if own != nil {
		own.site, own.row = site, r.rows
	}
	r.rows++
}

// counter returns a burst's count, or a negative number.
func (r *recorder) counter(detail *trace.BurstDetail, name string) int64 {
	for i, count := range detail.Counters {
		if strings.EqualFold(r.header.Counters[i], name) {
			return count
		}
	}
	return -1
}

func (r *recorder) warnf(format string, args ...any) {
	r.warnings.Addf(diag.Place{File: r.header.Name}, format, args...)
}

// finish ends the run where a cut trace does. The states that last longer are
// shortened, since what the other threads did meanwhile is not known.
func (r *recorder) finish() {
	end := r.header.End
	for _, l := range r.logs {
		if l == nil {
			continue
		}
		for i := range l.pauses {
			l.pauses[i].end = min(l.pauses[i].end, end)
		}
		for i := len(l.bursts) - 1; i >= 0 && l.bursts[i].end > end; i-- {
			b := &l.bursts[i]
			l.useful -= b.length()
			b.span = span{min(b.begin, end), end}
			l.useful += b.length()
		}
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
