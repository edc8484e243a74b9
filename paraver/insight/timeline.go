package insight

import (
	"cmp"
	"iter"
	"slices"
)

// Bursts yields each burst with the number of its cluster, or 0, by lane and time.
func (r *Report) Bursts() iter.Seq2[Span, int] {
	return func(yield func(Span, int) bool) {
		for lane, l := range r.trace.lanes {
			for i := l.bursts.first; i < l.bursts.end; i++ {
				if !yield(spanOf(lane, r.trace.bursts[i].span), clusterID(r.labels, i)) {
					return
				}
			}
		}
	}
}

// Calls yields each call that takes time with its name, by lane and time.
func (r *Report) Calls() iter.Seq2[Span, string] {
	return func(yield func(Span, string) bool) {
		for i := range r.trace.calls {
			if c := &r.trace.calls[i]; c.length() > 0 && !yield(spanOf(int(c.lane), c.span), r.trace.names.values[c.name]) {
				return
			}
		}
	}
}

// Waits yields each wait of a thread with the lane whose arrival ended it, by lane and time.
func (r *Report) Waits() iter.Seq2[Span, int] {
	return func(yield func(Span, int) bool) {
		calls := r.trace.calls
		for i := range calls {
			c := &calls[i]
			if c.wait > 0 && !r.trace.lanes[c.lane].isStream() && !yield(spanOf(int(c.lane), span{c.begin, c.begin + c.wait}), int(calls[c.cause].lane)) {
				return
			}
		}
	}
}

// TracingOff yields each stretch in which the tracer was switched off, by lane and time.
func (r *Report) TracingOff() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for lane, l := range r.trace.lanes {
			for _, s := range near(l.main.untraced, r.trace.window) {
				if !yield(spanOf(lane, r.trace.window.cut(s))) {
					return
				}
			}
		}
	}
}

// A Message passes between two lanes of a report. Times are in seconds.
type Message struct {
	From, To      int
	Sent, Arrived float64
	Bytes         int64
}

// Messages yields those that are sent within the window, in the order of the trace.
func (r *Report) Messages() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		t := r.trace
		for _, m := range t.messages[:t.sent] {
			own := Message{int(t.logs[m.from].lane), int(t.logs[m.to].lane), seconds(m.sent), seconds(m.arrived), m.bytes}
			if t.window.clamp(m.sent) == m.sent && !yield(own) {
				return
			}
		}
	}
}

// A Flow is what passes from one rank to another. A rank is known by its first lane, which also has its node.
type Flow struct {
	From, To int
	Messages int
	Bytes    int64   // These are the bytes of the messages, and not of collectives.
	Waiting  float64 // These are the seconds that the threads of To wait for those of From.
}

// Traffic returns a flow for each pair of different ranks that has any, by From and then To.
func (r *Report) Traffic() []Flow {
	flows := make(map[[2]int]*Flow)
	flow := func(from, to int) *Flow {
		key := [2]int{int(r.trace.lanes[from].main.lane), int(r.trace.lanes[to].main.lane)}
		if flows[key] == nil {
			flows[key] = &Flow{From: key[0], To: key[1]}
		}
		return flows[key]
	}
	for m := range r.Messages() {
		f := flow(m.From, m.To)
		f.Messages, f.Bytes = f.Messages+1, f.Bytes+m.Bytes
	}
	for s, cause := range r.Waits() {
		flow(cause, s.Lane).Waiting += s.End - s.Begin
	}
	var list []Flow
	for _, f := range flows {
		if f.From != f.To {
			list = append(list, *f)
		}
	}
	slices.SortFunc(list, func(a, b Flow) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return list
}
