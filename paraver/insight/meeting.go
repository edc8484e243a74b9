package insight

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A meeting is one collective operation or barrier: a call of each member.
type meeting struct {
	members interval // Its calls lie there in Trace.members.
	role    trace.Role
	root    int32 // This is the root's call, or -1.
}

// matchCollectives joins the nth collective call of each task on a communicator.
// The members are the tasks that call on it, since the header's lists are often
// incomplete, or belong to another application.
func (t *Trace) matchCollectives() {
	type scope struct {
		program      int
		communicator int32
		name         int32 // It is set for a call that names no communicator, such as MPI_Init.
		period       int   // This counts the times that tracing was switched off before.
	}
	var scopes []scope
	sequences := make(map[scope][]int32)
	cut, inPeriods := !t.header.FromStart, t.switchedAlike()
	for i := range t.calls {
		c := &t.calls[i]
		if !c.role.IsCollective() {
			continue
		}
		l := &t.lanes[c.lane]
		s := scope{program: l.program, communicator: c.object}
		if c.object == 0 {
			s.name = c.name
			cut = cut && !strings.HasPrefix(t.names.values[c.name], "MPI_Init")
		}
		if inPeriods {
			s.period = len(near(l.log.untraced, span{-1, c.begin}))
		}
		if sequences[s] == nil {
			scopes = append(scopes, s)
		}
		sequences[s] = scratch.Push(t.space, sequences[s], int32(i))
	}
	for _, s := range scopes {
		members := slices.Collect(runs(sequences[s], func(c int32) int { return t.lanes[t.calls[c].lane].Rank }))
		for _, calls := range members {
			t.sortByBegin(calls) // Any thread of a task may make them.
		}
		if len(members) > 1 {
			t.matchSequences(members, cut || s.period > 0)
		}
	}
}

// switchedAlike reports whether all threads that switch tracing off do so equally often.
func (t *Trace) switchedAlike() bool {
	periods := 0
	for _, l := range t.lanes {
		if n := len(l.log.untraced); n > 0 && cmp.Or(periods, n) != n {
			return false
		}
		periods = max(periods, len(l.log.untraced))
	}
	return periods > 0
}

func (t *Trace) sortByBegin(calls []int32) {
	slices.SortStableFunc(calls, func(a, b int32) int { return cmp.Compare(t.calls[a].begin, t.calls[b].begin) })
}

func (t *Trace) matchSequences(members [][]int32, cut bool) {
	longest := slices.MaxFunc(members, func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	shifts := make([]int, len(members))
	for k, calls := range members {
		if cut {
			shifts[k] = t.bestShift(calls, longest)
		}
		for i, c := range calls {
			if n := i + shifts[k]; n < 0 || n >= len(longest) || t.calls[c].name != t.calls[longest[n]].name {
				t.stray(c)
			}
		}
	}
	var calls []int32
	for n, model := range longest {
		calls = calls[:0]
		for k, own := range members {
			if i := n - shifts[k]; 0 <= i && i < len(own) && t.calls[own[i]].name == t.calls[model].name {
				calls = append(calls, own[i])
			}
		}
		role := t.calls[calls[0]].role
		if len(calls) < len(members) { // The one that all waited for may be missing.
			role = trace.Loose
		}
		if len(calls) == 1 {
			t.stray(calls[0])
		}
		t.meet(calls, role)
	}
}

// stray marks a collective call that has no partners.
func (t *Trace) stray(call int32) {
	t.strays++
	t.calls[call].traits |= blind
}

// bestShift returns how many calls of the reference precede the first of these,
// in a trace whose beginning was cut off in the middle of some. Calls of one
// operation end at about the same time.
func (t *Trace) bestShift(calls, reference []int32) int {
	const reach, compared = 8, 32
	distance := func(shift int) float64 {
		sum, n := 0.0, 0
		for i := max(0, -shift); i < len(calls) && i+shift < len(reference) && n < compared; i, n = i+1, n+1 {
			a, b := &t.calls[calls[i]], &t.calls[reference[i+shift]]
			if a.name != b.name {
				return math.Inf(1)
			}
			sum += math.Abs(float64(a.end - b.end))
		}
		return sum / float64(n) // NaN, and so never the best, with nothing to compare
	}
	best, least := 0, distance(0)/2 // A shift must be clearly better than none.
	for shift := -reach; shift <= reach; shift++ {
		if d := distance(shift); d < least {
			best, least = shift, d
		}
	}
	return best
}

// matchBarriers joins the OpenMP barriers of a task that overlap in time, as its
// teams vary in size and its threads share one clock.
func (t *Trace) matchBarriers() {
	inMeeting := make([]int, len(t.lanes))
	number := 0
	for team := range runs(t.lanes, func(l lane) [2]int { return [2]int{l.program, l.Rank} }) {
		var calls []int32
		for i := team[0].calls.first; i < team[len(team)-1].calls.end; i++ {
			if t.calls[i].role == trace.TeamBarrier {
				calls = scratch.Push(t.space, calls, i)
			}
		}
		t.sortByBegin(calls)
		for len(calls) > 0 {
			number++
			n, end := 0, int64(math.MaxInt64)
			for ; n < len(calls); n++ {
				c := &t.calls[calls[n]]
				if c.begin > end || inMeeting[c.lane] == number {
					break
				}
				inMeeting[c.lane], end = number, min(end, c.end)
			}
			t.meet(calls[:n], trace.AllToAll)
			calls = calls[n:]
		}
	}
}

// meet records a meeting, whose calls are in the order of their ranks, and who
// waits for whom in it.
func (t *Trace) meet(calls []int32, role trace.Role) {
	if len(calls) < 2 {
		return
	}
	m := meeting{members: interval{int32(len(t.members)), int32(len(t.members) + len(calls))}, role: role, root: -1}
	for _, c := range calls {
		t.members = scratch.Push(t.space, t.members, c)
	}
	if i := slices.IndexFunc(calls, func(c int32) bool { return t.calls[c].is(isRoot) }); i >= 0 {
		m.root = calls[i]
	} else if role == trace.FromRoot || role == trace.ToRoot {
		m.role = trace.Loose
	}
	a := t.arrivalsOf(calls, m.role)
	lastBelow := calls[0]
	for _, c := range calls {
		needed := int32(-1)
		switch {
		case m.role == trace.AllToAll, m.role == trace.ToRoot && c == m.root:
			needed = a.last
		case m.role == trace.FromRoot:
			needed = m.root
		case m.role == trace.Prefix:
			needed = lastBelow
		}
		if t.calls[c].begin > t.calls[lastBelow].begin {
			lastBelow = c
		}
		if t.calls[c].is(nonblocking) {
			t.complete(c, needed, a)
			continue
		}
		t.calls[c].meeting = int32(len(t.meetings))
		if needed >= 0 {
			t.need(c, needed, reasonOf(t.calls[c].role))
		}
		// An inner rank of a tree also waits for those whose data it passes on.
		if other := t.lastBefore(a, t.calls[c].end); other >= 0 && needed != a.last && (m.role != trace.FromRoot || c != m.root) {
			t.need(c, other, reasonOf(t.calls[c].role))
		}
	}
	t.meetings = scratch.Push(t.space, t.meetings, m)
}

// The arrivals of a meeting are when its members enter it.
type arrivals struct {
	last     int32
	ordered  []int32 // It is nil if all need the last.
	shortest int64   // No member spends less time in it.
}

func (t *Trace) arrivalsOf(calls []int32, role trace.Role) arrivals {
	a := arrivals{last: calls[0], shortest: math.MaxInt64}
	for _, c := range calls {
		a.shortest = min(a.shortest, t.calls[c].length())
		if t.calls[c].begin >= t.calls[a.last].begin {
			a.last = c
		}
	}
	if role != trace.AllToAll {
		a.ordered = slices.Clone(calls)
		t.sortByBegin(a.ordered)
	}
	return a
}

// lastBefore returns the last member that a call which ends at a time can have waited for, or -1.
// The data of that member must have had time to arrive.
func (t *Trace) lastBefore(a arrivals, end int64) int32 {
	n := sort.Search(len(a.ordered), func(i int) bool { return t.calls[a.ordered[i]].begin > end-a.shortest/2 })
	if n == 0 {
		return -1
	}
	return a.ordered[n-1]
}

// complete ties a non-blocking collective to the call that completes it, which no record does. That is
// the first wait for requests that ends after the needed member has arrived, and preferably one
// that no message explains.
func (t *Trace) complete(start, needed int32, a arrivals) {
	const reach = 64
	later := t.calls[start+1 : t.lanes[t.calls[start].lane].calls.end]
	first := 0
	if needed >= 0 {
		first = sort.Search(len(later), func(i int) bool { return later[i].end >= t.calls[needed].begin })
	}
	found := -1
	for i := first; i < min(first+reach, len(later)) && (found < 0 || later[found].is(explained) && !later[i].role.IsCollective()); i++ {
		if later[i].role == trace.Complete && (found < 0 || !later[i].is(explained)) {
			found = i
		}
	}
	if found < 0 {
		return
	}
	if needed < 0 {
		needed = t.lastBefore(a, later[found].end)
	}
	// Every member opens a logical step, as a sender does.
	t.calls[start].sendsTo, later[found].traits = cmp.Or(t.calls[start].sendsTo, 1+t.calls[start].lane), later[found].traits|explained
	if needed >= 0 && needed != start {
		t.link(needed, start+1+int32(found), reasonOf(t.calls[start].role))
	}
}
