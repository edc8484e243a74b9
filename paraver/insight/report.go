package insight

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
)

// A Report says what limits a run. Times are in seconds. A part that the trace
// does not allow is empty, and Gaps says why. The parts that grow with the
// length of the trace are left out of JSON.
type Report struct {
	Efficiency
	Findings []Finding `json:"findings"` // the costliest first
	Gaps     []string  `json:"gaps"`     // what cannot be computed or is in doubt, a sentence each

	Waiting float64 `json:"waiting_seconds"` // of all threads, for other threads
	Blame   []Blame `json:"blame"`           // the largest first; it adds up to Waiting
	Delays  []Delay `json:"delays"`          // the ten largest

	Clusters []Cluster `json:"clusters"`   // the heaviest first
	SPMD     Ratio     `json:"spmd_score"` // of the clusters and the rest, weighted by time

	Lanes        []Lane `json:"lanes"` // the threads that have records
	CriticalPath []Span `json:"-"`     // the chain of work that sets the runtime, in time order
	Cells        []Cell `json:"-"`     // by lane, then by step
	Steps        int    `json:"steps"` // logical ones

	trace  *Trace
	labels []int32
}

// A Lane sums up one thread.
type Lane struct {
	Thread
	Useful   float64 `json:"useful_seconds"`
	Waiting  float64 `json:"waiting_seconds"`
	Critical float64 `json:"critical_seconds"` // on the critical path
}

// An analysis is the state of one call of Analyze.
type analysis struct {
	*ledger
	labels []int32
	linked int // lanes
}

// cluster returns the id of a burst's cluster, or 0.
func (a *analysis) cluster(burst int32) int { return clusterID(a.labels, burst) }

func clusterID(labels []int32, burst int32) int {
	if labels == nil {
		return 0
	}
	return max(int(labels[burst])+1, 0)
}

// AnalyzeOptions adjust [Trace.Analyze]. The zero value is the default.
type AnalyzeOptions struct {
	// Cluster labels the bursts of a trace that holds no cluster ids; without it,
	// the report of such a trace has no clusters. Package fscm/phase has Label for it.
	// It borrows a record with the columns of [paraver.Bursts], and of the counters
	// only instructions and cycles.
	//
	// It returns nil, or for each row a cluster from 0, or a negative label for
	// none. The report keeps the labels, which must not change afterwards.
	Cluster func(ctx context.Context, bursts arrow.Record) ([]int32, error)
}

// Analyze finds what limits the run.
func (t *Trace) Analyze(ctx context.Context, opts AnalyzeOptions) (*Report, error) {
	labels, err := t.labels(ctx, opts)
	if err != nil {
		return nil, err
	}
	o, err := newOrder(ctx, t)
	if err != nil {
		return nil, err
	}
	l, err := newLedger(ctx, o)
	if err != nil {
		return nil, err
	}
	a := &analysis{l, labels, t.linkedLanes()}
	r := &Report{Efficiency: t.efficiency, SPMD: unknown, Blame: a.blame(), trace: t, labels: labels}
	r.addLanes()
	cells, lastCalls := o.cells()
	steps := o.byStep(cells)
	var onPath []int64
	if a.linked > 0 {
		r.CriticalPath, onPath = t.criticalPath()
		r.addLogicalTime(a, cells, lastCalls, steps)
	}
	if r.Useful > 0 && (a.linked > 0 || r.Threads == 1) {
		ideal := min(max(seconds(o.ideal), r.MaxUseful), r.Runtime)
		r.Serialisation, r.Transfer = ratio(r.MaxUseful, ideal), ratio(ideal, r.Runtime)
	}
	if labels != nil {
		r.Clusters, r.SPMD = a.clusters(steps, lastCalls, onPath)
	}
	r.Findings, r.Gaps = a.findings(r), a.gaps()
	return r, ctx.Err()
}

// linkedLanes returns how many threads have to do with another.
func (t *Trace) linkedLanes() int {
	n := 0
	for _, l := range t.lanes {
		for i := l.calls.first; i < l.calls.end; i++ {
			if c := &t.calls[i]; c.meeting >= 0 || c.sendsTo != 0 || t.senders[i] != nil {
				n++
				break
			}
		}
	}
	return n
}

func (r *Report) addLanes() {
	for _, l := range r.trace.lanes {
		var waited int64
		for i := l.calls.first; i < l.calls.end; i++ {
			waited += r.trace.calls[i].wait
		}
		r.Lanes = append(r.Lanes, Lane{Thread: l.Thread, Useful: seconds(l.useful), Waiting: seconds(waited)})
		r.Waiting += seconds(waited)
	}
}

func (r *Report) addLogicalTime(a *analysis, cells []Cell, lastCalls []int32, steps [][]int32) {
	measureLateness(cells, steps)
	r.Cells, r.Steps, r.Delays = cells, cells[len(cells)-1].Step, a.delays(cells, lastCalls)
	for _, s := range r.CriticalPath {
		r.Lanes[s.Lane].Critical += s.End - s.Begin
	}
}

// Bursts yields each burst with the number of its cluster, or 0, by lane and time.
func (r *Report) Bursts() iter.Seq2[Span, int] {
	return func(yield func(Span, int) bool) {
		for lane, l := range r.trace.lanes {
			for i := l.bursts.first; i < l.bursts.end; i++ {
				if b := &r.trace.bursts[i]; !yield(Span{lane, seconds(b.begin), seconds(b.end)}, clusterID(r.labels, i)) {
					return
				}
			}
		}
	}
}

// Waits yields each wait with the lane whose arrival ended it, by lane and time.
func (r *Report) Waits() iter.Seq2[Span, int] {
	return func(yield func(Span, int) bool) {
		calls := r.trace.calls
		for i := range calls {
			if c := &calls[i]; c.wait > 0 && !yield(Span{int(c.lane), seconds(c.begin), seconds(c.begin + c.wait)}, int(calls[c.cause].lane)) {
				return
			}
		}
	}
}

func (a *analysis) gaps() []string {
	gaps := []string{}
	note := func(when bool, format string, args ...any) {
		if when {
			gaps = append(gaps, fmt.Sprintf(format, args...))
		}
	}
	const waiting = "blame for waiting, the critical path and lateness"
	e := &a.efficiency
	note(e.Useful == 0, "The trace has no Running states, so the efficiencies and the clusters cannot be computed.")
	switch {
	case a.linked > 0:
		note(2*a.linked < e.Threads, "Only %d of %d threads communicate in the trace, so %s say little of the others.", a.linked, e.Threads, waiting)
		note(a.sent == 0, "The trace has no messages, so waiting for them cannot be computed: %s rest on its collectives and barriers alone.", waiting)
	case a.sent == 0:
		note(true, "The trace has no messages, and no collectives or barriers between threads, so %s cannot be computed.", waiting)
	default:
		note(true, "The trace has no messages between different threads, so %s cannot be computed.", waiting)
	}
	note(a.labels == nil && e.Useful > 0, "The bursts have no cluster labels, so the imbalance by cluster and the SPMD score cannot be computed.")
	note(e.Instructions == 0 && e.Useful > 0, "The trace lacks counts of instructions and cycles for over a tenth of its useful time, so IPC and frequency cannot be computed.")
	note(a.strays > 0, "No partner was found for %s, as at the edges of a cut trace; waiting there counts as time in the call.", count(a.strays, "collective call"))
	note(a.skewed > 0, "%d calls end before a call that they need has begun, so the clocks disagree and short waits are unreliable.", a.skewed)
	return gaps
}
