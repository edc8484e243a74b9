package insight

import (
	"math"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A recorder follows a trace event by event.
type recorder struct {
	header   trace.Header
	whole    bool // It keeps more than the efficiencies need.
	warnings diag.Warnings
	space    *scratch.Space // It holds the lists that grow with the trace, unless it is nil.

	logs      []*log   // They have the header's indices. A thread without events has nil.
	summed    int64    // This much thread time was recorded only in sums.
	mpiSums   bool     // Those tell the time in MPI.
	sharing   []string // These notes say which ranks are taken to share a device.
	names     table[string]
	nameOf    []int32 // This has the index of each region's name.
	sites     table[Site]
	siteOf    map[trace.Place]int32
	lastPlace trace.Place
	lastSite  int32
	rows      int32
	messages  []message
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
	want := trace.Selection{Kinds: ^(trace.Sample | trace.Amount), Counters: []string{trace.Instructions, trace.Cycles}}
	if !r.whole {
		want.Kinds = trace.State | trace.Burst | trace.Enter | trace.Leave | trace.Summary | trace.Life
	}
	return want
}

// manyThreads is how many threads may each have the pages that they use in memory at once, under a usual [Bound].
const manyThreads = 10_000

func (r *recorder) log(thread int) *log {
	if r.logs == nil {
		r.logs = make([]*log, len(r.header.Threads))
		if len(r.logs) > manyThreads {
			r.space.ExpectScattered()
		}
	}
	if r.logs[thread] == nil {
		r.logs[thread] = &log{thread: thread, space: r.space}
	}
	return r.logs[thread]
}

// call returns a call of a region.
func (r *recorder) call(s span, region *trace.Region) call {
	for _, next := range r.header.Regions[len(r.nameOf):] {
		r.nameOf = append(r.nameOf, r.names.index(next.Name))
	}
	c := call{span: s, name: r.nameOf[region.ID], role: region.Role, awaits: region.Awaits, signals: region.Signals}
	if region.Model == trace.MPI {
		c.traits |= inMPI
	}
	if region.Nonblocking {
		c.traits |= nonblocking
	}
	return c
}

func (r *recorder) visit(e *trace.Event) {
	l, s := r.log(e.Thread), span{e.Time, e.End}
	switch e.Kind {
	case trace.State:
		r.addState(l, s, e.Region)
	case trace.Burst:
		r.addBurst(l, s, e.Burst)
	case trace.Enter:
		r.enter(l, e.Time, e.Region)
	case trace.Leave:
		r.leave(l, s, e.Region)
	case trace.Summary:
		r.addSummary(l, e)
	case trace.Operation:
		l.operate(e.Operation)
	case trace.Message:
		m := e.Message
		r.log(m.Receiver)
		r.messages = scratch.Push(r.space, r.messages, message{int32(e.Thread), int32(m.Receiver), e.Time, m.Posted, e.End, m.Bytes, m.Completed})
	case trace.Phase:
		if e.Region != nil {
			l.labels = scratch.Push(r.space, l.labels, change{e.Time, int32(e.Value)})
		}
	case trace.Life:
		l.life = s
	}
}

func (r *recorder) enter(l *log, time int64, region *trace.Region) {
	switch role := region.Role; {
	case role == trace.Fork:
		l.forkDepth++
		if l.forkDepth == 1 {
			l.forks = scratch.Push(r.space, l.forks, span{time, math.MaxInt64})
		}
	case !r.whole:
	case role.IsCall():
		l.enterCall(r.call(span{time, time}, region))
	case role == trace.Task:
		l.starts = scratch.Push(r.space, l.starts, change{time, int32(trace.TaskStart | trace.TaskEnd)})
	case role == trace.Kernel:
		l.starts = scratch.Push(r.space, l.starts, change{time, int32(trace.Launch)})
	case role == trace.Function:
		l.mark(time, 2*region.ID)
	}
}

func (r *recorder) leave(l *log, s span, region *trace.Region) {
	switch role := region.Role; {
	case role == trace.Fork:
		l.forkDepth--
		if l.forkDepth == 0 {
			l.forks[len(l.forks)-1].end = s.end
		}
	case !r.whole && region.Model == trace.MPI:
		l.addMPI(s)
		r.bound(l, s.end)
	case !r.whole:
	case role.IsCall():
		l.leaveCall(s.end)
	case role == trace.Part:
		l.parts = scratch.Push(r.space, outside(l.parts, s), part{s, region.ID})
	case role == trace.Task:
		l.endings = scratch.Push(r.space, l.endings, change{s.end, int32(trace.TaskEnd)})
	case role == trace.Kernel:
		l.endings = scratch.Push(r.space, l.endings, change{s.end, int32(trace.KernelEnd)})
	case role == trace.Function:
		l.mark(s.end, 2*region.ID+1)
	}
}

// addMPI notes a call of MPI by its times alone, in place of the calls that it encloses.
func (l *log) addMPI(s span) {
	n := len(l.calls)
	for n > 0 && l.calls[n-1].end > s.begin {
		n--
	}
	l.calls = append(l.calls[:n], call{})
	l.calls[n].span, l.calls[n].traits = s, inMPI
}

func (r *recorder) addState(l *log, s span, state *trace.Region) {
	if state.Role != trace.Computing && state.Role != trace.Summed {
		l.addPause(s, state, r.whole)
		r.bound(l, s.begin)
		return
	}
	if s.begin < l.computed {
		r.warnf("Running states of thread %s overlap; the time that they share counts once", r.header.Threads[l.thread])
		s.begin = l.computed
		if s.end <= s.begin {
			return
		}
	}
	if n := len(l.bursts); !r.whole && n >= 8*recent && r.header.Threads[l.thread].Device == "" {
		l.fold(l.bursts[n-1].begin)
	}
	l.interrupt(s)
	l.bursts, l.computed = scratch.Push(r.space, l.bursts, burst{}), s.end
	b := &l.bursts[len(l.bursts)-1] // Filling it in place is much faster than copying it there.
	b.span, b.instructions, b.row, b.label = s, -1, -1, -1
	if state.Role == trace.Summed {
		b.site, b.row, r.summed = r.sites.index(Site{Region: "the bursts too short to be traced"}), summedRow, r.summed+s.length()
	}
}

// bound keeps the log of a thread that never computes from growing, unless it is wanted whole.
func (r *recorder) bound(l *log, now int64) {
	if !r.whole && len(l.calls)+len(l.untraced)+len(l.transfers) > 1<<12 && r.header.Threads[l.thread].Device == "" {
		l.fold(now)
	}
}

// addSummary takes the time of some unrecorded calls from the end of the burst that held them.
func (r *recorder) addSummary(l *log, e *trace.Event) {
	i := len(l.bursts) - 1
	for i >= max(0, len(l.bursts)-recent) && l.bursts[i].begin >= e.Time {
		i--
	}
	if i < 0 {
		return
	}
	b := &l.bursts[i]
	c := r.call(span{b.end - min(e.Value, b.length()), b.end}, e.Region)
	b.end = c.begin
	if c.role != trace.Probe {
		c.traits, r.mpiSums = c.traits|blind, r.mpiSums || c.is(inMPI)
	}
	l.calls = scratch.Push(r.space, l.calls, c)
}

// recent is how many states of computation may lie between a burst's own state and its event.
const recent = 8

// addBurst adds the counters and the site to a burst whose state has come.
func (r *recorder) addBurst(l *log, s span, detail *trace.BurstDetail) {
	instructions, cycles := r.counter(detail, trace.Instructions), r.counter(detail, trace.Cycles)
	if cycles < 0 || detail.Partial {
		instructions = -1
	}
	l.counts.add(instructions, cycles, s.length(), 1)
	if !r.whole {
		return
	}
	site := r.site(detail.Place)
	var own *burst
	for i := len(l.bursts) - 1; i >= max(0, len(l.bursts)-recent) && l.bursts[i].begin >= s.begin; i-- {
		if l.bursts[i].end <= s.end && l.bursts[i].row == -1 {
			own = &l.bursts[i]
		}
	}
	if own != nil {
		own.site, own.row, own.instructions, own.cycles = site, r.rows, instructions, cycles
	}
	r.rows++
}

// site returns the index of the site of a place.
func (r *recorder) site(p trace.Place) int32 {
	if p == r.lastPlace { // The threads of a run are mostly at one place.
		return r.lastSite
	}
	site, ok := r.siteOf[p]
	if !ok {
		site = r.sites.index(p.Site())
		r.siteOf[p] = site
	}
	r.lastPlace, r.lastSite = p, site
	return site
}

// counter returns a burst's count, or a negative number.
func (r *recorder) counter(detail *trace.BurstDetail, name string) int64 {
	for i, count := range detail.Counters {
		if own := r.header.Counters[i]; own == name || own != trace.Instructions && own != trace.Cycles && strings.EqualFold(own, name) {
			return count
		}
	}
	return -1
}

func (r *recorder) warnf(format string, args ...any) {
	r.warnings.Addf(perfwarp.Place{File: r.header.Name}, format, args...)
}
