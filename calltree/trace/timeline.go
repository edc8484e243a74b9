package trace

import (
	"cmp"
	"fmt"
)

// TimelineKinds are the kinds of event that a [Timeline] needs.
const TimelineKinds = Leave | State | Phase | Life | Message

// A Slice is a stretch of time on a track. The slices of a track nest.
type Slice struct {
	Process, Track, Name string
	Begin, End           int64
	// An arrow runs from the slice with a FlowOut to the one with the same FlowIn. They are 0 for no arrow.
	FlowOut, FlowIn int64
}

// A Timeline gives each thread a track of its states, of its functions, of the
// calls of each model, of its messages, and of its clusters. A message is a slice of
// no length where it is sent and another where it has arrived, with an arrow between them. One that
// arrives before it is sent, as when clocks differ, has no arrow, since viewers draw none backwards.
// A state or a cluster that begins before an earlier one of its thread has ended goes on a further track.
type Timeline struct {
	// Clustered tells that the events so far have had clusters of their own.
	Clustered bool

	header *Header
	emit   func(Slice)
	sent   int64             // This counts the messages.
	tracks map[track]Slice   // These have only the process and the track.
	phases map[int]Slice     // These are open, by thread.
	lanes  map[track][]int64 // These are the times from which the tracks of a layer are free.
}

type track struct {
	thread int
	model  Model
	layer  string
}

// NewTimeline returns a timeline for the events that come with a header. It gives each slice to emit as it ends.
func NewTimeline(h *Header, emit func(Slice)) *Timeline {
	return &Timeline{header: h, emit: emit, tracks: map[track]Slice{}, phases: map[int]Slice{}, lanes: map[track][]int64{}}
}

// Visit takes in an event.
func (t *Timeline) Visit(e *Event) {
	switch {
	case e.Kind == State:
		t.addApart(track{e.Thread, User, "states"}, e.Region.Name, e.Time, e.End)
	case e.Kind == Leave && e.Region.Role.IsCode():
		t.add(track{e.Thread, User, cmp.Or(e.Region.Track, "functions")}, e.Region.Name, e.Time, e.End)
	case e.Kind == Leave:
		t.add(track{e.Thread, e.Region.Model, cmp.Or(e.Region.Track, "calls")}, e.Region.Name, e.Time, e.End)
	case e.Kind == Message:
		t.addMessage(e)
	case e.Kind == Life:
		t.endPhase(e.Thread, e.End)
	case e.Kind == Phase:
		t.endPhase(e.Thread, e.Time)
		t.Clustered = true
		if e.Region != nil {
			t.phases[e.Thread] = Slice{Name: e.Region.Name, Begin: e.Time}
		}
	}
}

func (t *Timeline) addMessage(e *Event) {
	t.sent++
	from := t.slice(track{e.Thread, User, "messages"}, "send", e.Time, e.Time)
	to := t.slice(track{e.Message.Receiver, User, "messages"}, "receive", e.End, e.End)
	if e.End < e.Time {
		from.Name, to.Name = "send, after its receive", "receive, before its send"
	} else {
		from.FlowOut, to.FlowIn = t.sent, t.sent
	}
	t.emit(from)
	t.emit(to)
}

func (t *Timeline) endPhase(thread int, end int64) {
	if s, open := t.phases[thread]; open {
		delete(t.phases, thread)
		t.AddCluster(thread, s.Name, s.Begin, max(end, s.Begin))
	}
}

// AddCluster puts a burst on a thread's track of clusters.
func (t *Timeline) AddCluster(thread int, name string, begin, end int64) {
	t.addApart(track{thread, User, "clusters"}, name, begin, end)
}

// addApart puts a slice on the first track of its layer that is free from its beginning on.
// A viewer drops slices that overlap without nesting.
func (t *Timeline) addApart(on track, name string, begin, end int64) {
	const mostLanes = 64
	if end <= begin {
		t.add(on, name, begin, end)
		return
	}
	ends, lane := t.lanes[on], 0
	for lane < min(len(ends), mostLanes-1) && begin < ends[lane] {
		lane++
	}
	if lane == len(ends) {
		t.lanes[on] = append(ends, end)
	} else {
		ends[lane] = max(ends[lane], end)
	}
	if lane > 0 {
		on.layer = fmt.Sprintf("%s (%d)", on.layer, lane+1)
	}
	t.add(on, name, begin, end)
}

func (t *Timeline) add(on track, name string, begin, end int64) {
	t.emit(t.slice(on, name, begin, end))
}

func (t *Timeline) slice(on track, name string, begin, end int64) Slice {
	s, ok := t.tracks[on]
	if !ok {
		thread := t.header.Threads[on.thread]
		s.Process, s.Track = fmt.Sprintf("Task %d.%d", thread.Program+1, thread.Rank+1), fmt.Sprint(thread, " ", on.layer)
		if on.model != User {
			s.Track = fmt.Sprint(thread, " ", on.model, " ", on.layer)
		}
		t.tracks[on] = s
	}
	s.Name, s.Begin, s.End = name, begin, end
	return s
}
