package insight

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

// A ledger charges each wait to what made its cause late, after Böhme et al.,
// "Identifying the root causes of wait states" (2010). It follows the waiter
// and the late thread back, step by step, until they were level, and charges
// each step with the lag that it added. Where the late thread lost time by
// waiting itself, the charge passes on to that wait's cause.
type ledger struct {
	*order
	peaks  []peak  // of each call
	waited []int64 // by each call's thread, before the call

	// The charges, in nanoseconds of waiting.
	onBursts, serial []float64 // the latter from OpenMP workers that idle
	onCalls          []float64 // for time in the call that is not waiting
	passed           []float64 // on to a call's wait; negative once that is settled
}

// A peak holds the largest parts of a cell up to one of its calls, or -1.
type peak struct {
	first int32 // call of the cell
	burst int32 // the longest
	wait  int32 // the call with the longest wait
	call  int32 // the one with the most time besides
}

// A mark is a moment of a thread, with how it has spent its time until then.
type mark struct {
	time, worked, waited int64
	burst                int32 // the next
}

func newLedger(ctx context.Context, o *order) (*ledger, error) {
	l := &ledger{
		order: o, onBursts: make([]float64, len(o.bursts)), serial: make([]float64, len(o.bursts)),
		onCalls: make([]float64, len(o.calls)), passed: make([]float64, len(o.calls)),
	}
	l.findPeaks()
	type waiter struct {
		until int64
		call  int32
	}
	var waiters []waiter
	for i := range o.calls {
		if c := &o.calls[i]; c.wait > 0 {
			waiters = append(waiters, waiter{c.begin + c.wait, int32(i)})
		}
	}
	// The latest first, so that a wait has all that is passed to it before its turn.
	slices.SortFunc(waiters, func(a, b waiter) int { return cmp.Or(cmp.Compare(b.until, a.until), cmp.Compare(b.call, a.call)) })
	for n, w := range waiters {
		if n%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		l.settle(w.call)
	}
	return l, nil
}

func (l *ledger) findPeaks() {
	l.peaks, l.waited = make([]peak, len(l.calls)), make([]int64, len(l.calls))
	for _, lane := range l.lanes {
		var p peak
		var waited int64
		next := lane.bursts.first
		for i := lane.calls.first; i < lane.calls.end; i++ {
			c := &l.calls[i]
			if i == lane.calls.first || l.steps[i] != l.steps[i-1] {
				p = peak{first: i, burst: -1, wait: -1, call: i}
			}
			for ; next < c.burst; next++ {
				if p.burst < 0 || l.bursts[next].length() > l.bursts[p.burst].length() {
					p.burst = next
				}
			}
			if c.wait > 0 && (p.wait < 0 || c.wait > l.calls[p.wait].wait) {
				p.wait = i
			}
			if top := &l.calls[p.call]; c.length()-c.wait > top.length()-top.wait {
				p.call = i
			}
			l.peaks[i], l.waited[i] = p, waited
			waited += c.wait
		}
	}
}

func (l *ledger) before(call int32) mark {
	c := &l.calls[call]
	return mark{c.begin, c.worked, l.waited[call], c.burst}
}

// after returns the end of a call of a lane, or the trace's start if the index
// lies before the lane's first.
func (l *ledger) after(lane *lane, call int32) mark {
	if call < lane.calls.first {
		return mark{burst: lane.bursts.first}
	}
	c := &l.calls[call]
	return mark{c.end, c.worked, l.waited[call] + c.wait, c.burst}
}

// settle charges a call's wait, and what was passed on to it.
func (l *ledger) settle(waiter int32) {
	const reach = 64 // steps; what is older is charged to the last of them
	c := &l.calls[waiter]
	weight := 1 + l.passed[waiter]/float64(c.wait)
	l.passed[waiter] = -1
	own, other := &l.lanes[c.lane], &l.lanes[l.calls[c.cause].lane]
	early, late := l.before(waiter), l.before(c.cause)
	p := l.peaks[c.cause]
	if p.wait = -1; p.first < c.cause { // the cause's own time came too late to matter
		p.wait, p.call = l.peaks[c.cause-1].wait, l.peaks[c.cause-1].call
	}
	earlier := l.steps[own.calls.first:waiter]
	for lag, n := c.wait, 0; lag > 0; n++ {
		earlier = earlier[:sort.Search(len(earlier), func(i int) bool { return earlier[i] >= l.steps[p.first] })]
		earlyStart, lateStart := l.after(own, own.calls.first+int32(len(earlier))-1), l.after(other, p.first-1)
		inherited := min(max(lateStart.time-earlyStart.time, 0), lag)
		if p.first == other.calls.first || n == reach {
			inherited = 0
		}
		if lag > inherited {
			l.charge(weight*float64(lag-inherited), p, stretch{lateStart, late}, stretch{earlyStart, early}, c.role == idling)
		}
		if lag, early, late = inherited, earlyStart, lateStart; lag > 0 {
			p = l.peaks[p.first-1]
		}
	}
}

// A stretch is the time of a thread between two marks.
type stretch struct{ from, to mark }

func (s stretch) parts() (work, wait, rest float64) {
	work, wait = float64(s.to.worked-s.from.worked), float64(s.to.waited-s.from.waited)
	return work, wait, float64(s.to.time-s.from.time) - work - wait
}

// charge divides an amount by how much more the late thread worked, waited and
// was otherwise held up than the early one.
func (l *ledger) charge(amount float64, p peak, late, early stretch, serial bool) {
	work, wait, rest := late.parts()
	earlyWork, earlyWait, earlyRest := early.parts()
	work, wait, rest = max(0, work-earlyWork), max(0, wait-earlyWait), max(0, rest-earlyRest)
	if p.wait < 0 || l.passed[p.wait] < 0 {
		wait = 0
	}
	sum := work + wait + rest
	if sum == 0 {
		work, sum = 1, 1
	}
	if wait > 0 {
		l.passed[p.wait] += amount * wait / sum
	}
	l.onCalls[p.call] += amount * rest / sum
	switch b := l.slowBurst(p, late, early); {
	case b < 0:
		l.onCalls[p.call] += amount * work / sum
	case serial:
		l.serial[b] += amount * work / sum
	default:
		l.onBursts[b] += amount * work / sum
	}
}

// slowBurst returns the burst of the late stretch that exceeds its counterpart
// most if they pair up, or else the longest, or -1 if the thread has had none.
func (l *ledger) slowBurst(p peak, late, early stretch) int32 {
	const mostPairs = 64
	n := late.to.burst - late.from.burst
	if n == 0 && late.to.worked > late.from.worked {
		return late.from.burst - 1 // it goes on through a send
	}
	if n < 2 || n > mostPairs || n != early.to.burst-early.from.burst {
		return p.burst
	}
	slow, most := p.burst, int64(0)
	for i := range n {
		if excess := l.bursts[late.from.burst+i].length() - l.bursts[early.from.burst+i].length(); excess > most {
			slow, most = late.from.burst+i, excess
		}
	}
	return slow
}

// A Blame is the waiting of all threads that one thread caused at one site,
// whether they waited for it or for another that it had held up.
type Blame struct {
	Thread
	Cluster int  `json:"cluster,omitempty"` // of the bursts
	Site    Site `json:"site"`
	// InCall tells that the thread lost the time in or just before Site.Call,
	// while it neither computed nor waited.
	InCall  bool    `json:"in_call,omitempty"`
	Seconds float64 `json:"seconds"`
	// Step and Begin place the one burst or call that caused the most.
	Step  int     `json:"step"`
	Begin float64 `json:"begin_seconds"`

	worst float64 // seconds
}

func (a *analysis) blame() []Blame {
	type key struct {
		cluster int
		site    int32 // the name of a call, negated and less 1
	}
	var list []Blame
	index := make(map[key]int)
	for _, lane := range a.lanes {
		clear(index)
		add := func(k key, nanos float64, call int32, begin int64) {
			i, ok := index[k]
			if !ok {
				b := Blame{Thread: lane.Thread, Cluster: k.cluster, InCall: k.site < 0}
				if b.InCall {
					b.Site.Call = a.names[-k.site-1]
				} else {
					b.Site = a.sites[k.site]
				}
				i, index[k], list = len(list), len(list), append(list, b)
			}
			b := &list[i]
			if b.Seconds += seconds(nanos); seconds(nanos) > b.worst {
				b.worst, b.Step, b.Begin = seconds(nanos), int(a.steps[call]), seconds(begin)
			}
		}
		b := lane.bursts.first
		for i := lane.calls.first; i < lane.calls.end; i++ {
			c := &a.calls[i]
			for ; b < c.burst; b++ {
				if nanos := a.onBursts[b] + a.serial[b]; nanos > 0 {
					add(key{a.cluster(b), a.bursts[b].site}, nanos, i, a.bursts[b].begin)
				}
			}
			if a.onCalls[i] > 0 {
				add(key{site: -c.name - 1}, a.onCalls[i], i, c.begin)
			}
		}
	}
	slices.SortStableFunc(list, func(x, y Blame) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return list
}
