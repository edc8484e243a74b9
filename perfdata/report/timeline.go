package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/perfdata"
)

// The run is cut into equal bins, fewer if there are many threads.
const (
	maxBins  = 2000
	minBins  = 8
	maxCells = 2_000_000 // bins of all threads
)

type timeline struct {
	Duration float64 `json:"duration"` // nanoseconds
	OffCPU   bool    `json:"offCPU"`
	Lanes    []lane  `json:"lanes"` // each thread before those that it started, but idle ones last
}

type lane struct {
	Thread int    `json:"thread"` // in the recording
	Name   string `json:"name"`
	Label  string `json:"label,omitempty"`
	PID    int    `json:"pid"`
	TID    int    `json:"tid"`
	Source string `json:"source"`
	Level  int    `json:"level"` // how many threads lead to it
	Spawn  string `json:"spawn,omitempty"`

	From float64 `json:"from"` // its life, as shares of the run
	To   float64 `json:"to"`
	// Times has the nanoseconds in each perfdata.State, and Bins for each bin
	// the share of each, out of 255.
	Times [3]int64 `json:"times"`
	Bins  []byte   `json:"bins"`
}

// A ruler turns time stamps into positions among the bins.
type ruler struct {
	start, end uint64
	bins       int
}

func (r ruler) at(time uint64) float64 {
	return float64(min(max(time, r.start), r.end)-r.start) / float64(max(r.end-r.start, 1)) * float64(r.bins)
}

// cover adds the stretch between two times to the bins that it overlaps.
func (r ruler) cover(bins []float64, start, end uint64) {
	from, to := r.at(start), r.at(end)
	for i := int(from); float64(i) < to; i++ {
		bins[i] += max(min(to, float64(i+1))-max(from, float64(i)), 0)
	}
}

func newTimeline(rec *perfdata.Recording) *timeline {
	r := ruler{rec.Begin, max(rec.Begin, rec.End), min(max(maxCells/max(len(rec.Threads), 1), minBins), maxBins)}
	line := &timeline{Duration: float64(r.end - r.start), OffCPU: rec.OffCPU, Lanes: []lane{}}

	// Parents come first, so any other is left out and no cycle can form.
	children, seen := map[*perfdata.Thread][]int{}, map[*perfdata.Thread]bool{}
	for i, t := range rec.Threads {
		parent := t.Parent
		if !seen[parent] || seen[t] {
			parent = nil
		}
		children[parent], seen[t] = append(children[parent], i), true
	}
	var stack []lane
	push := func(parent *perfdata.Thread, level int) {
		for _, i := range slices.Backward(children[parent]) {
			stack = append(stack, lane{Thread: i, Level: level})
		}
	}
	for push(nil, 0); len(stack) > 0; {
		l := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		l.fill(rec, r)
		line.Lanes = append(line.Lanes, l)
		push(rec.Threads[l.Thread], l.Level+1)
	}
	idle := idleThreads(rec)
	standby := slices.DeleteFunc(slices.Clone(line.Lanes), func(l lane) bool { return !idle[l.Thread] })
	line.Lanes = append(slices.DeleteFunc(line.Lanes, func(l lane) bool { return idle[l.Thread] }), standby...)
	return line
}

func (l *lane) fill(rec *perfdata.Recording, r ruler) {
	t := rec.Threads[l.Thread]
	l.Name, l.PID, l.TID, l.Source, l.Spawn = plain.Line(t.Name()), t.PID, t.TID, plain.Line(t.Source), plain.Line(t.Spawn.Leaf().Name)
	l.Label = plain.Line(t.Label)
	l.From, l.To = r.at(t.Begin)/float64(r.bins), r.at(cmp.Or(t.End, r.end))/float64(r.bins)
	l.Times = [3]int64{t.OnCPU.Nanoseconds(), t.Blocked.Nanoseconds(), t.Preempted.Nanoseconds()}

	shares := [3][]float64{make([]float64, r.bins), make([]float64, r.bins), make([]float64, r.bins)}
	for _, w := range t.Waits {
		r.cover(shares[min(w.State, perfdata.Preempted)], w.Begin, w.End)
	}
	r.coverSamples(shares[perfdata.Running], rec, t)
	if rec.OffCPU && r.waitsAreKnown(t) {
		r.coverGaps(shares, t)
	}

	for i := range r.bins {
		for _, state := range shares {
			l.Bins = append(l.Bins, byte(math.Round(255*min(state[i], 1))))
		}
	}
}

// waitsAreKnown reports whether a thread ran whenever it is not known to wait.
// Some recorders see no preemption, or give no times for short waits.
func (r ruler) waitsAreKnown(t *perfdata.Thread) bool {
	rest := float64(cmp.Or(t.End, r.end)) - float64(max(t.Begin, r.start))
	for _, w := range t.Waits {
		if w.State == perfdata.Preempted {
			return true
		}
		rest -= float64(w.End - w.Begin)
	}
	return rest <= 1.2*float64(t.OnCPU)
}

// coverGaps marks as running what no wait covers, which is sharper than samples.
// It skips the unrecorded time in which a new thread waits for its first CPU.
func (r ruler) coverGaps(shares [3][]float64, t *perfdata.Thread) {
	end := cmp.Or(t.End, r.end)
	first, ranLater := end, 0.0
	if len(t.Waits) > 0 {
		first = t.Waits[0].Begin
	}
	gaps := make([]float64, r.bins)
	r.cover(gaps, first, end)
	for i := range gaps {
		gaps[i] = max(gaps[i]-shares[perfdata.Blocked][i]-shares[perfdata.Preempted][i], 0)
		ranLater += gaps[i] / float64(r.bins) * float64(r.end-r.start)
	}
	ranFirst := min(uint64(max(float64(t.OnCPU)-ranLater, 0)), first)
	r.cover(gaps, max(first-ranFirst, t.Begin), first)
	copy(shares[perfdata.Running], gaps)
}

// coverSamples lets a sample of the clock stand for the time before it. With no
// clock, any sample marks a bin's worth.
func (r ruler) coverSamples(bins []float64, rec *perfdata.Recording, t *perfdata.Thread) {
	clock := slices.IndexFunc(rec.Events, func(e perfdata.Event) bool { return e.Clock })
	for _, c := range t.Costs {
		switch {
		case c.State != perfdata.Running || c.Time == 0:
		case clock < 0:
			bins[min(int(r.at(c.Time)), r.bins-1)] = 1
		case int(c.Event) == clock:
			r.cover(bins, max(c.Time-min(c.Weight, c.Time), t.Begin), c.Time)
		}
	}
}
