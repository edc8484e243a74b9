package perfdata

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata/internal/wire"
)

// An accumulator adds samples and context switches to the totals of their events and threads.
type accumulator struct {
	// If keep is set, each cost and wait is stored in its thread. Otherwise samples are appended
	// to out for a [Reader], and only the totals are kept.
	keep bool
	out  []Sample

	roles  []role // by event
	events []Event
	offCPUSources

	all                      []*task
	start, end               uint64
	quality                  Quality
	unchecked                []walkedStack
	lostRecords, lostSamples uint64
	// missedSwitches counts the waits whose end sched:sched_switch did not record.
	missedSwitches int
	// unseenWaits counts the waits that began before the recording and have no stack.
	unseenWaits int
	// waited is the total time of all waits, and stackless is the time of those without a stack.
	waited, stackless float64
}

// A role says how the samples of an event are to be interpreted.
type role struct {
	clock, offCPU, atSwitch, atSpawn, schedSwitch bool

	stacks bool // The samples have call stacks.
	walk   walk
}

func (l *accumulator) role(event int32) *role { return &l.roles[event] }

// addNewEvents adds the events that the header has gained since the last call.
func (l *accumulator) addNewEvents(h *wire.Header) {
	attrs, clock := h.Attrs[len(l.events):], -1
	if !l.clocked {
		clock = clockEvent(attrs)
	}
	for i, a := range attrs {
		r := role{clock: i == clock, offCPU: a.OffCPU(), atSwitch: a.AtSwitch(), atSpawn: a.AtSpawn(), schedSwitch: a.SchedSwitch()}
		r.stacks, r.walk.branches = (a.Chains() || a.Unwound() || a.BranchStacks()) && !r.offCPU, a.BranchStacks()
		if r.stacks && !a.Unwound() && !a.BranchStacks() {
			r.walk.maxDepth = int32(a.MaxStack())
		}
		e := Event{Name: a.Name(), Clock: r.clock}
		if a.Clock() || r.offCPU {
			e.Unit = "ns"
		}
		l.roles, l.events = append(l.roles, r), append(l.events, e)
		l.switchRecords = l.switchRecords || a.SwitchRecords()
		l.switchSamples = l.switchSamples || r.atSwitch && a.Chains()
		l.tracepoints = l.tracepoints || r.schedSwitch
		l.bpf, l.clocked = l.bpf || r.offCPU, l.clocked || r.clock
	}
}

// clockEvent returns the first clock event, or -1. It prefers one that was not
// given another name.
func clockEvent(attrs []*wire.Attr) int {
	if i := slices.IndexFunc(attrs, func(a *wire.Attr) bool { return a.Clock() && strings.Contains(a.Name(), "clock") }); i >= 0 {
		return i
	}
	return slices.IndexFunc(attrs, (*wire.Attr).Clock)
}

// includeTime widens the time range of the recording to include a time stamp.
func (l *accumulator) includeTime(time uint64) {
	if l.start == 0 || time < l.start {
		l.start = time
	}
	l.end = max(l.end, time)
}

// loss counts a record that reports dropped data or throttling.
func (l *accumulator) loss(r *wire.Record) {
	switch r.Kind {
	case wire.Lost:
		l.lostRecords = saturatingAdd(l.lostRecords, r.Weight)
	case wire.LostSamples:
		l.lostSamples = saturatingAdd(l.lostSamples, r.Weight)
	case wire.Throttle:
		l.quality.Throttled++
	}
	l.quality.Lost = max(l.lostRecords, l.lostSamples) // Both kinds of record may count the same losses.
}

// accumulate adds a sample, a context switch or a note to the totals.
func (l *accumulator) accumulate(m *resolvedRecord) {
	l.switchRecords = l.switchRecords || m.Kind != wire.Sample
	switch m.Kind {
	case wire.SwitchIn:
		l.switchIn(m.task, m.Time)
	case wire.Block:
		l.switchOut(m.task, m.Time, Blocked)
	case wire.Preempt:
		l.switchOut(m.task, m.Time, Preempted)
	case wire.FoundReady, wire.FoundBlocked:
		l.addFound(m)
	case wire.Stop:
		l.stop(m.Time)
	default:
		l.addSample(m)
	}
}

func (l *accumulator) addSample(m *resolvedRecord) {
	t, e, r := m.task, &l.events[m.Event], l.role(m.Event)
	e.Samples, e.Weight = e.Samples+1, saturatingAdd(e.Weight, m.Weight)
	l.storeCost(t, Cost{Time: m.Time, Weight: m.Weight, Stack: m.stack, Event: m.Event})
	if !l.keep {
		l.out = append(l.out, Sample{
			Event: e.Name, Time: m.Time, Weight: m.Weight, Stack: m.stack,
			PID: int(m.PID), TID: int(m.TID), Thread: m.name, CPU: int(m.CPU), IP: m.IP, Addr: m.Addr,
		})
	}
	if r.clock {
		addDuration(&t.OnCPU, m.Weight)
	}
	if r.atSpawn && m.other != nil {
		m.other.Spawn = m.stack
	}
	if r.stacks {
		l.unchecked = append(l.unchecked, walkedStack{m.stack, r.walk.maxDepth > 0, m.guessed})
	}
	l.sampleOffCPU(m, r)
}

// storeCost appends a cost to a thread. Long lists are kept in chunks, because growing one slice
// would take three times the memory.
func (l *accumulator) storeCost(t *task, c Cost) {
	const chunk = 1024
	if !l.keep {
		return
	}
	if len(t.Costs) == cap(t.Costs) && len(t.Costs) >= chunk {
		t.earlier, t.Costs = append(t.earlier, t.Costs), make([]Cost, 0, chunk)
	}
	t.Costs = append(t.Costs, c)
}

type walkedStack struct {
	*Stack
	byFramePointers, guessed bool
}

// checkStacks adds the stacks that are not yet checked to the counts of [Quality]. It handles many
// at a time, so that their cache misses overlap.
func (l *accumulator) checkStacks() {
	for _, s := range l.unchecked {
		l.quality.count(s)
	}
	l.unchecked = l.unchecked[:0]
}

func (q *Quality) count(s walkedStack) {
	q.Stacks++
	switch t := s.allTraits(); {
	case t&outgrown != 0:
		q.Cut, q.Outgrown = q.Cut+1, q.Outgrown+1
	case t&stuck != 0:
		q.Cut, q.Stuck = q.Cut+1, q.Stuck+1
	case t&tooDeep != 0:
		q.Cut++
	case s.guessed:
		q.Guessed++
	case s.byFramePointers && t.looksBroken():
		q.Broken++
	}
}

func (l *accumulator) recording(h *wire.Header) *Recording {
	r := &Recording{
		Metadata: maps.Clone(h.Metadata), Events: slices.Clone(l.events),
		Begin: l.start, End: l.end, OffCPU: l.switchRecords || l.tracepoints || l.bpf, BlockedOnly: l.bpf && !l.switchRecords,
		Quality: l.quality, Threads: make([]*Thread, len(l.all)),
	}
	for i, t := range l.all {
		r.Threads[i] = t.Thread
		if len(t.earlier) > 0 {
			t.Costs, t.earlier = slices.Concat(append(t.earlier, t.Costs)...), nil
		}
	}
	return r
}

// cloneThreads copies a list of threads in which parents precede their children. The copies share
// the elements of their slices with the originals.
func cloneThreads(threads []*Thread) []*Thread {
	copies := make([]*Thread, len(threads))
	copyOf := make(map[*Thread]*Thread, len(threads))
	for i, t := range threads {
		c := *t
		c.Parent = copyOf[t.Parent]
		c.Names, c.Execs, c.Costs, c.Waits = slices.Clip(c.Names), slices.Clip(c.Execs), slices.Clip(c.Costs), slices.Clip(c.Waits)
		copies[i], copyOf[t] = &c, &c
	}
	return copies
}
