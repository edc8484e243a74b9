package insight

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A Report says what limits a run. Times are in seconds. A part that the trace
// does not allow is empty, and Gaps says why. The parts that grow with the
// length of the trace are left out of JSON.
type Report struct {
	Efficiency
	Focus    *Focus    `json:"focus"`    // It is nil if the run has no iterations and no window was chosen.
	Findings []Finding `json:"findings"` // The costliest comes first.
	Gaps     []string  `json:"gaps"`     // Each is a sentence on what cannot be computed or is in doubt.

	Waiting float64   `json:"waiting_seconds"` // All threads together wait this long for other threads and for streams.
	ByKind  WaitKinds `json:"waiting_by_kind"` // This divides the waiting by its kind.
	Blame   []Blame   `json:"blame"`           // The largest comes first, and they add up to Waiting.
	Delays  []Delay   `json:"delays"`          // These are the largest, at most ten.

	Regions []ParallelRegion `json:"parallel_regions,omitempty"` // The costliest comes first.

	Clusters []Cluster `json:"clusters"`   // The one with most time comes first.
	SPMD     Ratio     `json:"spmd_score"` // This is the mean score of the clusters and the rest, weighted by time.

	// Labels has the cluster, from 0, of each row of [Trace.Bursts], or a negative number for none.
	Labels []int32 `json:"-"`

	Lanes        []Lane `json:"lanes"` // These are the threads that have records.
	CriticalPath []Span `json:"-"`     // This is the chain of work that sets the runtime, in the order of time.
	Cells        []Cell `json:"-"`     // They are in the order of their lanes, and then of their steps.
	Steps        int    `json:"steps"` // This is the number of logical steps.

	chosen bool // It is of a window that was chosen by hand.
	trace  *Trace
	labels []int32
}

// A Lane sums up one thread.
type Lane struct {
	Thread
	Useful   float64   `json:"useful_seconds"`
	Waiting  float64   `json:"waiting_seconds"`
	ByKind   WaitKinds `json:"waiting_by_kind"`
	Critical float64   `json:"critical_seconds"` // It spends this long on the critical path.
}

// An analysis is the state of one call of Analyze.
type analysis struct {
	*ledger
	labels     []int32
	linked     int    // This many lanes communicate with another.
	otherLoops []loop // These are not the focus.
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
	// From and To choose a window, and all of the report is then of that. What reaches
	// across its edges is cut there. A To of 0 leaves it open.
	From, To time.Duration
}

// Analyze finds what limits the run.
func (t *Trace) Analyze(ctx context.Context, opts AnalyzeOptions) (_ *Report, err error) {
	defer scratch.Catch(&err)
	byHand, w := opts.From != 0 || opts.To != 0, t.window
	if byHand {
		w = w.cut(span{int64(opts.From), cmp.Or(int64(opts.To), w.end)})
		if w.length() <= 0 {
			return nil, diag.Errorf(perfwarp.Place{File: t.header.Name}, "the window holds nothing of the run, which lasts %s", duration(t.efficiency.End))
		}
	}
	if byHand || t.header.Cut {
		t = t.cut(w)
	}
	rows, labels, err := t.labels(ctx, opts)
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
	a := &analysis{ledger: l, labels: labels, linked: t.linkedLanes()}
	r := &Report{Efficiency: t.efficiency, SPMD: unknown, Blame: a.blame(), Regions: t.parallelRegions(), Labels: rows, chosen: byHand, trace: t, labels: labels}
	r.doubts = slices.Clip(r.doubts)
	r.addLanes()
	a.addReplay(&r.Efficiency, w)
	r.Focus, a.otherLoops = a.focus(r.Efficiency, byHand)
	scratch.Free(t.space, o.moves)
	o.moves = nil // The replays are done, and the cells need the room.
	cells, lastCalls := o.cells()
	steps := t.partStreams(o.byStep(cells), cells)
	var onPath []int64
	if a.linked > 0 && len(cells) > 0 && !r.untied {
		r.CriticalPath, onPath = t.criticalPath()
		r.addLogicalTime(a, cells, lastCalls, steps)
	}
	if labels != nil {
		r.Clusters, r.SPMD = a.clusters(steps, lastCalls, onPath)
	}
	r.Findings, r.Gaps = a.findings(r), a.gaps(r)
	r.dropFalseDelays()
	return r, ctx.Err()
}

// partStreams makes a step of their own of the streams in each step, since a kernel is no measure for a host's work.
func (t *Trace) partStreams(steps iter.Seq[[]int32], cells []Cell) iter.Seq[[]int32] {
	if t.efficiency.Devices == 0 {
		return steps
	}
	side := func(cell int32) int { return min(len(t.lanes[cells[cell].Lane].Device), 1) }
	return func(yield func([]int32) bool) {
		for step := range steps {
			slices.SortStableFunc(step, func(a, b int32) int { return side(a) - side(b) })
			for part := range runs(step, side) {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// dropFalseDelays drops the delays in computation that no finding bears out. Where threads do their
// work in different logical steps, as in a pipeline, each seems delayed when its turn comes.
func (r *Report) dropFalseDelays() {
	r.Delays = slices.DeleteFunc(r.Delays, func(d Delay) bool {
		return !d.Stalled && !slices.ContainsFunc(r.Findings, func(f Finding) bool {
			if f.Kind == Turns || f.Thread == nil {
				return false
			}
			return f.Waiting > 0 && f.Site == d.Site || f.Waiting == 0 && f.ID == d.ID && 2*(f.Own-f.Others) >= d.Seconds
		})
	})
}

// labels returns the cluster of each row of the table and of each burst, or nil.
func (t *Trace) labels(ctx context.Context, opts AnalyzeOptions) (rows, bursts []int32, err error) {
	switch {
	case t.labelled:
		rows = scratch.Repeat[int32](t.space, -1, t.table.Len())
	case opts.Cluster != nil:
		rows, err = opts.Cluster(ctx, t.table.Record)
	}
	if err != nil || rows == nil {
		return nil, nil, err
	}
	if len(rows) != t.table.Len() {
		return nil, nil, fmt.Errorf("insight: %d labels for %d bursts", len(rows), t.table.Len())
	}
	bursts = scratch.Make[int32](t.space, len(t.bursts))
	for i, b := range t.bursts {
		bursts[i] = b.label
		if b.row >= 0 && t.labelled {
			rows[b.row] = b.label
		} else if b.row >= 0 {
			bursts[i] = rows[b.row]
		}
	}
	return rows, bursts, nil
}

// linkedLanes returns how many threads have to do with another.
func (t *Trace) linkedLanes() int {
	n := 0
	for _, l := range t.lanes {
		for i := l.calls.first; i < l.calls.end; i++ {
			if c := &t.calls[i]; c.meeting >= 0 || c.sendsTo != 0 || c.link != 0 {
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
		var waits WaitKinds
		for i := l.calls.first; i < l.calls.end; i++ {
			if c := &r.trace.calls[i]; c.wait > 0 {
				waited += c.wait
				waits.addCall(r.trace, i)
			}
		}
		r.Lanes = append(r.Lanes, Lane{Thread: l.Thread, Useful: seconds(l.useful), Waiting: seconds(waited), ByKind: waits})
		if !l.isStream() {
			r.Waiting += seconds(waited)
			r.ByKind.add(waits)
		}
	}
}

func (r *Report) addLogicalTime(a *analysis, cells []Cell, lastCalls []int32, steps iter.Seq[[]int32]) {
	measureLateness(cells, steps)
	a.discountTurns(cells, lastCalls)
	r.Cells, r.Steps, r.Delays = cells, slices.MaxFunc(cells, func(x, y Cell) int { return x.Step - y.Step }).Step, a.delays(cells, lastCalls)
	for _, s := range r.CriticalPath {
		untraced := overlap(a.lanes[s.Lane].main.untraced, span{int64(s.Begin * 1e9), int64(s.End * 1e9)})
		r.Lanes[s.Lane].Critical += s.End - s.Begin - seconds(untraced)
	}
}
