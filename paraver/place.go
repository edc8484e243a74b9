package paraver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/paraver/internal/extrae"
)

// horizon is how many bytes before a burst's line the call before it may lie and still
// count. A reader of a range starts that much earlier, so it knows what a whole pass would.
const horizon = 8 << 20

// An entered call or function is the event that entered it. The zero value is none.
type entered struct {
	typ   uint32
	value uint64
}

// A caller is the values of the events that tell where a call is made.
type caller struct{ function, line uint64 }

// A site is where in the source a burst lies.
type site struct {
	region entered // the innermost one for the longest stretch
	after  entered // the call that ends the burst
	caller caller  // of that call
	before entered // the call before the burst
}

// A place is where in its program a burst lies.
type place struct {
	site
	since   int64 // the time at which the thread's present region began for this burst
	longest int64 // of the stretches in one region so far
}

// endStretch ends the burst's stretch in a region.
func (p *place) endStretch(region entered, time int64) {
	if time-p.since > p.longest {
		p.region, p.longest = region, time-p.since
	}
	p.since = max(p.since, time)
}

// A position is where in its program a thread is.
type position struct {
	call       entered // the last that it entered
	callOffset int64
	regions    []entered // the open ones, outermost first
}

func (p *position) region() entered {
	if len(p.regions) == 0 {
		return entered{}
	}
	return p.regions[len(p.regions)-1]
}

// locate takes from an event line what tells the places of a thread's bursts.
func (t *tracker) locate(thread *threadState, time int64, pairs []uint64) {
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		e := entered{uint32(pairs[0]), pairs[1]}
		switch {
		case e.typ-papiBase < 8e6: // Counters are most of all pairs.
		case e.typ == extrae.CallerEvent || e.typ == extrae.CallerLineEvent:
			thread.noteCaller(e, time)
		case e.typ < extrae.FirstTracerEvent || extrae.IsFunction(e.typ):
			t.changeRegion(thread, e, time)
		case e.value != 0 && extrae.IsCall(e.typ):
			t.enterCall(thread, e, time)
		}
	}
}

func (thread *threadState) noteCaller(e entered, time int64) {
	for _, b := range thread.open {
		if b.end == time && e.typ == extrae.CallerEvent {
			b.caller.function = cmp.Or(b.caller.function, e.value)
		} else if b.end == time {
			b.caller.line = cmp.Or(b.caller.line, e.value)
		}
	}
}

func (t *tracker) enterCall(thread *threadState, e entered, time int64) {
	thread.call, thread.callOffset = e, t.offset
	for _, b := range thread.open {
		if b.end == time {
			b.after = cmp.Or(b.after, e)
		} else if b.begin == time {
			b.before = e
		}
	}
}

// changeRegion enters or leaves a function, or a region that the user marked. A value of
// the user's replaces the one before it, and if it has no name it is a measure and no region.
func (t *tracker) changeRegion(thread *threadState, e entered, time int64) {
	const deepest = 64
	function := extrae.IsFunction(e.typ)
	enters := e.value != 0 && (function || t.source.pcf.ValueName(e.typ, e.value) != "")
	for _, b := range thread.open {
		b.endStretch(thread.region(), time)
	}
	for i := len(thread.regions) - 1; i >= 0 && (!enters || !function); i-- {
		if thread.regions[i].typ == e.typ {
			thread.regions = slices.Delete(thread.regions, i, i+1)
			break
		}
	}
	if !enters {
		return
	}
	if len(thread.regions) == deepest {
		thread.regions = slices.Delete(thread.regions, 0, 1)
	}
	thread.regions = append(thread.regions, e)
	if extrae.IsCall(e.typ) || hasType(t.delimiters, e.typ) {
		t.enterCall(thread, e, time)
	}
}

// A nameTable gives each distinct name an index, from 0 for the empty one.
type nameTable[Key comparable] struct {
	name   func(Key) string
	names  []string
	byKey  map[Key]int32
	byName map[string]int32
}

func newNameTable[Key comparable](name func(Key) string) *nameTable[Key] {
	return &nameTable[Key]{name: name, names: []string{""}, byKey: map[Key]int32{}, byName: map[string]int32{"": 0}}
}

func (t *nameTable[Key]) index(key Key) int32 {
	const mostKeys = 1 << 16 // Real programs have hundreds. Beyond these, a key has no name.
	i, ok := t.byKey[key]
	if ok || len(t.byKey) == mostKeys {
		return i
	}
	name := t.name(key)
	if i, ok = t.byName[name]; !ok {
		i = int32(len(t.names))
		t.names, t.byName[name] = append(t.names, name), i
	}
	t.byKey[key] = i
	return i
}

// enteredName names a call or a region.
func (p *PCF) enteredName(e entered) string {
	switch {
	case e.value == 0:
		return ""
	case e.typ/1e6 == 60 && !extrae.IsFunction(e.typ) && e.typ != extrae.BarrierEvent:
		return cmp.Or(plain.Line(p.TypeName(e.typ)), fmt.Sprint("event ", e.typ)) // OpenMP has a type for each construct.
	}
	return extrae.FrameName(e.typ, e.value, p.ValueName(e.typ, e.value))
}

// callerName describes a caller, as in "main (a.c:7)".
func (p *PCF) callerName(c caller) string {
	var parts []string
	if name := extrae.CallerName(p.ValueName(extrae.CallerEvent, c.function)); c.function != 0 && name != "" {
		parts = append(parts, name)
	}
	if line := extrae.SourceLine(p.ValueName(extrae.CallerLineEvent, c.line)); c.line != 0 && line != "" {
		parts = append(parts, "("+line+")")
	}
	return strings.Join(parts, " ")
}

// siteName describes a site, as in "solve, before MPI_Bcast in main (a.c:7)".
func (p *PCF) siteName(s site) string {
	var parts []string
	if region := p.enteredName(s.region); region != "" {
		parts = append(parts, region)
	}
	if call := p.enteredName(s.after); call != "" {
		if caller := p.callerName(s.caller); strings.HasPrefix(caller, "(") {
			call += " " + caller
		} else if caller != "" {
			call += " in " + caller
		}
		parts = append(parts, "before "+call)
	}
	if call := p.enteredName(s.before); parts == nil && call != "" {
		return "after " + call
	}
	return strings.Join(parts, ", ")
}
