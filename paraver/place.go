package paraver

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

const (
	// horizon is how many bytes before a burst's line the call before it may lie and still
	// count. A reader of a range starts that much earlier, so it knows what a whole pass would.
	horizon = 8 << 20
	// reach bounds how far down a thread's stack of open regions a search goes. The region that an
	// event leaves is at the top, unless regions of different types overlap without nesting.
	reach = 64
)

// A position is where in its program a thread is.
type position struct {
	call       *trace.Region // the last that it entered
	callOffset int64
	stack      []frame // It holds the calls only if events are wanted.
}

// A frame is an open region.
type frame struct {
	typ    uint32
	region *trace.Region
	value  uint64 // The event of that type that entered the region had this value.
	begin  int64  // This is a time if events are wanted, and otherwise the offset of the line.
}

// code returns the innermost region that is no call, or nil.
func (p *position) code() *trace.Region {
	for i := len(p.stack) - 1; i >= max(0, len(p.stack)-reach); i-- {
		if r := p.stack[i].region; r.Role.IsCode() {
			return r
		}
	}
	return nil
}

// find returns the innermost frame of an event type, or -1.
func (p *position) find(typ uint32) int {
	for i := len(p.stack) - 1; i >= max(0, len(p.stack)-reach); i-- {
		if p.stack[i].typ == typ {
			return i
		}
	}
	return -1
}

// locate updates the regions that a thread and its bursts are in, from the pairs of an event line.
func (t *tracker) locate(index int32, time int64, pairs []uint64) {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		switch typ, value := uint32(pairs[0]), pairs[1]; {
		case typ-papiBase < 6e6: // Counters are most of all pairs.
		case isMPI(typ):
			t.move(index, time, typ, value, mpiMeaning)
		case typ == callerEvent || typ == callerLineEvent:
			t.threads[index].noteCaller(typ, value, time)
		case isCaller(typ): // Only the nearest is of use.
		default:
			t.interpret(index, time, typ, value)
		}
	}
}

// interpret handles an event that is not a counter, a call of MPI or a caller.
func (t *tracker) interpret(index int32, time int64, typ uint32, value uint64) {
	if typ == mpiTimeEvent { // Calls have passed that the trace does not name.
		t.threads[index].call = nil
	}
	if m := t.words.meaning(typ); m != nil {
		t.move(index, time, typ, value, m)
	} else if t.events != nil {
		t.events.describe(index, time, typ, value)
	}
}

func (thread *threadState) noteCaller(typ uint32, value uint64, time int64) {
	for _, b := range thread.open {
		if b.end == time && typ == callerEvent {
			b.caller.function = cmp.Or(b.caller.function, value)
		} else if b.end == time {
			b.caller.line = cmp.Or(b.caller.line, value)
		}
	}
}

// move follows an event that leaves a region, enters one, or does both.
func (t *tracker) move(index int32, time int64, typ uint32, value uint64, m *meaning) {
	thread := &t.threads[index]
	var region *trace.Region
	if value != 0 && (m.Role != trace.Kernel || t.isStream(index)) {
		region = t.words.region(typ, value, m)
	}
	if region != nil && (region.Role != trace.Function || hasType(t.delimiters, typ)) {
		thread.call, thread.callOffset = region, t.offset
		for _, b := range thread.open {
			b.Call(region, time, b.begin, b.end)
		}
	}
	if t.events == nil && m.Role.IsCall() {
		return
	}
	i := thread.find(typ)
	if i >= 0 && m.naming == byOwnLabel && thread.stack[i].region == region {
		return
	}
	if region == nil || !m.nests {
		if t.survey != nil {
			t.survey.leave(index, typ, thread.stack, i)
		}
		if i >= 0 {
			t.leave(index, time, i)
		}
	}
	if region != nil {
		t.enter(index, time, frame{typ: typ, value: value, region: region, begin: t.offset})
	}
}

// isStream reports whether a thread that names a kernel is the GPU stream that runs it. The host
// thread that launches the kernel names it too.
func (t *tracker) isStream(index int32) bool {
	if t.source.header.Threads[index].Thread == 1 {
		return false
	}
	call := t.threads[index].call
	return call == nil || call.Signals&trace.Launch == 0 || t.source.streamOf(int(index)) != nil
}

func (t *tracker) enter(index int32, time int64, f frame) {
	thread := &t.threads[index]
	if t.events == nil && len(thread.stack) == 2*reach { // A burst needs only the innermost.
		thread.stack = slices.Delete(thread.stack, 0, reach)
	}
	if t.events != nil && len(thread.stack) >= t.events.deepest {
		t.stop(diag.Limit("nested calls", int64(t.events.deepest), "Limits.Depth"))
		return
	}
	if f.region.Role.IsCode() {
		thread.dwell(time)
	}
	if t.events != nil {
		f.begin = t.events.enter(index, time, f.region)
	}
	thread.stack = append(thread.stack, f)
}

// leave leaves the i-th open region of a thread.
func (t *tracker) leave(index int32, time int64, i int) {
	thread := &t.threads[index]
	f := thread.stack[i]
	if f.region.Role.IsCode() {
		thread.dwell(time)
	}
	thread.stack = slices.Delete(thread.stack, i, i+1)
	if t.events != nil {
		t.events.leave(index, time, f, i)
	}
}

// dwell credits the time up to until to the thread's innermost function, in each of its open
// bursts.
func (thread *threadState) dwell(until int64) {
	for _, b := range thread.open {
		b.Dwell(thread.code(), until)
	}
}
