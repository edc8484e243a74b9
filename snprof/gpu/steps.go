package gpu

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/snprof"
)

// A tally says where the time of a step or a run goes, in nanoseconds.
type tally struct {
	name string // This is "" for a run without steps.
	at   extent

	total, host float64
	briefHost   float64 // This much of the host's time lies in short gaps.
	// The device computes, else communicates, else copies or does anything else.
	compute, exposed, copying float64
	hostSteps                 map[string]float64
}

// briefGap bounds the gaps that the mere dispatch of a few operators explains.
const briefGap = 500_000

// blend returns a weighted sum of tallies.
func blend(weight float64, tallies ...*tally) *tally {
	sum := &tally{hostSteps: map[string]float64{}}
	for _, t := range tallies {
		sum.total, sum.host, sum.briefHost = sum.total+weight*t.total, sum.host+weight*t.host, sum.briefHost+weight*t.briefHost
		sum.compute, sum.exposed, sum.copying = sum.compute+weight*t.compute, sum.exposed+weight*t.exposed, sum.copying+weight*t.copying
		for name, time := range t.hostSteps {
			sum.hostSteps[name] += weight * time
		}
	}
	return sum
}

func mean(tallies []*tally) *tally { return blend(1/float64(len(tallies)), tallies...) }

// diagnose weighs the host against the device by the rules of package snprof.
func (t *tally) diagnose() snprof.Diagnosis {
	const shown = 10
	r := snprof.Report{Total: t.total, Device: t.total - t.host}
	for _, name := range slices.SortedFunc(maps.Keys(t.hostSteps), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.hostSteps[b], t.hostSteps[a]), cmp.Compare(a, b))
	}) {
		r.Host = append(r.Host, snprof.Step{Name: name, Time: t.hostSteps[name]})
	}
	d := r.Diagnose()
	if len(d.HostSteps) > shown+1 {
		rest := snprof.Cost{Step: otherSteps}
		for _, c := range d.HostSteps[shown:] {
			rest.Seconds, rest.Percent, rest.PercentOfHost = rest.Seconds+c.Seconds, rest.Percent+c.Percent, rest.PercentOfHost+c.PercentOfHost
		}
		d.HostSteps = append(d.HostSteps[:shown], rest)
	}
	return d
}

func (t *tally) share() Share {
	d := t.diagnose()
	return Share{d.Verdict, d.TotalSeconds, d.HostPercent, d.TopHostStep}
}

// launchTime returns when the host has begun to launch the work or, if that is unknown, when it starts.
func (w *work) launchTime() int64 {
	if w.launch == nil {
		return w.begin
	}
	return w.launch.begin
}

// divide returns the steps of the run, which follow each other without a gap, with only their names and extents.
func (p *process) divide() []*tally {
	window := windowOf(p.work)
	if len(p.steps) == 0 {
		return []*tally{{at: p.wholeRun(window)}}
	}
	// done[i] is the end of the work that was launched just before step i.
	done := slices.Repeat([]int64{math.MinInt64}, len(p.steps)+1)
	for _, w := range p.work {
		next := sort.Search(len(p.steps), func(i int) bool { return p.steps[i].begin > w.launchTime() })
		done[next] = max(done[next], w.end)
	}
	if done[0] == window.end { // No step launches the last work.
		return []*tally{{at: window}}
	}
	steps, begin := make([]*tally, len(p.steps)), int64(math.MinInt64)
	for i, s := range p.steps {
		begin = max(begin, s.begin, done[i])
		steps[i] = &tally{name: s.Name, at: extent{begin, max(begin, s.end, window.end)}}
		if i > 0 {
			steps[i-1].at.end = begin
		}
	}
	if p.info.Cut { // What the device did after its last recorded work is unknown.
		for _, s := range steps {
			s.at.end = min(s.at.end, window.end)
		}
	}
	return slices.DeleteFunc(steps, func(s *tally) bool { return s.at.length() <= 0 })
}

// wholeRun extends the device's window to the operators and annotations of the threads that launch its work.
func (p *process) wholeRun(window extent) extent {
	run := window
	for _, t := range p.threads {
		if t.matters {
			run = run.union(t.active)
		}
	}
	if first := p.work[0]; first.launch == nil || first.begin-first.launch.end > briefGap { // The device may have been busy with earlier work.
		run.begin = window.begin
	}
	if p.info.Cut {
		run.end = window.end
	}
	return run
}

// lastThread returns the thread with which the run ends, if that is after the device's last work.
func (p *process) lastThread(end int64) *thread {
	if len(p.steps) > 0 {
		return p.steps[len(p.steps)-1].thread
	}
	return p.threads[slices.IndexFunc(p.threads, func(t *thread) bool { return t.matters && t.active.end == end })]
}

// weigh returns the steps of the run with their times, and gives each thread the intervals in which
// the device waits for it. The second pass then finds what the thread was doing in those.
func (p *process) weigh() []*tally {
	steps := p.divide()
	compute, either := coverOf(p.work, chrome.Computation), coverOf(p.work, chrome.Computation|chrome.Communication)
	busy := coverOf(p.work, chrome.Device)
	for _, s := range steps {
		s.total, s.compute, s.hostSteps = float64(s.at.length()), float64(compute.within(s.at)), map[string]float64{}
		s.exposed, s.copying = float64(either.within(s.at))-s.compute, float64(busy.within(s.at)-either.within(s.at))
	}
	if len(steps) == 0 {
		return nil
	}
	ledger := ledger(steps)
	for gap, next := range gaps(p.work, steps[0].at.begin) {
		ledger.addGap(gap, next)
	}
	if tail := (extent{windowOf(p.work).end, steps[len(steps)-1].at.end}); tail.length() > 0 {
		ledger.book(tail, tail, p.lastThread(tail.end), "")
	}
	return steps
}

// A ledger is the steps that have not ended yet. It takes the device's gaps in the order of time.
type ledger []*tally

// addGap books the host's part of a gap, given the work that ends it.
func (l *ledger) addGap(gap extent, next *work) {
	switch {
	case next.leftOver, !next.isLate(gap) && gap.length() < shortGap: // The work was queued.
	case next.launch == nil:
		l.book(gap, gap, nil, unknownLaunch)
	default:
		returned := min(max(next.launch.end, gap.begin), gap.end)
		l.book(gap, extent{gap.begin, returned}, next.launch.thread, "")
		if gap.end-returned < shortGap { // Work that takes longer to start waits for something other than the host.
			l.book(gap, extent{returned, gap.end}, nil, launchLatency)
		}
	}
}

// book gives the host a part of a gap. It goes to what a thread does meanwhile or, without one, to a label.
func (l *ledger) book(gap, part extent, t *thread, label string) {
	for part.length() > 0 && len(*l) > 0 {
		step := (*l)[0]
		piece := extent{part.begin, min(part.end, step.at.end)}
		if piece.length() <= 0 {
			*l = (*l)[1:]
			continue
		}
		length := float64(piece.length())
		step.host += length
		if gap.length() < briefGap {
			step.briefHost += length
		}
		if t == nil {
			step.hostSteps[label] += length
		} else {
			t.waits, t.matters = append(t.waits, wait{piece, step}), true
		}
		part.begin = piece.end
	}
}
