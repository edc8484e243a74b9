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
	maxBins  = 20_000
	minBins  = 8
	maxCells = 2_000_000 // bins of all threads
)

type timeline struct {
	Duration float64 `json:"duration"` // nanoseconds
	Bins     int     `json:"bins"`
	Known    [3]bool `json:"known"` // by perfdata.State, whether it was recorded
	Lanes    []lane  `json:"lanes"` // each thread before those that it started, but idle ones last
}

type lane struct {
	Thread int    `json:"thread"` // in the recording
	PID    int    `json:"pid"`
	Source string `json:"source"`
	Level  int    `json:"level"` // how far its name is indented
	Spawn  string `json:"spawn,omitempty"`

	From float64 `json:"from"` // its life, as shares of the run
	To   float64 `json:"to"`
	// Times has the nanoseconds in each perfdata.State.
	Times [3]int64 `json:"times"`
	// Runs has four bytes for each run of equal bins: their number, and the share of
	// each state out of 255.
	Runs []byte `json:"runs"`
	// Spread says that the time on the CPU is drawn evenly, as its places are not known.
	Spread bool `json:"spread,omitempty"`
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

func newTimeline(rec *perfdata.Recording, threads []thread) *timeline {
	r := ruler{rec.Begin, max(rec.Begin, rec.End), min(max(maxCells/max(len(rec.Threads), 1), minBins), maxBins)}
	line := &timeline{Duration: float64(r.end - r.start), Bins: r.bins, Lanes: []lane{}}
	for state := range line.Known {
		line.Known[state] = rec.Knows(perfdata.State(state))
	}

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
	push := func(parent *perfdata.Thread, idle bool, level int) {
		for _, i := range slices.Backward(children[parent]) {
			child := lane{Thread: i}
			if threads[i].Idle == idle { // Otherwise it will not stand below its parent.
				child.Level = level
			}
			stack = append(stack, child)
		}
	}
	for push(nil, false, 0); len(stack) > 0; {
		l := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		l.fill(rec, r)
		line.Lanes = append(line.Lanes, l)
		push(rec.Threads[l.Thread], threads[l.Thread].Idle, l.Level+1)
	}
	slices.SortStableFunc(line.Lanes, func(a, b lane) int { return compareBools(threads[a.Thread].Idle, threads[b.Thread].Idle) })
	return line
}

func (l *lane) fill(rec *perfdata.Recording, r ruler) {
	t := rec.Threads[l.Thread]
	l.PID, l.Source, l.Spawn = t.PID, t.Source, plain.Line(t.Spawn.User().Leaf().Name)
	l.From, l.To = r.at(t.Begin)/float64(r.bins), r.at(cmp.Or(t.End, r.end))/float64(r.bins)
	l.Times = [3]int64{t.OnCPU.Nanoseconds(), t.Blocked.Nanoseconds(), t.Preempted.Nanoseconds()}

	shares := [3][]float64{make([]float64, r.bins), make([]float64, r.bins), make([]float64, r.bins)}
	for _, w := range t.Waits {
		r.cover(shares[min(w.State, perfdata.Preempted)], w.Begin, w.End)
	}
	timed := slices.ContainsFunc(t.Costs, func(c perfdata.Cost) bool { return c.State == perfdata.Running && c.Time != 0 })
	switch {
	case !timed && t.OnCPU > 0 && !rec.Knows(perfdata.Preempted):
		l.Spread = true
		r.spread(shares, t)
	case rec.OffCPU && r.waitsAreKnown(t):
		r.coverGaps(shares, t)
	default:
		r.coverSamples(shares[perfdata.Running], rec, t)
	}
	l.Runs = runs(shares)
}

// runs returns the shares of the states as [lane.Runs] has them.
func runs(shares [3][]float64) (encoded []byte) {
	for i := range shares[0] {
		var bin [3]byte
		for state := range bin {
			bin[state] = byte(math.Round(255 * min(shares[state][i], 1)))
		}
		if last := len(encoded) - 4; last >= 0 && encoded[last] < math.MaxUint8 && [3]byte(encoded[last+1:]) == bin {
			encoded[last]++
		} else {
			encoded = append(encoded, 1, bin[0], bin[1], bin[2])
		}
	}
	return encoded
}

// spread deals a thread's time on the CPU evenly over the part of its life in which it
// is not known to wait. That is all that can be said of costs which have no times.
func (r ruler) spread(shares [3][]float64, t *perfdata.Thread) {
	free, sum := shares[perfdata.Running], 0.0
	r.cover(free, t.Begin, cmp.Or(t.End, r.end))
	for i := range free {
		free[i] = max(free[i]-shares[perfdata.Blocked][i], 0)
		sum += free[i] / float64(r.bins) * float64(r.end-r.start)
	}
	for i := range free {
		free[i] *= min(float64(t.OnCPU)/sum, 1)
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
// clock, any sample marks about a pixel's worth of the whole run.
func (r ruler) coverSamples(bins []float64, rec *perfdata.Recording, t *perfdata.Thread) {
	clock := slices.IndexFunc(rec.Events, func(e perfdata.Event) bool { return e.Clock })
	for _, c := range t.Costs {
		switch {
		case c.State != perfdata.Running || c.Time == 0:
		case clock < 0:
			const pixels = 2000
			at := min(int(r.at(c.Time)), r.bins-1)
			for i := max(at-r.bins/pixels, 0); i <= at; i++ {
				bins[i] = 1
			}
		case int(c.Event) == clock:
			r.cover(bins, max(c.Time-min(c.Weight, c.Time), t.Begin), c.Time)
		}
	}
}
