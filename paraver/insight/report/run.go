package report

import (
	"context"
	"iter"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A run is one trace of the page. Its threads are the [shownLanes] of its report.
type run struct {
	Name     string    `json:"name"`
	Label    string    `json:"label"`
	Size     int       `json:"size"` // This many threads count in the efficiencies.
	Devices  int       `json:"devices"`
	Runtime  int64     `json:"runtime"`
	Bursts   int       `json:"bursts"`
	Findings []finding `json:"findings"`
	Gaps     []string  `json:"gaps"`
	Waits    []wait    `json:"waits"`

	Regions     []region `json:"regions"`
	MoreRegions int      `json:"moreRegions"` // So many do not fit.

	Threads     []string `json:"threads"`     // These are their names.
	ThreadTimes packed   `json:"threadTimes"` // Its columns are rank, node, useful, waiting and critical.

	UsedInks    []int      `json:"usedInks"` // The legend leaves out the others.
	HasMessages bool       `json:"hasMessages"`
	Extent      extent     `json:"extent"`
	Clock       packed     `json:"clock"` // Its columns are time and steps, for a change from one axis to the other.
	Iterations  iterations `json:"iterations"`
	Timeline    *timeline  `json:"timeline"`

	Phases  []phase `json:"phases"`
	Scatter scatter `json:"scatter"`
	Ranks   matrix  `json:"ranks"`
	Nodes   matrix  `json:"nodes"`

	report *insight.Report
	lanes  []int // Each thread is this lane of the report.
	steps  steps
	inks   map[int]int // These are the inks of the phases, by the numbers of their clusters.
}

// An extent is one stretch on both axes: in nanoseconds, and in parts of logical steps.
type extent struct {
	Time  [2]int64 `json:"time"`
	Steps [2]int64 `json:"steps"`
}

// A mark is an extent of one thread.
type mark struct {
	Thread int `json:"thread"`
	extent
}

type finding struct {
	Text  string        `json:"text"`
	Cost  int64         `json:"cost"`
	Share insight.Ratio `json:"share"`
	Mark  *mark         `json:"mark"` // It is nil if the finding has no one place.
}

// These bound the parts of a run besides its timeline. For so many bytes of the run's budget,
// the scatter gets one point, a matrix one pair, the iterations one bound, and the table one region.
const (
	bytesPerPoint  = 250
	bytesPerPair   = 300
	bytesPerBound  = 900
	bytesPerRegion = 5000

	mostPoints = 20_000 // More are slow to draw, and show nothing new.
)

// newRun returns all of a run but its timeline.
func newRun(ctx context.Context, from insight.Run, names naming, opts Options, budget int) (*run, error) {
	report := from.Report
	r := &run{
		Name: names.names[from.Path], Label: names.public(from.Label), Gaps: names.allPublic(report.Gaps),
		Size: report.Threads, Devices: report.Devices, Runtime: nanos(report.Runtime),
		report: report, lanes: shownLanes(report), steps: stepsOf(report), inks: make(map[int]int),
	}
	r.Extent = extent{[2]int64{nanos(report.Begin), nanos(report.End)}, r.steps.extent()}
	r.Clock, r.Iterations = r.steps.clock(), r.iterations(budget/bytesPerBound)
	for _, lane := range r.lanes {
		l := report.Lanes[lane]
		r.Threads = append(r.Threads, l.String())
		r.ThreadTimes.add(int64(l.Rank), int64(l.Node), nanos(l.Useful), nanos(l.Waiting), nanos(l.Critical))
	}
	for _, f := range report.Findings {
		own := finding{Text: names.public(f.Text), Cost: nanos(f.Seconds), Share: f.Share}
		if f.End > f.Begin {
			own.Mark = new(r.mark(f.Span))
		}
		r.Findings = append(r.Findings, own)
	}
	r.Waits, r.Regions = waitsOf(report.ByKind), regionsOf(report, max(budget/bytesPerRegion, 1))
	r.MoreRegions = len(report.Regions) - len(r.Regions)
	for range report.Messages() {
		r.HasMessages = true
		break
	}
	for i, c := range report.Clusters {
		r.inks[c.Number] = firstPhaseInk + i
	}
	totals := r.totals()
	r.UsedInks = []int{}
	for ink, t := range totals {
		if t.seconds > 0 {
			r.UsedInks = append(r.UsedInks, ink)
		}
		if ink >= workInk {
			r.Bursts += t.count
		}
	}
	r.Phases = r.phases(totals)
	r.Ranks, r.Nodes = r.traffic(budget / bytesPerPair)

	var warped [][]float64
	if opts.Warp != nil {
		var err error
		if warped, err = opts.Warp(ctx, report.BurstTable().Record); err != nil {
			return nil, err
		}
	}
	r.Scatter = r.scatter(totals, warped, min(budget/bytesPerPoint, mostPoints))
	return r, ctx.Err()
}

func (r *run) mark(s insight.Span) mark {
	return mark{r.thread(s.Lane), extent{[2]int64{nanos(s.Begin), nanos(s.End)}, r.steps.of(s)}}
}

// addMark appends the columns thread, begin, length, firstStep and steps.
func (p *packed) addMark(m mark) {
	p.add(int64(m.Thread), m.Time[0], m.Time[1]-m.Time[0], m.Steps[0], m.Steps[1]-m.Steps[0])
}

// activities yields all those of a thread.
func (r *run) activities(thread int) iter.Seq[insight.Activity] {
	return r.report.Activities(insight.Span{Lane: r.lanes[thread], Begin: r.report.Begin, End: r.report.End})
}

// An ink is a kind of activity that has a colour of its own. The script run.js has the same list.
const (
	waitInk = iota
	callInk
	stateInk
	untracedInk
	workInk // This is for the bursts that are in no phase.
	firstPhaseInk
)

func (r *run) ink(a *insight.Activity) int {
	switch a.Occupation {
	case insight.Waiting:
		return waitInk
	case insight.Calling:
		return callInk
	case insight.Pausing:
		return stateInk
	case insight.Untraced:
		return untracedInk
	default:
		return max(r.inks[a.Cluster], workInk)
	}
}

// iterations has the bounds of all iterations. Of a great many, it has those of the middle one and some evenly spaced.
type iterations struct {
	Count  int    `json:"count"`
	Bounds packed `json:"bounds"` // Its columns are time, steps, and how many iterations are over.
}

func (r *run) iterations(most int) iterations {
	focus := r.report.Focus
	if focus == nil || focus.Iterations == 0 {
		return iterations{}
	}
	// Package insight finds the bounds in the main thread that computes most.
	lanes, busiest := r.report.Lanes, 0
	for i, l := range lanes {
		if beginsRank(lanes, i) && l.Useful > lanes[busiest].Useful {
			busiest = i
		}
	}
	own, every := iterations{Count: focus.Iterations}, 1+focus.Iterations/max(most, 1)
	for i, bound := range focus.Bounds {
		if middle := focus.Iterations / 2; i%every == 0 || i == focus.Iterations || i == middle || i == middle+1 {
			own.Bounds.add(nanos(bound), r.steps.of(insight.Span{Lane: busiest, Begin: bound, End: bound})[0], int64(i))
		}
	}
	return own
}
