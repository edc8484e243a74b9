package perfdata

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
)

// These names stand for kinds of time, wherever an event's name is asked for,
// and are the names of their metrics in a profile.
const (
	WallTime      = "wall" // the sum of the other three
	OnCPUTime     = "on_cpu"
	BlockedTime   = "blocked"
	PreemptedTime = "preempted"
)

// IsTime reports whether a name stands for a kind of time, and not for an event.
func IsTime(name string) bool {
	return slices.Contains([]string{WallTime, OnCPUTime, BlockedTime, PreemptedTime}, name)
}

// A View chooses a part of a recording. The zero value is the default event of
// all threads at all times.
type View struct {
	// Event is the name of an event as recorded, or a kind of time such as [WallTime]. The default
	// is [Recording.DefaultEvent]. Modifiers may be left out, as in "cycles" for "cycles:u", if
	// only one event fits. The names cpu-clock and task-clock are interchangeable.
	Event string
	// Threads are those to keep, or nil for all.
	Threads []*Thread
	// From and To keep the window [From, To), counted from [Recording.Begin]; a To
	// of 0 leaves it open. A wait is cut to fit. A window leaves out the costs that
	// have no time.
	From, To time.Duration
}

// DefaultEvent returns the name of the first event that has samples, or else
// of the first event.
func (r *Recording) DefaultEvent() string {
	if len(r.Events) == 0 {
		return WallTime
	}
	first := slices.IndexFunc(r.Events, Event.sampled)
	return r.Events[max(first, 0)].Name
}

func (e Event) sampled() bool { return e.Samples > 0 || e.Weight > 0 }

func (r *Recording) sampled() bool { return slices.ContainsFunc(r.Events, Event.sampled) }

// A measure is an event or a kind of time, with the events and states whose costs count towards
// it.
type measure struct {
	name, unit string
	events     []int // These are indices of Recording.Events.
	states     [Preempted + 1]bool
}

// A costFilter tells which costs lie in the time window of a view, and towards which measures each
// one counts.
type costFilter struct {
	whole    bool
	from, to uint64
	byEvent  [][]int
	byState  [Preempted + 1][]int
}

func (r *Recording) filter(v View, measures ...measure) *costFilter {
	t := &costFilter{whole: v.From == 0 && v.To == 0, to: math.MaxUint64, byEvent: make([][]int, len(r.Events))}
	t.from = saturatingAdd(r.Begin, uint64(max(v.From, 0)))
	if v.To != 0 {
		t.to = saturatingAdd(r.Begin, uint64(max(v.To, 0)))
	}
	for i, m := range measures {
		for _, e := range m.events {
			t.byEvent[e] = append(t.byEvent[e], i)
		}
		for state, counts := range m.states {
			if counts {
				t.byState[state] = append(t.byState[state], i)
			}
		}
	}
	return t
}

// of returns the indices of the measures towards which a cost counts.
func (t *costFilter) of(c Cost) []int {
	switch {
	case c.State == Running && uint(c.Event) < uint(len(t.byEvent)):
		return t.byEvent[c.Event]
	case c.State <= Preempted:
		return t.byState[c.State]
	}
	return nil
}

// measure finds an event or a kind of time by name.
func (r *Recording) measure(name string) (measure, error) {
	name = cmp.Or(name, r.DefaultEvent())
	if m, ok := r.eventMeasure(name); ok {
		return m, nil
	}
	if IsTime(name) {
		return r.timeMeasure(name)
	}
	var names, near []string
	for _, e := range r.Events {
		names = append(names, e.Name)
		if strings.HasPrefix(e.Name, name+":") || strings.HasPrefix(e.Name, name+"/") || strings.HasPrefix(name, e.Name+"/") {
			near = append(near, e.Name)
		}
	}
	if len(near) == 1 {
		return r.measure(near[0])
	}
	if clock := slices.IndexFunc(r.Events, func(e Event) bool { return e.Clock }); clock >= 0 && IsClock(name) {
		return r.measure(r.Events[clock].Name)
	}
	return measure{}, fmt.Errorf("%w: the recording has no event %q; it has %q", calltree.ErrNoMetric, name, names)
}

func (r *Recording) eventMeasure(name string) (m measure, ok bool) {
	m.name = name
	for i := range r.Events {
		if e := &r.Events[i]; e.Name == name {
			m.events, m.unit = append(m.events, i), e.Unit
		}
	}
	return m, m.events != nil
}

func (r *Recording) timeMeasure(name string) (measure, error) {
	m := measure{name: name, unit: "ns"}
	m.states[Blocked] = name == WallTime || name == BlockedTime
	m.states[Preempted] = name == WallTime || name == PreemptedTime
	if name == BlockedTime || name == PreemptedTime {
		if name == BlockedTime && !r.Knows(Blocked) || name == PreemptedTime && !r.Knows(Preempted) {
			return m, fmt.Errorf("the recording has no %s time: record with --switch-events -e context-switches/period=1/ --call-graph dwarf", name)
		}
		return m, nil
	}
	for i, e := range r.Events {
		if e.Clock {
			m.events = append(m.events, i)
		}
	}
	if m.events == nil {
		return m, fmt.Errorf("the recording has no %s time by stack: record with -e cpu-clock", name)
	}
	return m, nil
}

func (r *Recording) threads(v View) []*Thread {
	if v.Threads == nil {
		return r.Threads
	}
	return v.Threads
}

// appendCosts appends the costs that lie in the window and count for any measure.
func (t *costFilter) appendCosts(dst, costs []Cost) []Cost {
	for _, c := range costs {
		if (t.whole || c.clip(t.from, t.to)) && t.of(c) != nil {
			dst = append(dst, c)
		}
	}
	return dst
}

// clip cuts c to the window [from, to), and reports whether anything is left.
func (c *Cost) clip(from, to uint64) bool {
	if c.Time == 0 || c.State == Running {
		return c.Time != 0 && from <= c.Time && c.Time < to
	}
	start, end := max(c.Time, from), min(saturatingAdd(c.Time, c.Weight), to)
	c.Time, c.Weight = start, end-start
	return start < end
}
