package paraver

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// FileSource returns the trace at path, which it reads as [Open] does, as a source of events.
// Of the options, those that select records do not apply.
func FileSource(path string, opts Options) trace.Source { return &prv{path: path, opts: opts} }

// StreamSource is [FileSource] for the trace in r. It can be read once.
func StreamSource(r io.Reader, opts Options) trace.Source { return &prv{r: r, opts: opts} }

// A prv is a Paraver trace as a source of events.
type prv struct {
	path string
	r    io.Reader // It is nil if there is a path.
	opts Options
}

func (p *prv) open(ctx context.Context, opts Options) (*source, error) {
	opts.PCF, opts.Name, opts.KeepPartial, opts.Limits, opts.Progress = p.opts.PCF, p.opts.Name, p.opts.KeepPartial, p.opts.Limits, p.opts.Progress
	if p.r == nil {
		return openSource(ctx, p.path, opts)
	}
	return newSource(ctx, p.r, opts)
}

func (p *prv) Read(ctx context.Context, want trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	var opts Options
	if want.Kinds&(trace.Message|trace.Operation) == 0 {
		opts.Kinds = State | Events
	}
	s, err := p.open(ctx, opts)
	if err != nil {
		return err
	}
	defer s.close()
	t := newTracker(s, BurstOptions{}, newCounters(s.pcf, BurstOptions{}))
	t.emit = func(*burst) {}
	return t.translate(want, h, visit)
}

// A translator turns what a tracker finds into events, in the same pass. The events
// therefore have the very bursts, counters and places that the table of bursts has.
type translator struct {
	*tracker
	header  *trace.Header
	want    trace.Kind
	visit   func(*trace.Event)
	unit    int64
	deepest int // of a thread's open regions
	lives   []life
	phases  map[uint64]*trace.Region

	event     trace.Event
	burst     trace.BurstDetail
	message   trace.MessageDetail
	operation trace.OperationDetail
}

// A life is the times of one thread, in the trace's unit.
type life struct {
	begin, end int64
	now        int64 // At this time it last entered or left a region.
	seen       bool
}

func (l *life) see(begin, end int64) {
	if !l.seen {
		l.begin, l.seen = begin, true
	}
	l.begin, l.end = min(l.begin, begin), max(l.end, end)
}

// translate takes in the whole trace, and gives its events to visit.
func (t *tracker) translate(want trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	s := t.source
	x := &translator{
		tracker: t, header: h, want: want.Kinds, visit: visit, unit: int64(s.header.Unit), deepest: s.opts.Limits.OrDefault().Depth,
		lives: make([]life, len(t.threads)), phases: map[uint64]*trace.Region{},
	}
	s.describe(h)
	t.events, t.words.header, t.counters.names = x, h, want.Counters
	if emit := t.emit; want.Kinds&trace.Burst != 0 {
		t.emit = func(b *burst) { emit(b); x.giveBurst(b) }
	} else {
		t.ignoresBursts = true
	}
	if t.run(); s.err == nil {
		x.end()
	}
	return s.err
}

// describe fills in what is known before the records.
func (s *source) describe(h *trace.Header) {
	h.Name, h.Date, h.End = s.opts.Name, s.header.Date, s.header.End*int64(s.header.Unit)
	for _, a := range s.header.Applications {
		h.Ranks = append(h.Ranks, len(a.Tasks))
	}
	h.Threads = each(s.header.Threads, func(t Thread) trace.Thread {
		program, rank := int(t.Application-1), int(t.Task-1)
		return trace.Thread{Program: program, Rank: rank, Index: int(t.Thread - 1), Node: s.header.Applications[program].Tasks[rank].Node}
	})
}

// give sends the event of a kind, once its other fields are set, if it is wanted.
func (x *translator) give(kind trace.Kind, thread int32, time, end int64) {
	if e := &x.event; x.want&kind != 0 {
		e.Kind, e.Thread, e.Time, e.End = kind, int(thread), time*x.unit, end*x.unit
		x.visit(e)
	}
}

// line takes in a line after the tracker has.
func (x *translator) line(l *line, f []uint64) {
	time := int64(f[atTime])
	switch l.kind {
	case Events:
		x.lives[l.thread].see(time, time)
	case State:
		x.state(l.thread, time, int64(f[atRest]), uint32(f[atRest+1]))
	case Message:
		receiver, posted := x.source.header.index(f[atReceiver+atApplication], f[atReceiver+atTask], f[atReceiver+atThread]), int64(f[atLogicalReceive])
		arrived := max(posted, int64(f[atPhysicalRecv]))
		x.message = trace.MessageDetail{Receiver: int(receiver), Posted: posted * x.unit, Bytes: int64(f[atBytes]), Tag: int64(f[atTag])}
		x.event.Message = &x.message
		x.give(trace.Message, l.thread, time, arrived)
	case Collective:
		x.describe(l.thread, time, communicatorEvent, f[atRest])
	}
}

func (x *translator) state(index int32, begin, end int64, state uint32) {
	if end < begin {
		return // The source has warned of it.
	}
	x.header.End = max(x.header.End, end*x.unit)
	if state == notCreated {
		x.lives[index].see(end, end)
	} else {
		x.lives[index].see(begin, end)
	}
	// A thread that computes has left its calls of MPI, though some tracers drop the event.
	thread := &x.threads[index]
	for state == Running && end > begin && len(thread.stack) > 0 && isMPI(thread.stack[len(thread.stack)-1].typ) && begin > x.lives[index].now {
		x.tracker.leave(index, begin, len(thread.stack)-1)
	}
	x.event.Region = x.words.state(state)
	x.give(trace.State, index, begin, end)
}

// clock moves a thread's clock, but never backwards, and returns it.
func (x *translator) clock(index int32, time int64) int64 {
	l := &x.lives[index]
	l.now = max(l.now, time)
	return l.now
}

// enter returns the time at which the region counts as entered.
func (x *translator) enter(index int32, time int64, r *trace.Region) int64 {
	time, x.event.Region = x.clock(index, time), r
	x.give(trace.Enter, index, time, time)
	return time
}

func (x *translator) leave(index int32, time int64, f frame, depth int) {
	x.event.Region, x.event.Depth = f.region, depth
	x.give(trace.Leave, index, f.begin, x.clock(index, time))
}

// describe takes in an event that marks no region.
func (x *translator) describe(index int32, time int64, typ uint32, value uint64) {
	switch typ {
	case rootEvent:
		x.operate(index, time, trace.OperationDetail{Root: value != 0})
	case communicatorEvent:
		x.operate(index, time, trace.OperationDetail{Object: int64(value)})
	case ClusterEvent:
		x.phase(index, time, value)
	}
}

func (x *translator) operate(index int32, time int64, o trace.OperationDetail) {
	x.operation, x.event.Operation = o, &x.operation
	x.give(trace.Operation, index, time, time)
}

func (x *translator) phase(index int32, time int64, id uint64) {
	if id > math.MaxInt32 {
		return
	}
	if id != 0 && x.phases[id] == nil && len(x.phases) < mostRegions {
		x.phases[id] = x.header.Define(trace.Region{Name: cmp.Or(plain.Line(x.source.pcf.ValueName(ClusterEvent, id)), ClusterID(id).String())})
	}
	x.event.Region, x.event.Value = x.phases[id], max(int64(id)-int64(FirstCluster), -1)
	x.give(trace.Phase, index, time, time)
}

func (x *translator) giveBurst(b *burst) {
	for _, typ := range x.counters.types[len(x.header.Counters):] {
		x.header.Counters = append(x.header.Counters, counterName(x.source.pcf, typ))
	}
	x.burst = trace.BurstDetail{Place: b.Place, Counters: x.burst.Counters[:0], Partial: b.partial}
	for slot := range b.readings {
		x.burst.Counters = append(x.burst.Counters, b.value(slot))
	}
	x.event.Burst = &x.burst
	x.give(trace.Burst, b.thread, b.begin, b.end)
}

// end ends each thread that has records.
func (x *translator) end() {
	s, last := x.source, int64(math.MaxInt64)
	if s.cut {
		last = int64(s.extent.clock)
		x.header.End, x.header.Cut = last*x.unit, true
	}
	for i, l := range x.lives {
		index, end := int32(i), min(l.end, last)
		for stack := &x.threads[i].stack; len(*stack) > 0; {
			x.tracker.leave(index, end, len(*stack)-1)
		}
		if l.seen {
			x.give(trace.Life, index, min(l.begin, end), end)
		}
	}
	x.header.Warnings = s.warnings.List()
}
