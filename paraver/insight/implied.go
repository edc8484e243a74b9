package insight

import (
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A message runs between two threads of the header.
type message struct {
	from, to              int32
	sent, posted, arrived int64
	bytes                 int64
	completed             int64 // It is 0 unless the trace tells when a send that does not block was complete.
}

// completeCalls adds the calls that a trace only implies, so that every wait,
// each end of a message and the end of each thread lies in one.
func (r *recorder) completeCalls(logs []*log) {
	for team := range runs(logs, func(l *log) [2]int {
		return [2]int{r.header.Threads[l.thread].Program, r.header.Threads[l.thread].Rank}
	}) {
		for _, l := range team {
			if len(l.calls) == 0 && !r.isSummed() {
				r.addCallsOfStates(l)
			}
			l.sortCalls()
			r.addTasks(l, team[0])
		}
		r.addForksAndJoins(slices.DeleteFunc(slices.Clone(team), func(l *log) bool { return r.header.Threads[l.thread].Device != "" }))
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
		l.calls = scratch.Push(r.space, l.calls, call{span: span{end, end}, role: exit})
	}
}

func (r *recorder) addCallsOfStates(l *log) {
	for _, p := range l.pauses {
		if state := r.header.Regions[p.state]; state.Role.IsCall() {
			l.calls = scratch.Push(r.space, l.calls, r.call(p.span, state))
		}
	}
}

// addTasks lets a thread wait for each task or kernel that it starts, and signal the end of each.
func (r *recorder) addTasks(l, main *log) {
	recorded, stream := len(l.calls), r.header.Threads[l.thread].Device != ""
	for i := range l.calls {
		if stream { // A stream only carries out the calls of its host.
			l.calls[i].awaits, l.calls[i].signals = 0, 0
		}
	}
	for _, start := range l.starts {
		calls, signal := l.calls[:recorded], trace.Signal(start.value)
		free := max(l.lastWork(start.time), lastOf(calls, start.time), lastOf(main.untraced, start.time))
		if i := receivingCall(calls, start.time, -1); i >= 0 && !calls[i].is(inMPI) && !stream {
			calls[i].awaits |= signal
		} else if l != main {
			l.calls = scratch.Push(r.space, l.calls, call{span: span{free, start.time}, name: r.names.index("the start of a task"), role: idling, awaits: signal})
		}
	}
	for _, end := range l.endings {
		l.calls = scratch.Push(r.space, l.calls, call{span: span{end.time, end.time}, role: trace.Local, signals: trace.Signal(end.value)})
	}
}

// addForksAndJoins models the OpenMP regions of a task: a worker idles until
// the master's fork reaches it like a message, and the join is a barrier.
func (r *recorder) addForksAndJoins(team []*log) {
	if len(team) == 0 {
		return
	}
	master := team[0]
	for _, region := range master.forks {
		master.calls = scratch.Push(r.space, master.calls, call{span: span{region.begin, region.begin}, name: r.names.index("OpenMP fork"), role: trace.Local})
	}
	if len(master.forks) == 0 || len(team) == 1 {
		return
	}
	idle, join := r.names.index("OpenMP idle"), r.names.index("OpenMP join")
	for _, l := range team {
		var free int64
		await := func(fork, start int64) {
			s := span{min(max(free, l.lastWork(start), lastOf(master.untraced, start)), start), start}
			l.calls = scratch.Push(r.space, l.calls, call{span: s, name: idle, role: idling})
			r.messages = scratch.Push(r.space, r.messages, message{int32(master.thread), int32(l.thread), fork, s.begin, s.end, 0, 0})
		}
		parts := l.parts
		for _, region := range master.forks {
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
			l.calls, free = scratch.Push(r.space, l.calls, call{span: span{done, region.end}, name: join, role: trace.TeamBarrier}), region.end
		}
		if end := master.lastWork(master.life.end); l != master && free > 0 && end > free {
			await(end, end)
		}
	}
}

func (r *recorder) addCallsOfMessages() {
	added := make(map[*log][]call)
	for thread, i := range r.inTurns {
		m := &r.messages[i]
		from, to := r.logs[m.from], r.logs[m.to]
		if thread == m.from && sendingCall(from.calls, m.sent) < 0 {
			added[from] = scratch.Push(r.space, added[from], call{span: span{m.sent, m.sent}, role: trace.Local})
		}
		if thread == m.to && receivingCall(to.calls, m.arrived, m.posted) < 0 {
			begin := max(m.posted, to.lastWork(m.arrived), lastOf(to.calls, m.arrived))
			added[to] = scratch.Push(r.space, added[to], call{span: span{begin, m.arrived}, name: r.names.index("a receive"), role: trace.Receive})
		}
	}
	for l, calls := range added {
		l.calls = append(scratch.Move(r.space, l.calls, len(l.calls)+len(calls)+1), calls...)
		scratch.Free(r.space, calls)
	}
}

// firstAfter returns the first call that begins after a time, or the number of calls.
func firstAfter(calls []call, time int64) int {
	return sort.Search(len(calls), func(i int) bool { return calls[i].begin > time })
}

// sendingCall returns the call that is under way or begins at a time, or -1.
func sendingCall(calls []call, time int64) int {
	i := firstAfter(calls, time) - 1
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
	if posted == time {
		if i := sendingCall(calls, time); i >= 0 {
			return i
		}
	}
	i := sort.Search(len(calls), func(i int) bool { return calls[i].end >= time })
	if i == len(calls) || calls[i].begin > time {
		return -1
	}
	return i
}
