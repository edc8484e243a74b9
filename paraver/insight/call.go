package insight

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A call is a stretch in which a thread may depend on others: an MPI call, an
// OpenMP barrier, or a stand-in for one that the trace only implies.
type call struct {
	span
	name         int32
	communicator int32
	role         trace.Role
	root         bool

	// The rest is set when the threads are joined.
	sendsTo int32 // 1 + the lane of the first receiver, or 0
	lane    int32
	burst   int32 // the first that begins no earlier than the call
	meeting int32 // or -1
	cause   int32 // the call that it waited for last, or -1
	worked  int64 // the thread's useful time before the call
	wait    int64 // from its beginning until its cause arrived
}

// Two roles of states serve for calls that a trace only implies.
const (
	idling = trace.Idle   // An OpenMP worker is between regions.
	exit   = trace.Absent // The thread ends.
)

// A message runs between two threads of the header.
type message struct {
	from, to              int32
	sent, posted, arrived int64
}

// completeCalls adds the calls that a trace only implies, so that every wait,
// each end of a message and the end of each thread lies in one.
func (r *recorder) completeCalls(logs []*log) {
	for _, l := range logs {
		if len(l.calls) == 0 {
			r.addCallsOfStates(l)
		}
	}
	for team := range runs(logs, func(l *log) [2]int {
		id := r.header.Threads[l.thread]
		return [2]int{id.Program, id.Rank}
	}) {
		r.addForksAndJoins(team)
	}
	for _, l := range logs {
		l.sortCalls()
	}
	r.addCallsOfMessages()
	for _, l := range logs {
		l.sortCalls()
		end := l.life.end
		if n := len(l.calls); n > 0 {
			end = max(end, l.calls[n-1].end)
		}
		l.calls = append(l.calls, call{span: span{end, end}, role: exit})
	}
}

func (r *recorder) addCallsOfStates(l *log) {
	for _, p := range l.pauses {
		if p.state.Role.IsCall() {
			l.calls = append(l.calls, call{span: p.span, name: r.name(p.state), role: p.state.Role})
		}
	}
}

// addForksAndJoins models the OpenMP regions of a task: a worker idles until
// the master's fork reaches it like a message, and the join is a barrier.
func (r *recorder) addForksAndJoins(team []*log) {
	master := team[0]
	if len(master.parallels) == 0 || len(team) == 1 {
		return
	}
	idle, join := r.names.index("OpenMP idle"), r.names.index("OpenMP join")
	for _, l := range team {
		var free int64
		await := func(fork, start int64) {
			s := span{min(max(free, l.lastWork(start)), start), start}
			l.calls = append(l.calls, call{span: s, name: idle, role: idling})
			r.messages = append(r.messages, message{int32(master.thread), int32(l.thread), fork, s.begin, s.end})
		}
		parts := l.parts
		for _, region := range master.parallels {
			for len(parts) > 0 && parts[0].begin < region.begin {
				parts = parts[1:]
			}
			if len(parts) == 0 {
				break
			}
			if parts[0].begin > region.end {
				continue
			}
			if l != master {
				await(region.begin, parts[0].begin)
			}
			done := min(max(parts[0].end, l.lastWork(region.end)), region.end)
			l.calls, free = append(l.calls, call{span: span{done, region.end}, name: join, role: trace.TeamBarrier}), region.end
		}
		if end := master.lastWork(master.life.end); l != master && free > 0 && end > free {
			await(end, end)
		}
	}
	fork := r.names.index("an OpenMP region")
	for _, region := range master.parallels {
		master.calls = append(master.calls, call{span: span{region.begin, region.begin}, name: fork, role: trace.Local})
	}
}

// lastWork returns the last moment before time at which the thread computed, or 0.
func (l *log) lastWork(time int64) int64 {
	i := sort.Search(len(l.bursts), func(i int) bool { return l.bursts[i].begin >= time })
	if i == 0 {
		return 0
	}
	return min(l.bursts[i-1].end, time)
}

func (r *recorder) addCallsOfMessages() {
	added := make(map[*log][]call)
	for _, m := range r.messages {
		from, to := r.logs[m.from], r.logs[m.to]
		if sendingCall(from.calls, m.sent) < 0 {
			added[from] = append(added[from], call{span: span{m.sent, m.sent}, role: trace.Local})
		}
		if receivingCall(to.calls, m.arrived, m.posted) < 0 {
			begin := max(m.posted, to.lastWork(m.arrived))
			if i := sort.Search(len(to.calls), func(i int) bool { return to.calls[i].end > m.arrived }); i > 0 {
				begin = max(begin, to.calls[i-1].end)
			}
			added[to] = append(added[to], call{span: span{begin, m.arrived}, name: r.names.index("a receive"), role: trace.Complete})
		}
	}
	for l, calls := range added {
		l.calls = append(l.calls, calls...)
	}
}

// sortCalls orders the calls, and cuts each that overlaps the one before.
func (l *log) sortCalls() {
	order := func(a, b call) int { return cmp.Or(cmp.Compare(a.begin, b.begin), cmp.Compare(a.end, b.end)) }
	if !slices.IsSortedFunc(l.calls, order) {
		slices.SortStableFunc(l.calls, order)
	}
	for i := 1; i < len(l.calls); i++ {
		c := &l.calls[i]
		c.begin = max(c.begin, l.calls[i-1].end)
		c.end = max(c.end, c.begin)
	}
}

// sendingCall returns the call that is under way or begins at a time, or -1.
func sendingCall(calls []call, time int64) int {
	i := sort.Search(len(calls), func(i int) bool { return calls[i].begin > time }) - 1
	if i > 0 && calls[i].role == exit {
		i--
	}
	if i < 0 || calls[i].end <= time && calls[i].begin != time {
		return -1
	}
	return i
}

// receivingCall returns the call that is under way or ends at a time, or -1. Of
// two that touch, it is the later if the receive was only posted then.
func receivingCall(calls []call, time, posted int64) int {
	if i := sendingCall(calls, time); i >= 0 && posted == time {
		return i
	}
	i := sort.Search(len(calls), func(i int) bool { return calls[i].end >= time })
	if i == len(calls) || calls[i].begin > time {
		return -1
	}
	return i
}

// linkMessages makes a receive depend on its send, and a blocking send on the
// posting of its receive if it lasted until then.
func (t *Trace) linkMessages(r *recorder) {
	t.senders = make([][]int32, len(t.calls))
	for _, m := range r.messages {
		from, to := t.lanes[r.logs[m.from].lane].calls, t.lanes[r.logs[m.to].lane].calls
		theirs := t.calls[to.first:to.end]
		i, j := sendingCall(t.calls[from.first:from.end], m.sent), receivingCall(theirs, m.arrived, m.posted)
		if i < 0 || j < 0 || m.from == m.to {
			continue
		}
		send, receive := from.first+int32(i), to.first+int32(j)
		t.senders[receive] = append(t.senders[receive], send)
		t.need(receive, send)
		c := &t.calls[send]
		c.sendsTo = cmp.Or(c.sendsTo, 1+t.calls[receive].lane)
		if c.role == trace.Send || c.role == trace.Exchange {
			if k := receivingCall(theirs, m.posted, m.posted); k >= 0 && theirs[k].begin <= c.end {
				t.need(send, to.first+int32(k))
			}
		}
	}
}

// need records that a call cannot end before another has begun.
func (t *Trace) need(waiter, awaited int32) {
	c, arrival := &t.calls[waiter], t.calls[awaited].begin
	if arrival > c.end {
		t.skewed++
	}
	if wait := min(arrival, c.end) - c.begin; wait > c.wait && c.lane != t.calls[awaited].lane {
		c.wait, c.cause = wait, awaited
	}
}

// runs yields the stretches of s whose elements have one key.
func runs[E any, K comparable](s []E, key func(E) K) iter.Seq[[]E] {
	return func(yield func([]E) bool) {
		for first, i := 0, 1; i <= len(s); i++ {
			if i == len(s) || key(s[i]) != key(s[first]) {
				if !yield(s[first:i]) {
					return
				}
				first = i
			}
		}
	}
}
