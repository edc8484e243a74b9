package paraver

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// FileSource returns the trace at path as a source of events for package trace. It reads the file
// as [Open] does, but ignores the options that select records.
func FileSource(path string, opts Options) trace.Source { return &prv{path: path, opts: opts} }

// StreamSource is [FileSource] for the trace in r. It can be read once.
func StreamSource(r io.Reader, opts Options) trace.Source { return &prv{r: r, opts: opts} }

// A prv is a Paraver trace as a source of events.
type prv struct {
	diag.Trusted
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
	opts := Options{ranks: want.Ranks}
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

// A translator turns what a tracker finds into the events of package trace, in the same pass. The
// events therefore have exactly the bursts, counters and places that the table of bursts has.
type translator struct {
	*tracker
	header  *trace.Header
	want    trace.Kind
	visit   func(*trace.Event)
	unit    int64
	deepest int // A thread may have this many open regions.
	lives   []lifetime
	phases  map[uint64]*trace.Region
	joined  map[[2]int64]int64 // See Header.joined.
	loaded  addressMatcher
	sample  []*trace.Region // These are the sampled frames of the current line, by depth.

	event     trace.Event
	burst     trace.BurstDetail
	message   trace.MessageDetail
	operation trace.OperationDetail
}

// A lifetime is the time that the records of one thread span, in the trace's unit.
type lifetime struct {
	begin, end int64
	now        int64 // At this time it last entered or left a region.
	seen       bool
	gaps
}

func (l *lifetime) see(begin, end int64) {
	if !l.seen {
		l.begin, l.seen = begin, true
	}
	l.begin, l.end = min(l.begin, begin), max(l.end, end)
}

// translate reads the whole trace, and calls visit with each event.
func (t *tracker) translate(want trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	s := t.source
	x := &translator{
		tracker: t, header: h, want: want.Kinds, visit: visit, unit: int64(s.header.Unit), deepest: s.opts.Limits.OrDefault().Depth,
		lives: make([]lifetime, len(t.threads)), phases: map[uint64]*trace.Region{}, joined: s.header.joined(),
	}
	s.describe(h)
	t.events, t.words.header, t.counters.names = x, h, want.Counters
	if emit := t.emit; want.Kinds&trace.Burst != 0 {
		t.emit = func(b *burst) { emit(b); x.giveBurst(b) }
	} else {
		t.ignoresBursts = true
	}
	t.run()
	if s.err == nil {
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
	s.nameDevices(h.Threads)
}

// give completes x.event and passes it to visit, if its kind is wanted. The caller sets the other
// fields first.
func (x *translator) give(kind trace.Kind, thread int32, time, end int64) {
	e := &x.event
	if x.want&kind != 0 {
		e.Kind, e.Thread, e.Time, e.End = kind, int(thread), time*x.unit, end*x.unit
		x.visit(e)
	}
	*e = trace.Event{} // No field may pass for one of the next event, as a sample's stack would for the callers of a region.
}

// line handles a record that the tracker has already seen.
func (x *translator) line(l *line, f []uint64) {
	time := int64(f[atTime])
	switch l.kind {
	case Events:
		x.lives[l.thread].see(time, time)
		if len(x.sample) > 0 {
			x.giveSample(l.thread, time)
		}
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
	if l := &x.lives[index]; l.burstMode {
		if state == idle {
			return
		}
		x.closeGap(index, begin)
	}
	x.lives[index].cover(end, false)
	x.event.Region = x.words.state(state)
	x.give(trace.State, index, begin, end)
}

// clock moves a thread's clock, but never backwards, and returns it.
func (x *translator) clock(index int32, time int64) int64 {
	l := &x.lives[index]
	l.now = max(l.now, time)
	return l.now
}

// enter emits the event that enters a region, and returns its time, which never goes backwards.
func (x *translator) enter(index int32, time int64, r *trace.Region) int64 {
	if t := &x.header.Threads[index]; r.Role == trace.Kernel && t.Device == "" {
		t.Device = ownDevice("the device", x.source.header.Threads[index])
	}
	time, x.event.Region = x.clock(index, time), x.shared(index, r)
	x.give(trace.Enter, index, time, time)
	return time
}

func (x *translator) leave(index int32, time int64, f frame, depth int) {
	x.event.Region, x.event.Depth = x.shared(index, f.region), depth
	x.give(trace.Leave, index, f.begin, x.clock(index, time))
}

// describe handles an event that neither enters nor leaves a region.
func (x *translator) describe(index int32, time int64, typ uint32, value uint64) {
	switch typ {
	case rootEvent:
		x.operate(index, time, trace.OperationDetail{Root: value != 0})
	case communicatorEvent:
		id, between := x.joined[[2]int64{int64(x.header.Threads[index].Program + 1), int64(value)}]
		x.operate(index, time, trace.OperationDetail{Object: cmp.Or(id, int64(value)), Between: between})
	case ClusterEvent:
		x.phase(index, time, value)
	case modeEvent:
		x.switchMode(index, time, value)
	default:
		switch {
		case value == 0 || typ/1e5 == mpiArguments:
		case typ-sampleEvent < 100:
			x.addFrame(typ, value)
		case lineTypes[typ] != 0:
			x.noteLine(index, typ, value)
		default:
			x.sum(index, time, typ, value)
		}
	}
}

// noteLine gives its source line to the region that a thread has just entered.
func (x *translator) noteLine(index int32, typ uint32, value uint64) {
	thread := &x.threads[index]
	if i := thread.find(lineTypes[typ]); i >= 0 && thread.stack[i].region.Line == "" {
		thread.stack[i].region.Line = sourceLine(x.source.pcf.ValueName(typ, value))
	}
}

func (x *translator) addFrame(typ uint32, value uint64) {
	if x.want&trace.Sample == 0 {
		return
	}
	depth := int(typ - sampleEvent)
	x.sample = append(x.sample, make([]*trace.Region, max(depth+1-len(x.sample), 0))...)
	x.sample[depth] = x.words.sampled(typ, value)
	if depth == 0 && x.sample[0] == nil {
		x.sample[0] = x.words.fixed(sampleEvent, trace.Region{Name: "[unknown]"})
	}
}

func (x *translator) giveSample(index int32, time int64) {
	x.event.Stack = slices.DeleteFunc(x.sample, func(r *trace.Region) bool { return r == nil })
	slices.Reverse(x.event.Stack)
	x.give(trace.Sample, index, time, time)
	x.sample = x.sample[:0]
}

// An addressMatcher matches functions that are known only by their address, across processes that
// loaded the same code at different addresses.
type addressMatcher struct {
	first   map[[2]int]uint64           // This has the first such address seen in each process.
	regions map[[2]uint64]*trace.Region // The key is the distance from it, and the offset in the page.
}

// shared returns the region that all processes share for r. That is r itself, unless r is a
// function known only by its address.
func (x *translator) shared(index int32, r *trace.Region) *trace.Region {
	const page = 4096
	if len(x.words.addresses) == 0 || x.words.addresses[r] == 0 {
		return r
	}
	if x.loaded.first == nil {
		x.loaded = addressMatcher{map[[2]int]uint64{}, map[[2]uint64]*trace.Region{}}
	}
	address, process := x.words.addresses[r], [2]int{x.header.Threads[index].Program, x.header.Threads[index].Rank}
	x.loaded.first[process] = cmp.Or(x.loaded.first[process], address)
	key := [2]uint64{address - x.loaded.first[process], address % page}
	x.loaded.regions[key] = cmp.Or(x.loaded.regions[key], r)
	return x.loaded.regions[key]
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
	for _, r := range []**trace.Region{&x.burst.Region, &x.burst.Before, &x.burst.After} {
		*r = x.shared(b.thread, *r)
	}
	for slot := range b.readings {
		x.burst.Counters = append(x.burst.Counters, b.value(slot))
	}
	x.event.Burst = &x.burst
	x.give(trace.Burst, b.thread, b.begin, b.end)
}

// end closes the open regions of each thread, and emits its lifetime.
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
		if l.burstMode {
			x.closeGap(index, end)
		}
		if l.seen {
			x.give(trace.Life, index, min(l.begin, end), end)
		}
	}
	x.header.Warnings, x.header.LocalNames = s.warnings.List(), x.loaded.first != nil || x.words.rest != nil
}
