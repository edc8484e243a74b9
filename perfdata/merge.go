package perfdata

import (
	"cmp"
	"maps"
	"slices"
)

// Merge combines recordings into one that has the threads of all. It keeps the events that all of
// them measured, as [Align] does, and the metadata on which they agree.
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
	for i, r := range Align(recordings...) {
		if i == 0 {
			all.Metadata, all.Events, all.OffCPU, all.BlockedOnly = maps.Clone(r.Metadata), r.Events, r.OffCPU, r.BlockedOnly
		} else {
			all.addEvents(r.Events)
		}
		maps.DeleteFunc(all.Metadata, func(key, value string) bool { return r.Metadata[key] != value })
		own := starts[r.Metadata["host"]]
		all.add(r, shift(cmp.Or(starts[recordings[0].Metadata["host"]], own)-own))
	}
	all.Warnings = append(all.Quality.notes(""), all.Warnings...)
	return all
}

// earlier returns the earlier of two times, ignoring a time of 0, which is unknown.
func earlier(a, b uint64) uint64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// A shift is an amount to add to time stamps. It wraps around, so it can move them back too.
type shift uint64

func (s shift) of(time uint64) uint64 {
	if time == 0 {
		return 0
	}
	return time + uint64(s)
}

// add takes over the threads of an aligned recording.
func (r *Recording) add(part *Recording, move shift) {
	for _, t := range part.Threads {
		if move != 0 {
			t.move(move)
		}
	}
	r.Threads, r.Binaries = append(r.Threads, part.Threads...), append(r.Binaries, part.Binaries...)
	r.Begin, r.End = earlier(r.Begin, move.of(part.Begin)), max(r.End, move.of(part.End))
	r.Quality = r.Quality.plus(part.Quality)
	r.addWarnings(part)
}

// addWarnings adds the warnings of a part, except those about its [Quality]. Merge derives those
// again from the combined counts.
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

func (r *Recording) addEvents(events []Event) {
	for i, e := range events {
		sum := &r.Events[i]
		sum.Samples, sum.Weight = sum.Samples+e.Samples, saturatingAdd(sum.Weight, e.Weight)
	}
}

// move shifts all times of t. It copies the slices first, as t shares them with the original.
func (t *Thread) move(move shift) {
	t.Begin, t.End = move.of(t.Begin), move.of(t.End)
	t.Execs, t.Costs, t.Waits = slices.Clone(t.Execs), slices.Clone(t.Costs), slices.Clone(t.Waits)
	for i, time := range t.Execs {
		t.Execs[i] = move.of(time)
	}
	for i, w := range t.Waits {
		t.Waits[i].Begin, t.Waits[i].End = move.of(w.Begin), move.of(w.End)
	}
	for i, c := range t.Costs {
		t.Costs[i].Time = move.of(c.Time)
	}
}
