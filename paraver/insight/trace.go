package insight

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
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
	paused     map[uint32]stateTime // outside bursts and calls
	labelled   bool
	pcf        *paraver.PCF

	senders  [][]int32 // for each call, those whose messages end in it
	meetings []meeting
	sent     int // messages in the trace
	skewed   int // calls that end before one that they need has begun
	untied   int // collective calls of a kind that is not matched
	strays   int // collective calls without their partners
}

// A lane is one thread's part of a Trace.
type lane struct {
	Thread
	life          span
	useful        int64
	bursts, calls interval
}

// A stateTime is the time of all threads in one state.
type stateTime struct {
	name    string
	seconds float64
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

// A Site says where in the program a burst or a call lies. What the trace does
// not tell is "".
type Site struct {
	Region string `json:"region,omitempty"` // the innermost user function or named event
	Call   string `json:"call,omitempty"`   // the call, or the one that ends the burst
	Caller string `json:"caller,omitempty"` // the function that makes the call
	Line   string `json:"line,omitempty"`   // as file:line
}

// String describes a burst's site, as in "solve, before MPI_Bcast in main (a.c:7)".
func (s Site) String() string {
	var parts []string
	if s.Region != "" {
		parts = append(parts, s.Region)
	}
	if s.Call != "" {
		parts = append(parts, "before "+s.call())
	}
	if parts == nil {
		return "an unnamed place"
	}
	return strings.Join(parts, ", ")
}

func (s Site) call() string {
	text := s.Call
	if s.Caller != "" {
		text += " in " + s.Caller
	}
	if s.Line != "" {
		text += " (" + s.Line + ")"
	}
	return text
}

// burstRecord returns what [AnalyzeOptions.Cluster] takes.
func (t *Trace) burstRecord() arrow.Record {
	var table column.Table
	add := func(name, unit string, value func(*burst) int64) {
		values := make([]int64, len(t.bursts))
		for i := range values {
			values[i] = value(&t.bursts[i])
		}
		table.Add(name, unit, column.Wrap(arrow.PrimitiveTypes.Int64, values, func(i int) bool { return values[i] >= 0 }))
	}
	add("Duration", "ns", func(b *burst) int64 { return b.length() })
	add("PAPI_TOT_INS", "", func(b *burst) int64 { return b.whole(b.instructions, seenInstructions) })
	add("PAPI_TOT_CYC", "", func(b *burst) int64 { return b.whole(b.cycles, seenCycles) })
	add("Begin_Time", "ns", func(b *burst) int64 { return b.begin })
	threads, befores, afters := make([]int32, len(t.bursts)), make([]int32, len(t.bursts)), make([]int32, len(t.bursts))
	for k, l := range t.lanes {
		calls, before := t.calls[l.calls.first:l.calls.end], int32(-1)
		for i := l.bursts.first; i < l.bursts.end; i++ {
			for ; len(calls) > 0 && calls[0].burst <= i; calls = calls[1:] {
				before = calls[0].name
			}
			threads[i], befores[i], afters[i] = int32(k), before, -1
			if len(calls) > 0 && calls[0].begin == t.bursts[i].end {
				afters[i] = calls[0].name
			}
		}
	}
	callers, sites := make([]string, len(t.sites)), make([]int32, len(t.bursts))
	for i, s := range t.sites {
		callers[i] = s.Caller + s.Line
	}
	for i := range sites {
		sites[i] = t.bursts[i].site
	}
	table.Add("Caller", "", column.Text(nil, callers, sites))
	table.Add("ThreadId", "", column.Wrap(arrow.PrimitiveTypes.Int32, threads, nil))
	table.Add("Call_Before", "", column.Text(nil, t.names, befores))
	table.Add("Call_After", "", column.Text(nil, t.names, afters))
	return table.Record(nil)
}

// labels returns the cluster of each burst, or nil.
func (t *Trace) labels(ctx context.Context, opts AnalyzeOptions) ([]int32, error) {
	if t.labelled {
		labels := make([]int32, len(t.bursts))
		for i := range labels {
			labels[i] = t.bursts[i].label
		}
		return labels, nil
	}
	if opts.Cluster == nil {
		return nil, nil
	}
	bursts := t.burstRecord()
	defer bursts.Release()
	labels, err := opts.Cluster(ctx, bursts)
	if err == nil && labels != nil && len(labels) != len(t.bursts) {
		err = fmt.Errorf("insight: %d labels for %d bursts", len(labels), len(t.bursts))
	}
	return labels, err
}

// trace joins the logs of the threads.
func (r *recorder) trace() *Trace {
	t := &Trace{efficiency: *r.efficiency(), pcf: r.pcf, sent: len(r.messages), untied: r.untied, paused: make(map[uint32]stateTime)}
	t.Warnings = t.efficiency.Warnings
	logs := slices.DeleteFunc(slices.Clone(r.logs), func(l *log) bool { return l == nil })
	r.completeCalls(logs)
	bursts, calls := 0, 0
	for _, l := range logs {
		bursts, calls = bursts+len(l.bursts), calls+len(l.calls)
	}
	t.bursts, t.calls = make([]burst, 0, bursts), make([]call, 0, calls)
	sites := siteTable{recorder: r, index: make(map[siteKey]int32), byText: make(map[Site]int32)}
	for _, l := range logs {
		sites.assign(l)
		t.labelled = l.assignLabels() || t.labelled
		t.addLane(r, l)
	}
	t.sites, t.names = sites.list, r.tree.names
	t.linkMessages(r)
	t.matchCollectives()
	t.matchBarriers()
	t.countIdle(r)
	return t
}

func (t *Trace) addLane(r *recorder, l *log) {
	id := r.header.Threads[l.thread]
	hybrid := r.header.Applications[id.Application-1].Tasks[id.Task-1].Threads > 1
	l.lane = int32(len(t.lanes))
	added := lane{
		Thread: Thread{int(id.Task) - 1, id.String(), id.Application, hybrid}, life: l.life, useful: l.useful,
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
		t.addPause(r, state, seconds(time))
	}
	l.bursts, l.calls, l.pauses = nil, nil, nil
}

// pausedOutsideCalls returns the time of each state that no call explains.
func (l *log) pausedOutsideCalls() map[uint32]int64 {
	times := make(map[uint32]int64)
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
			times[p.state] += rest
		}
	}
	return times
}

// countIdle adds the thread time for which the trace has no state at all.
func (t *Trace) countIdle(r *recorder) {
	rest := t.efficiency.Runtime*float64(t.efficiency.Threads) - t.efficiency.Useful
	for _, state := range slices.Sorted(maps.Keys(t.paused)) {
		rest -= t.paused[state].seconds
	}
	for i := range t.calls {
		rest -= seconds(t.calls[i].length())
	}
	t.addPause(r, idleState, max(rest, 0))
}

func (t *Trace) addPause(r *recorder, state uint32, seconds float64) {
	t.paused[state] = stateTime{stateName(r.pcf, state), t.paused[state].seconds + seconds}
}
