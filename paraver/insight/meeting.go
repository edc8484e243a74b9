package insight

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A meeting is one collective operation or barrier: a call of each member.
type meeting struct {
	calls []int32
	role  trace.Role
	root  int32 // a call, if the role has one
}

// matchCollectives joins the nth collective call of each task on a communicator.
// The members are the tasks that call on it, since the header's lists are often
// incomplete, or belong to another application.
func (t *Trace) matchCollectives() {
	type scope struct {
		application, communicator int32
		name                      int32 // of a call that names no communicator, such as MPI_Init
	}
	var scopes []scope
	sequences := make(map[scope][]int32)
	cut := true
	for i := range t.calls {
		c := &t.calls[i]
		if !c.role.IsCollective() {
			continue
		}
		s := scope{application: t.lanes[c.lane].application, communicator: c.communicator}
		if c.communicator == 0 {
			s.name = c.name
			cut = cut && !strings.HasPrefix(t.names[c.name], "MPI_Init")
		}
		if sequences[s] == nil {
			scopes = append(scopes, s)
		}
		sequences[s] = append(sequences[s], int32(i))
	}
	for _, s := range scopes {
		members := slices.Collect(runs(sequences[s], func(c int32) int { return t.lanes[t.calls[c].lane].Rank }))
		for _, calls := range members {
			t.sortByBegin(calls) // any thread of a task may make them
		}
		if len(members) > 1 {
			t.matchSequences(members, cut)
		}
	}
}

func (t *Trace) sortByBegin(calls []int32) {
	slices.SortStableFunc(calls, func(a, b int32) int { return cmp.Compare(t.calls[a].begin, t.calls[b].begin) })
}

func (t *Trace) matchSequences(members [][]int32, cut bool) {
	longest := slices.MaxFunc(members, func(a, b []int32) int { return cmp.Compare(len(a), len(b)) })
	instances := make([][]int32, len(longest))
	for _, calls := range members {
		shift := 0
		if cut {
			shift = t.bestShift(calls, longest)
		}
		for i, c := range calls {
			if n := i + shift; 0 <= n && n < len(longest) && t.calls[c].name == t.calls[longest[n]].name {
				instances[n] = append(instances[n], c)
			} else {
				t.strays++
			}
		}
	}
	for _, calls := range instances {
		role := t.calls[calls[0]].role
		if len(calls) < len(members) { // the one that all waited for may be missing
			role = trace.Loose
		}
		if len(calls) == 1 {
			t.strays++
		}
		t.meet(calls, role)
	}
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
	best, least := 0, distance(0)/2 // a shift must be clearly better than none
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
	for team := range runs(t.lanes, func(l lane) [2]int { return [2]int{int(l.application), l.Rank} }) {
		var calls []int32
		for i := team[0].calls.first; i < team[len(team)-1].calls.end; i++ {
			if t.calls[i].role == trace.TeamBarrier {
				calls = append(calls, i)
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
	m := meeting{calls: calls, role: role, root: -1}
	if i := slices.IndexFunc(calls, func(c int32) bool { return t.calls[c].root }); i >= 0 {
		m.root = calls[i]
	} else if role == trace.FromRoot || role == trace.ToRoot {
		m.role = trace.Loose
	}
	byArrival := slices.Clone(calls)
	t.sortByBegin(byArrival)
	last, lastBelow := byArrival[len(calls)-1], calls[0]
	for _, c := range calls {
		t.calls[c].meeting = int32(len(t.meetings))
		switch {
		case m.role == trace.AllToAll, m.role == trace.ToRoot && c == m.root:
			t.need(c, last)
		case m.role == trace.FromRoot:
			t.need(c, m.root)
		case m.role == trace.Prefix:
			t.need(c, lastBelow)
		case m.role == trace.Loose:
			arrived := sort.Search(len(calls), func(i int) bool { return t.calls[byArrival[i]].begin > t.calls[c].end })
			t.need(c, byArrival[arrived-1])
		}
		if t.calls[c].begin > t.calls[lastBelow].begin {
			lastBelow = c
		}
	}
	t.meetings = append(t.meetings, m)
}
