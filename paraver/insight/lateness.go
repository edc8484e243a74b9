package insight

import (
	"cmp"
	"iter"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A Cell is what one thread does in one logical step: it computes, sends and
// receives. Times are in seconds.
type Cell struct {
	Lane       int     // This is an index of Report.Lanes.
	Step       int     // It counts from 1.
	Begin, End float64 // They count from the start of the trace.
	Wait       float64 // The thread waits this long for others.
	// Lateness is how much later than the step's first thread this one would
	// have finished, had it not waited.
	Lateness float64
	// Delay is the part of Lateness that arose here and was not inherited: how
	// much longer the thread was busy than the step's median.
	Delay float64

	work, moreWork float64 // These are its useful time, and that less the step's median.
}

// A Delay is a place where lateness began.
type Delay struct {
	Thread
	Step    int     `json:"step"`
	Seconds float64 `json:"seconds"`
	// Stalled is as for [Blame]. Otherwise Begin, Cluster and Site are those of
	// the step's longest burst.
	Stalled bool    `json:"stalled,omitempty"`
	Begin   float64 `json:"begin_seconds"`
	Cluster int     `json:"cluster,omitempty"`
	Site    Site    `json:"site"`
}

const mostDelays = 10

// cells returns the cells by thread and step, and the last call of each.
func (o *order) cells() (cells []Cell, lastCalls []int32) {
	n := len(o.lanes)
	for i := 1; i < len(o.steps); i++ {
		if o.steps[i] > o.steps[i-1] {
			n++
		}
	}
	cells, lastCalls = scratch.Make[Cell](o.space, n)[:0], scratch.Make[int32](o.space, n)[:0]
	for i, l := range o.lanes {
		begin, wait, worked := l.log.life.begin, int64(0), int64(0)
		for c := l.calls.first; c < l.calls.end; c++ {
			at := &o.calls[c]
			begin, wait = min(begin, at.begin), wait+at.wait
			if c+1 < l.calls.end && o.steps[c+1] == o.steps[c] {
				continue
			}
			if at.end > begin || !at.is(unchosen) {
				cells = append(cells, Cell{
					Lane: i, Step: int(o.steps[c]), Begin: seconds(begin), End: seconds(at.end),
					Wait: seconds(wait), work: seconds(at.worked - worked),
				})
				lastCalls = append(lastCalls, c)
			}
			begin, wait, worked = at.end, 0, at.worked
		}
	}
	return cells, lastCalls
}

// byStep yields the indices of the cells of each step of each application.
// With no step known, every lane is one cell, and an application one step.
func (o *order) byStep(cells []Cell) iter.Seq[[]int32] {
	sorted := scratch.Make[int32](o.space, len(cells))
	var ends [][]int32 // The steps of each application end at these places in sorted.
	first := int32(0)
	for program := range runs(cells, func(c Cell) int { return o.lanes[c.Lane].program }) {
		next := scratch.Make[int32](o.space, 1+slices.MaxFunc(program, func(a, b Cell) int { return a.Step - b.Step }).Step)
		next[0] = first
		for i := range program {
			next[program[i].Step]++
		}
		for step := 1; step < len(next); step++ {
			next[step] += next[step-1]
		}
		for i := range program {
			at := &next[program[i].Step-1]
			sorted[*at] = first + int32(i)
			*at++
		}
		ends, first = append(ends, next), first+int32(len(program))
	}
	return func(yield func([]int32) bool) {
		begin := int32(0)
		for _, program := range ends {
			for _, end := range program {
				if end > begin && !yield(sorted[begin:end]) {
					return
				}
				begin = end
			}
		}
	}
}

// measureLateness fills in the cells of each step.
func measureLateness(cells []Cell, steps iter.Seq[[]int32]) {
	var busy, work []float64
	for step := range steps {
		first := cells[step[0]].End
		busy, work = busy[:0], work[:0]
		for _, i := range step {
			c := &cells[i]
			first, busy, work = min(first, c.End-c.Wait), append(busy, c.End-c.Wait-c.Begin), append(work, c.work)
		}
		usualBusy, usualWork := median(busy), median(work)
		for _, i := range step {
			c := &cells[i]
			c.Lateness = c.End - c.Wait - first
			c.Delay, c.moreWork = max(0, min(c.Lateness, c.End-c.Wait-c.Begin-usualBusy)), c.work-usualWork
		}
	}
}

// median sorts values and returns the lower of the middle ones, or 0 for none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// discountTurns takes from the delays the work that all threads do, though in different steps, as the stages
// of a pipeline do. The nth burst of a thread at a site is no delay for as long as the shortest of all nth bursts there.
func (a *analysis) discountTurns(cells []Cell, lastCalls []int32) {
	type round struct{ shortest, threads int64 }
	rounds, seen := make([][]round, len(a.sites.values)), make([]int32, len(a.sites.values))
	nth := scratch.Make[int32](a.space, len(a.bursts))
	defer scratch.Free(a.space, nth)
	for _, l := range a.lanes {
		for i := l.bursts.first; i < l.bursts.end; i++ {
			b := &a.bursts[i]
			nth[i] = seen[b.site]
			seen[b.site]++
			if int(nth[i]) == len(rounds[b.site]) {
				rounds[b.site] = scratch.Push(a.space, rounds[b.site], round{shortest: b.length()})
			}
			r := &rounds[b.site][nth[i]]
			r.shortest, r.threads = min(r.shortest, b.length()), r.threads+1
		}
		for i := l.bursts.first; i < l.bursts.end; i++ {
			seen[a.bursts[i].site] = 0
		}
	}
	for i := range cells {
		c, longest := &cells[i], a.peaks[lastCalls[i]].burst
		if longest < 0 {
			continue
		}
		if r := rounds[a.bursts[longest].site][nth[longest]]; r.threads > 1 {
			common := max(seconds(r.shortest)-(c.work-c.moreWork), 0)
			c.Delay, c.moreWork = max(c.Delay-common, 0), c.moreWork-common
		}
	}
	scratch.Free(a.space, rounds...)
}

func (a *analysis) delays(cells []Cell, lastCalls []int32) []Delay {
	var delays []Delay
	for i, c := range cells {
		if c.Delay < 1e-9 || len(delays) == mostDelays && c.Delay <= delays[mostDelays-1].Seconds || a.lanes[c.Lane].isStream() {
			continue
		}
		at, _ := slices.BinarySearchFunc(delays, c.Delay, func(d Delay, seconds float64) int { return cmp.Or(cmp.Compare(seconds, d.Seconds), -1) })
		delays = slices.Insert(delays, at, a.delay(c, lastCalls[i]))
		delays = delays[:min(len(delays), mostDelays)]
	}
	return delays
}

func (a *analysis) delay(c Cell, last int32) Delay {
	l, p := &a.lanes[c.Lane], a.peaks[last]
	d := Delay{Thread: l.Thread, Step: c.Step, Seconds: c.Delay, Begin: c.Begin}
	d.Stalled = p.burst < 0 || c.moreWork < c.Delay/2
	if call := &a.calls[p.call]; d.Stalled && seconds(call.length()-call.wait) >= c.Delay/2 {
		d.Begin, d.Site.Call = seconds(call.begin), a.names.values[call.name]
	} else if !d.Stalled {
		d.Begin, d.Cluster, d.Site = seconds(a.bursts[p.burst].begin), a.cluster(p.burst), a.sites.values[a.bursts[p.burst].site]
	}
	return d
}
