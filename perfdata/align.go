package perfdata

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

var (
	// samplingTerm matches the terms in an event's name that say how it is sampled. They do not
	// change what it counts.
	samplingTerm = regexp.MustCompile(`\b(period|freq|call-graph|stack-size|max-stack)=[^,/]*,?`)
	modifiers    = regexp.MustCompile(`[:/][ukhIGHpPSDWeb]*$`)
)

// splitEvent returns what an event counts, and whether it does so only in the
// program ("u") or only in the kernel ("k").
func splitEvent(name string) (counted, only string) {
	name = samplingTerm.ReplaceAllString(name, "")
	suffix := modifiers.FindString(name)
	switch user, kernel := strings.Contains(suffix, "u"), strings.Contains(suffix, "k"); {
	case user && !kernel:
		only = "u"
	case kernel && !user:
		only = "k"
	}
	return strings.TrimRight(strings.TrimSuffix(name, suffix), ",/"), only
}

// IsClock reports whether an event's name is cpu-clock or task-clock, with any
// modifiers. These are one measure: time on the CPU.
func IsClock(event string) bool {
	counted, _ := splitEvent(event)
	return counted == "cpu-clock" || counted == "task-clock"
}

// An eventKey identifies what an event measures, so that events of different recordings can be
// matched.
type eventKey struct {
	clock         bool
	counted, only string
	repeat        int // This many events with the same key precede it in its recording.
}

func eventKeys(events []Event) []eventKey {
	keys, seen := make([]eventKey, len(events)), make(map[eventKey]int)
	for i, e := range events {
		key := eventKey{clock: e.Clock}
		if !e.Clock {
			key.counted, key.only = splitEvent(e.Name)
		}
		keys[i] = key
		keys[i].repeat = seen[key]
		seen[key]++
	}
	return keys
}

// Align returns copies of recordings that have the same Events, under the first
// one's names, so that they can be added or compared. The clocks cpu-clock and
// task-clock are one event, and how often an event was sampled does not matter.
//
// An event, or time off the CPU, that only some of the recordings measured is left out. The last
// warnings of the first copy say so.
func Align(recordings ...*Recording) []*Recording {
	if len(recordings) == 0 {
		return nil
	}
	keys, holders := make([][]eventKey, len(recordings)), make(map[eventKey]int)
	known := knownStates{Running: true, Blocked: true, Preempted: true}
	for i, r := range recordings {
		known[Blocked], known[Preempted] = known[Blocked] && r.Knows(Blocked), known[Preempted] && r.Knows(Preempted)
		keys[i] = eventKeys(r.Events)
		for _, key := range keys[i] {
			holders[key]++
		}
	}
	var names []string
	shared := make(map[eventKey]int32)
	for i, key := range keys[0] {
		if holders[key] == len(recordings) {
			shared[key], names = int32(len(names)), append(names, recordings[0].Events[i].Name)
		}
	}
	aligned := make([]*Recording, len(recordings))
	for i, r := range recordings {
		aligned[i] = r.restricted(keys[i], shared, names, known)
	}
	aligned[0].Warnings = slices.Concat(aligned[0].Warnings, alignmentNotes(recordings, keys, shared, known))
	return aligned
}

// knownStates tells, by [State], whether all recordings have the time in it.
type knownStates [Preempted + 1]bool

// restricted returns a copy of r that has only the known states and the shared events. The map
// shared gives the new index of each event.
func (r *Recording) restricted(keys []eventKey, shared map[eventKey]int32, names []string, known knownStates) *Recording {
	c := *r
	c.Events, c.Threads = make([]Event, len(names)), cloneThreads(r.Threads)
	c.OffCPU, c.BlockedOnly = known[Blocked], known[Blocked] && !known[Preempted]
	indices, unchanged := make([]int32, len(keys)), c.OffCPU == r.OffCPU && c.BlockedOnly == r.BlockedOnly
	for i, key := range keys {
		indices[i] = -1
		if at, ok := shared[key]; ok {
			c.Events[at], indices[i] = r.Events[i], at
			c.Events[at].Name = names[at]
		}
		unchanged = unchanged && int(indices[i]) == i
	}
	for _, t := range c.Threads {
		if !unchanged {
			t.restrict(indices, known)
		}
	}
	return &c
}

// restrict replaces the costs of t by a copy without the unknown states and the dropped events.
// Indices has the new index of each event, or -1 if it is dropped.
func (t *Thread) restrict(indices []int32, known knownStates) {
	var kept []Cost
	for _, c := range t.Costs {
		if c.State == Running && uint(c.Event) < uint(len(indices)) && indices[c.Event] >= 0 {
			c.Event = indices[c.Event]
			kept = append(kept, c)
		} else if c.State != Running && known[min(c.State, Preempted)] {
			kept = append(kept, c)
		}
	}
	t.Costs = kept
	switch {
	case !known[Blocked]:
		t.Waits, t.Blocked, t.Preempted = nil, 0, 0
	case !known[Preempted]:
		t.Waits, t.Preempted = slices.DeleteFunc(slices.Clone(t.Waits), func(w Wait) bool { return w.State == Preempted }), 0
	}
}

// alignmentNotes returns the warnings that tell what [Align] has left out.
func alignmentNotes(recordings []*Recording, keys [][]eventKey, shared map[eventKey]int32, known knownStates) []Warning {
	var leftOut, clockScopes []string
	for i, r := range recordings {
		for j, e := range r.Events {
			_, kept := shared[keys[i][j]]
			if !kept && e.sampled() {
				leftOut = append(leftOut, e.Name)
			}
			if _, only := splitEvent(e.Name); kept && e.Clock {
				clockScopes = append(clockScopes, only)
			}
		}
		switch {
		case r.Knows(Blocked) && !known[Blocked]:
			leftOut = append(leftOut, "time off the CPU")
		case r.Knows(Preempted) && !known[Preempted]:
			leftOut = append(leftOut, "preempted time")
		}
	}
	var w diag.Warnings
	slices.Sort(leftOut)
	if len(leftOut) > 0 {
		w.Addf(perfwarp.Place{}, "left out, as only some of the recordings measured it: %s", strings.Join(slices.Compact(leftOut), ", "))
	}
	if len(slices.Compact(clockScopes)) > 1 {
		w.Addf(perfwarp.Place{}, "only some of the recordings' clocks count time in the kernel")
	}
	return w.List()
}
