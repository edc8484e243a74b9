package perfdata

import (
	"cmp"
	"maps"
	"slices"
)

// Merge returns recordings as one, with their threads side by side. Events of
// the same name become one, and the metadata are those on which all agree.
//
// The clocks of different hosts have nothing in common, so the times of each
// further host are moved to start together with the first one's.
func Merge(recordings ...*Recording) *Recording {
	all := new(Recording)
	starts := make(map[string]uint64) // by host
	for _, r := range recordings {
		host := r.Metadata["host"]
		starts[host] = earlier(starts[host], r.Begin)
	}
	for i, r := range recordings {
		if i == 0 {
			all.Metadata = maps.Clone(r.Metadata)
		}
		maps.DeleteFunc(all.Metadata, func(key, value string) bool { return r.Metadata[key] != value })
		own := starts[r.Metadata["host"]]
		all.add(r, cmp.Or(starts[recordings[0].Metadata["host"]], own)-own)
	}
	all.Warnings = append(all.Quality.notes(""), all.Warnings...)
	return all
}

// earlier returns the first of two times, of which 0 is unknown.
func earlier(a, b uint64) uint64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// A shift moves times, modulo 2^64.
type shift uint64

func (s shift) of(time uint64) uint64 {
	if time == 0 {
		return 0
	}
	return time + uint64(s)
}

func (r *Recording) add(part *Recording, by uint64) {
	move, events := shift(by), r.addEvents(part.Events)
	same := by == 0
	for i, e := range events {
		same = same && int(e) == i
	}
	for _, t := range cloneThreads(part.Threads) {
		if !same {
			t.restate(move, events)
		}
		r.Threads = append(r.Threads, t)
	}
	r.Begin, r.End = earlier(r.Begin, move.of(part.Begin)), max(r.End, move.of(part.End))
	r.OffCPU = r.OffCPU || part.OffCPU
	q, p := r.Quality, part.Quality
	r.Quality = Quality{addUp(q.Lost, p.Lost), q.Throttled + p.Throttled, q.Stacks + p.Stacks, q.Broken + p.Broken, q.Cut + p.Cut}
	r.addWarnings(part)
}

// addWarnings leaves out those on quality, which are made anew for the whole.
func (r *Recording) addWarnings(part *Recording) {
	onQuality := part.Quality.notes("")
	for _, w := range part.Warnings {
		same := func(o Warning) bool { return o.Message == w.Message }
		if slices.ContainsFunc(onQuality, same) {
			continue
		}
		if i := slices.IndexFunc(r.Warnings, same); i >= 0 {
			r.Warnings[i].Count += w.Count
		} else {
			r.Warnings = append(r.Warnings, w)
		}
	}
}

// addEvents returns the index in r of each of the events.
func (r *Recording) addEvents(events []Event) []int32 {
	indices, known := make([]int32, len(events)), len(r.Events)
	for i, e := range events {
		at := slices.IndexFunc(r.Events[:known], func(o Event) bool { return o.Name == e.Name })
		if at < 0 {
			at, r.Events = len(r.Events), append(r.Events, Event{Name: e.Name, Unit: e.Unit, Clock: e.Clock})
		}
		sum := &r.Events[at]
		sum.Samples, sum.Weight, indices[i] = sum.Samples+e.Samples, addUp(sum.Weight, e.Weight), int32(at)
	}
	return indices
}

// restate gives t its own slices, with moved times and other event indices.
func (t *Thread) restate(move shift, events []int32) {
	t.Begin, t.End = move.of(t.Begin), move.of(t.End)
	t.Execs, t.Costs, t.Waits = slices.Clone(t.Execs), slices.Clone(t.Costs), slices.Clone(t.Waits)
	for i, time := range t.Execs {
		t.Execs[i] = move.of(time)
	}
	for i, w := range t.Waits {
		t.Waits[i].Begin, t.Waits[i].End = move.of(w.Begin), move.of(w.End)
	}
	for i := range t.Costs {
		c := &t.Costs[i]
		if c.Time = move.of(c.Time); c.State == Running && uint(c.Event) < uint(len(events)) {
			c.Event = events[c.Event]
		}
	}
}
