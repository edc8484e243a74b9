package insight

import (
	"cmp"
	"slices"
)

// A Cell is what one thread does in one logical step: it computes, sends and
// receives. Times are in seconds.
type Cell struct {
	Lane       int     // in Report.Lanes
	Step       int     // from 1
	Begin, End float64 // from the start of the trace
	Wait       float64 // for other threads
	// Lateness is how much later than the step's first thread this one would
	// have finished, had it not waited.
	Lateness float64
	// Delay is the part of Lateness that arose here and was not inherited: how
	// much longer the thread was busy than the step's median.
	Delay float64
}

// A Delay is a place where lateness began.
type Delay struct {
	Thread
	Step    int     `json:"step"`
	Seconds float64 `json:"seconds"`
	// Begin, Cluster and Site are those of the step's longest burst.
	Begin   float64 `json:"begin_seconds"`
	Cluster int     `json:"cluster,omitempty"`
	Site    Site    `json:"site"`
}

const mostDelays = 10

// cells returns the cells by thread and step, and the last call of each.
func (o *order) cells() (cells []Cell, lastCalls []int32) {
	for i, l := range o.lanes {
		begin, wait := l.life.begin, int64(0)
		for c := l.calls.first; c < l.calls.end; c++ {
			at := &o.calls[c]
			begin, wait = min(begin, at.begin), wait+at.wait
			if c+1 == l.calls.end || o.steps[c+1] != o.steps[c] {
				cells = append(cells, Cell{Lane: i, Step: int(o.steps[c]), Begin: seconds(begin), End: seconds(at.end), Wait: seconds(wait)})
				lastCalls = append(lastCalls, c)
				begin, wait = at.end, 0
			}
		}
	}
	return cells, lastCalls
}

// byStep returns the indices of the cells of each step of each application.
// With no step known, every lane is one cell, and an application one step.
func (o *order) byStep(cells []Cell) [][]int32 {
	var steps [][]int32
	next := int32(0)
	for program := range runs(cells, func(c Cell) int32 { return o.lanes[c.Lane].application }) {
		base := len(steps)
		for _, c := range program {
			for len(steps) < base+c.Step {
				steps = append(steps, nil)
			}
			steps[base+c.Step-1] = append(steps[base+c.Step-1], next)
			next++
		}
	}
	return slices.DeleteFunc(steps, func(s []int32) bool { return s == nil })
}

// measureLateness fills in the cells of one step. Busy is scratch space.
func measureLateness(cells []Cell, step []int32, busy []float64) []float64 {
	first := cells[step[0]].End
	busy = busy[:0]
	for _, i := range step {
		c := &cells[i]
		first, busy = min(first, c.End-c.Wait), append(busy, c.End-c.Wait-c.Begin)
	}
	slices.Sort(busy)
	usual := busy[(len(busy)-1)/2]
	for _, i := range step {
		c := &cells[i]
		c.Lateness = c.End - c.Wait - first
		c.Delay = max(0, min(c.Lateness, c.End-c.Wait-c.Begin-usual))
	}
	return busy
}

func (a *analysis) delays(cells []Cell, lastCalls []int32) []Delay {
	var delays []Delay
	for i, c := range cells {
		at, _ := slices.BinarySearchFunc(delays, c.Delay, func(d Delay, seconds float64) int { return cmp.Or(cmp.Compare(seconds, d.Seconds), -1) })
		if c.Delay < 1e-9 || at == mostDelays {
			continue
		}
		d := Delay{Thread: a.lanes[c.Lane].Thread, Step: c.Step, Seconds: c.Delay, Begin: c.Begin}
		if b := a.peaks[lastCalls[i]].burst; b >= 0 {
			d.Begin, d.Cluster, d.Site = seconds(a.bursts[b].begin), a.cluster(b), a.sites[a.bursts[b].site]
		}
		delays = slices.Insert(delays, at, d)
		delays = delays[:min(len(delays), mostDelays)]
	}
	return delays
}
