package insight

import (
	"iter"
	"math"
	"sort"

	"github.com/perfwarp/perfwarp/paraver"
)

// An Occupation is a kind of [Activity].
type Occupation uint8

// The occupations of a thread.
const (
	Computing Occupation = iota // It is in a burst.
	Waiting                     // It is in a call, and the partner has not arrived.
	Calling                     // It is in a call, and does not wait.
	Pausing                     // It is in some other state, such as I/O.
	Untraced                    // The tracer is switched off.
)

// An Activity is a stretch in which a thread does one thing. A field that does not apply is zero.
type Activity struct {
	Span
	Occupation Occupation
	Name       string // This is the name of the call or the state.
	Cause      int    // This is the lane whose arrival ends the wait.

	// The rest is of a burst.
	Cluster              int   // This is its number, or 0 for none.
	Site                 *Site // The bursts of one site share it, so it must not be changed.
	Row                  int   // This is its row in [Report.BurstTable], or negative.
	Instructions, Cycles int64 // Both are 0 unless both are known, and the window holds the whole burst.
}

// BurstTable returns the [Trace.Bursts] of the report's trace.
func (r *Report) BurstTable() *paraver.Bursts { return r.trace.table }

// Activities yields what the thread of a span does in it, in the order of time. They do not
// overlap, and each takes time. The first and the last may reach beyond the span. Where the
// trace says two things, a burst goes before a call, and a call before a state.
func (r *Report) Activities(s Span) iter.Seq[Activity] {
	return func(yield func(Activity) bool) {
		t, l := r.trace, &r.trace.lanes[s.Lane]
		wanted := span{int64(math.Round(s.Begin * 1e9)), int64(math.Round(s.End * 1e9))}
		more := true
		add := func(s span, a Activity) {
			if more && s.length() > 0 && s.end > wanted.begin && s.begin < wanted.end {
				a.Span = spanOf(int(l.log.lane), s)
				more = yield(a)
			}
		}

		// The walk begins and ends at a burst, so that it cuts nothing else.
		first := max(sort.Search(len(l.log.bursts), func(i int) bool { return l.log.bursts[i].begin > wanted.begin })-1, 0)
		rest := t.window
		if first > 0 {
			rest.begin = l.log.bursts[first].begin
		}
		gaps := filler{t, near(l.log.calls, rest), near(l.main.untraced, rest), near(l.log.pauses, rest), add}
		for i := first; i < len(l.log.bursts) && more && rest.begin < wanted.end; i++ {
			own := rest.cut(l.log.bursts[i].span)
			gaps.fill(span{rest.begin, own.begin})
			add(own, r.computing(l.bursts.first+int32(i)))
			rest.begin = own.end
		}
		if more && rest.begin < wanted.end {
			gaps.fill(rest)
		}
	}
}

func (r *Report) computing(index int32) Activity {
	b, window := &r.trace.bursts[index], r.trace.window
	a := Activity{Occupation: Computing, Cluster: clusterID(r.labels, index), Site: &r.trace.sites.values[b.site], Row: int(b.row)}
	if b.instructions >= 0 && b.cycles > 0 && (!r.chosen || b.begin > window.begin && b.end < window.end) {
		a.Instructions, a.Cycles = b.instructions, b.cycles
	}
	return a
}

// A filler tells what a thread does between its bursts. It drops from its lists what it has passed.
type filler struct {
	trace    *Trace
	calls    []call
	untraced []span
	pauses   []pause
	add      func(span, Activity)
}

func (f *filler) fill(gap span) {
	f.calls = divide(f.calls, gap, f.fillStates, func(c *call, part span) {
		name, arrival := f.trace.names.values[c.name], part.clamp(c.begin+c.wait)
		if arrival > part.begin {
			f.add(span{part.begin, arrival}, Activity{Occupation: Waiting, Name: name, Cause: int(f.trace.calls[c.cause].lane)})
		}
		f.add(span{arrival, part.end}, Activity{Occupation: Calling, Name: name})
	})
}

func (f *filler) fillStates(gap span) {
	paused := func(traced span) {
		f.pauses = divide(f.pauses, traced, func(span) {}, func(p *pause, part span) {
			f.add(part, Activity{Occupation: Pausing, Name: f.trace.header.Regions[p.state].Name})
		})
	}
	f.untraced = divide(f.untraced, gap, paused, func(_ *span, part span) { f.add(part, Activity{Occupation: Untraced}) })
}

// divide walks through s. It gives each part that one of some ordered spans covers to one
// function, and each part between those to another. It returns the spans that go on after s.
func divide[S spanner](spans []S, s span, between func(span), within func(*S, span)) []S {
	for ; len(spans) > 0 && spans[0].bounds().begin < s.end; spans = spans[1:] {
		whole := spans[0].bounds()
		if part := s.cut(whole); part.length() > 0 {
			between(span{s.begin, part.begin})
			within(&spans[0], part)
			s.begin = part.end
		}
		if whole.end > s.end {
			break
		}
	}
	between(s)
	return spans
}
