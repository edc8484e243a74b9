package insight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Trace is the bursts, calls and messages of a run, and how they depend on
// each other. It holds only Go memory, and is safe for concurrent use.
type Trace struct {
	Warnings []Warning

	efficiency Efficiency
	lanes      []lane  // the threads that have records, in the header's order
	bursts     []burst // by lane, then by time
	calls      []call  // likewise; those of a lane do not overlap
	sites      []Site
	names      []string             // of calls
	paused     map[stateKey]float64 // seconds outside bursts and calls
	labelled   bool
	table      *paraver.Bursts

	senders  [][]int32 // for each call, those whose messages end in it
	meetings []meeting
	sent     int // messages in the trace
	skewed   int // calls that end before one that they need has begun
	strays   int // collective calls without their partners
}

// A lane is one thread's part of a Trace.
type lane struct {
	Thread
	life          span
	useful        int64
	bursts, calls interval
}

// A stateKey tells the states apart.
type stateKey struct {
	name string
	role trace.Role
}

var idleState = stateKey{"Idle", trace.Idle}

func keyOf(state *trace.Region) stateKey {
	if state.Role == trace.Idle {
		return idleState
	}
	return stateKey{state.Name, state.Role}
}

func (t *Trace) states() []stateKey {
	return slices.SortedFunc(maps.Keys(t.paused), func(a, b stateKey) int { return cmp.Compare(a.name, b.name) })
}

// An interval is the indices [first, end).
type interval struct{ first, end int32 }

// A Thread names one thread of a trace.
type Thread struct {
	Rank int    `json:"rank"`   // its task, from 0 as in MPI
	ID   string `json:"thread"` // application.task.thread, from 1 as in Paraver

	application int32
	hybrid      bool // its task has other threads
}

// String returns, for example, "rank 3 (1.4.1)" or "thread 1.1.7".
func (t Thread) String() string {
	if t.hybrid {
		return "thread " + t.ID
	}
	return fmt.Sprintf("rank %d (%s)", t.Rank, t.ID)
}

// A Site says where in the program a burst or a call lies. Its fields Region, Call,
// Caller and Line are "" where the trace does not tell.
type Site = trace.Site

// labels returns the cluster of each burst, or nil.
func (t *Trace) labels(ctx context.Context, opts AnalyzeOptions) ([]int32, error) {
	var byRow []int32
	if !t.labelled && opts.Cluster != nil {
		bursts := t.table.Table()
		defer bursts.Release()
		var err error
		if byRow, err = opts.Cluster(ctx, bursts); err != nil {
			return nil, err
		}
	}
	switch {
	case byRow == nil && !t.labelled:
		return nil, nil
	case byRow != nil && len(byRow) != t.table.Len():
		return nil, fmt.Errorf("insight: %d labels for %d bursts", len(byRow), t.table.Len())
	}
	labels := make([]int32, len(t.bursts))
	for i, b := range t.bursts {
		if labels[i] = b.label; byRow != nil && b.row >= 0 {
			labels[i] = byRow[b.row]
		}
	}
	return labels, nil
}

// trace joins the logs of the threads.
func (r *recorder) trace(table *paraver.Bursts) *Trace {
	t := &Trace{efficiency: *r.efficiency(), table: table, sent: len(r.messages), paused: make(map[stateKey]float64)}
	t.Warnings = t.efficiency.Warnings
	logs := slices.DeleteFunc(slices.Clone(r.logs), func(l *log) bool { return l == nil })
	r.completeCalls(logs)
	bursts, calls := 0, 0
	for _, l := range logs {
		bursts, calls = bursts+len(l.bursts), calls+len(l.calls)
	}
	t.bursts, t.calls = make([]burst, 0, bursts), make([]call, 0, calls)
	for _, l := range logs {
		t.labelled = l.assignLabels() || t.labelled
		t.addLane(r, l)
	}
	t.sites, t.names = r.sites.values, r.names.values
	t.linkMessages(r)
	t.matchCollectives()
	t.matchBarriers()
	t.countIdle()
	return t
}

func (t *Trace) addLane(r *recorder, l *log) {
	id := r.header.Threads[l.thread]
	hybrid := id.Index > 0 || l.thread+1 < len(r.header.Threads) && r.header.Threads[l.thread+1].Index > 0
	l.lane = int32(len(t.lanes))
	added := lane{
		Thread: Thread{id.Rank, id.String(), int32(id.Program), hybrid}, life: l.life, useful: l.useful,
		bursts: interval{int32(len(t.bursts)), int32(len(t.bursts) + len(l.bursts))},
		calls:  interval{int32(len(t.calls)), int32(len(t.calls) + len(l.calls))},
	}
	next, done := 0, int64(0) // bursts that began before the call, and their time
	for _, c := range l.calls {
		for ; next < len(l.bursts) && l.bursts[next].begin < c.begin; next++ {
			done += l.bursts[next].length()
		}
		c.lane, c.burst, c.worked, c.meeting, c.cause = l.lane, added.bursts.first+int32(next), done, -1, -1
		if next > 0 {
			c.worked -= max(0, l.bursts[next-1].end-c.begin)
		}
		t.calls = append(t.calls, c)
	}
	t.lanes, t.bursts = append(t.lanes, added), append(t.bursts, l.bursts...)
	for state, time := range l.pausedOutsideCalls() {
		t.paused[state] += seconds(time)
	}
	l.bursts, l.calls, l.pauses = nil, nil, nil
}

// pausedOutsideCalls returns the time of each state that no call explains.
func (l *log) pausedOutsideCalls() map[stateKey]int64 {
	times := make(map[stateKey]int64)
	next, covered := 0, int64(0)
	for _, p := range l.pauses {
		if p.begin = max(p.begin, covered); p.length() <= 0 {
			continue
		}
		covered = p.end
		for next < len(l.calls) && l.calls[next].end <= p.begin {
			next++
		}
		rest := p.length()
		for i := next; i < len(l.calls) && l.calls[i].begin < p.end; i++ {
			rest -= min(p.end, l.calls[i].end) - max(p.begin, l.calls[i].begin)
		}
		if rest > 0 {
			times[keyOf(p.state)] += rest
		}
	}
	return times
}

// countIdle adds the thread time for which the trace has no state at all.
func (t *Trace) countIdle() {
	rest := t.efficiency.Runtime*float64(t.efficiency.Threads) - t.efficiency.Useful
	for _, state := range t.states() {
		rest -= t.paused[state]
	}
	for i := range t.calls {
		rest -= seconds(t.calls[i].length())
	}
	t.paused[idleState] += max(rest, 0)
}
