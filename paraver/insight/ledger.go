package insight

import (
	"cmp"
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A ledger charges each wait to what made its cause late, after Böhme et al.,
// "Identifying the root causes of wait states" (2010). It follows the waiter
// and the late thread back, step by step, until they were level, and charges
// each step with the lag that it added. Where the late thread lost time by
// waiting itself, the charge passes on to that wait's cause.
type ledger struct {
	*order
	peaks  []peak  // Each call has one.
	waited []int64 // This is how long each call's thread has waited before the call.
	called []int64 // This is that thread's other time in calls before it.

	// The charges are in nanoseconds of waiting.
	accounts [3]account // These are on bursts, and are kept apart by who waits.
	inCalls  []float64  // These are on a call's time besides waiting.
	outside  []float64  // These are on a cell's first call, for the time outside bursts and calls.
	passed   []float64  // These are passed on to a call's wait, and are negative once that is settled.
}

// The accounts keep apart the waiting for another process, for another thread of the same process,
// and of workers that have nothing to do.
const (
	acrossRanks = iota
	withinRank
	forWork
)

// A peak holds the largest parts of a cell up to one of its calls, or -1.
type peak struct {
	first int32 // This is the first call of the cell.
	burst int32 // This is the longest burst.
	wait  int32 // This is the call with the longest wait.
	call  int32 // This is the call with the most time besides waiting.
}

// A mark is a moment of a thread, with how it has spent its time until then.
type mark struct {
	time, worked, waited, called int64
	burst                        int32 // This is the next burst.
}

func newLedger(ctx context.Context, o *order) (*ledger, error) {
	l := &ledger{
		order:   o,
		inCalls: scratch.Make[float64](o.space, len(o.calls)), outside: scratch.Make[float64](o.space, len(o.calls)), passed: scratch.Make[float64](o.space, len(o.calls)),
	}
	l.findPeaks()
	type waiter struct {
		until int64
		call  int32
	}
	waiters := scratch.Make[waiter](o.space, len(o.calls))[:0]
	defer scratch.Free(o.space, waiters)
	for i := range o.calls {
		if c := &o.calls[i]; c.wait > 0 && !o.lanes[c.lane].isStream() {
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
	scratch.Free(o.space, l.passed)
	l.passed = nil
	for i := range l.accounts {
		l.accounts[i].close(o.bursts)
	}
	return l, nil
}

// blamed returns all charges on a burst.
func (l *ledger) blamed(burst int32) (sum float64) {
	for i := range l.accounts {
		if charges := l.accounts[i].charges; charges != nil {
			sum += charges[burst]
		}
	}
	return sum
}

// accountOf returns the account for a wait.
func (l *ledger) accountOf(c *call) *account {
	own, other := &l.lanes[c.lane], &l.lanes[l.calls[c.cause].lane]
	a := &l.accounts[acrossRanks]
	if c.role == idling {
		a = &l.accounts[forWork]
	} else if own.main == other.main {
		a = &l.accounts[withinRank]
	}
	if a.charges == nil {
		a.charges = scratch.Make[float64](l.space, len(l.bursts))
	}
	return a
}

func (l *ledger) findPeaks() {
	l.peaks, l.waited, l.called = scratch.Make[peak](l.space, len(l.calls)), scratch.Make[int64](l.space, len(l.calls)), scratch.Make[int64](l.space, len(l.calls))
	for _, lane := range l.lanes {
		var p peak
		var waited, called int64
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
			if top := &l.calls[p.call]; c.own() > top.own() {
				p.call = i
			}
			l.peaks[i], l.waited[i], l.called[i] = p, waited, called
			waited, called = waited+c.wait, called+c.length()-c.wait
		}
	}
}

func (l *ledger) before(_ *lane, call int32) mark {
	c := &l.calls[call]
	return mark{c.begin, c.worked, l.waited[call], l.called[call], c.burst}
}

// after returns the end of a call of a lane, or the trace's start if the index
// lies before the lane's first.
func (l *ledger) after(lane *lane, call int32) mark {
	if call < lane.calls.first {
		return mark{burst: lane.bursts.first}
	}
	c := &l.calls[call]
	return mark{c.end, c.worked, l.waited[call] + c.wait, l.called[call] + c.length() - c.wait, c.burst}
}

// endOf returns only the time of after.
func (l *ledger) endOf(lane *lane, call int32) int64 {
	if call < lane.calls.first {
		return 0
	}
	return l.calls[call].end
}

// settle charges a call's wait, and what was passed on to it.
func (l *ledger) settle(waiter int32) {
	const reach = 64 // What lies more steps back is charged to the last of them.
	c := &l.calls[waiter]
	weight, account := 1+l.passed[waiter]/float64(c.wait), l.accountOf(c)
	l.passed[waiter] = -1
	own, other := &l.lanes[c.lane], &l.lanes[l.calls[c.cause].lane]
	if other.isStream() {
		l.chargeKernels(weight*float64(c.wait), c, account)
		return
	}
	// The two stretches end before these calls at first, and in each earlier step after them.
	early, late, markOf := waiter, c.cause, (*ledger).before
	p := l.peaks[c.cause]
	p.wait = -1
	if p.first < c.cause { // The cause's own time came too late to matter.
		p.wait, p.call = l.peaks[c.cause-1].wait, l.peaks[c.cause-1].call
	}
	earlier := l.steps[own.calls.first:waiter]
	var spare split // The early thread has spent this in later steps beyond what the late one has.
	for lag, n := c.wait, 0; lag > 0; n++ {
		earlier = stepsBefore(earlier, l.steps[p.first])
		earlyStart, lateStart := own.calls.first+int32(len(earlier))-1, p.first-1
		inherited := min(max(l.endOf(other, lateStart)-l.endOf(own, earlyStart), 0), lag)
		if p.first == other.calls.first || n == reach {
			inherited = 0
		}
		slow, fast := stretch{l.after(other, lateStart), markOf(l, other, late)}, stretch{l.after(own, earlyStart), markOf(l, own, early)}
		spent := fast.split()
		if n > 0 && early == earlyStart { // The early thread skips this step, and its next one covers that time too.
			spent = spare
		}
		if lag > inherited {
			l.charge(weight*float64(lag-inherited), slow.split().beyond(spent), p, slow, fast, account)
		}
		spare = spent.beyond(slow.split())
		lag, early, late, markOf = inherited, earlyStart, lateStart, (*ledger).after
		if lag > 0 && early >= own.calls.first && l.wereLevel(early, late) {
			l.inCalls[late] += weight * float64(lag)
			return
		}
		if lag > 0 {
			p = l.peaks[p.first-1]
		}
	}
}

// wereLevel reports whether two calls are in one meeting, and the late one had all that it needed no later than
// the early one. All of its lag then comes from its own time in that call, whatever its thread did before.
func (l *ledger) wereLevel(early, late int32) bool {
	a, b := &l.calls[early], &l.calls[late]
	return a.meeting >= 0 && a.meeting == b.meeting && b.begin+b.wait <= a.begin+a.wait
}

// stepsBefore returns those of some ascending steps that precede one. Most often all but a few do.
func stepsBefore(steps []int32, step int32) []int32 {
	for range min(len(steps), 4) {
		if steps[len(steps)-1] < step {
			return steps
		}
		steps = steps[:len(steps)-1]
	}
	n, _ := slices.BinarySearch(steps, step)
	return steps[:n]
}

// chargeKernels divides a host's wait among the kernels that its stream runs meanwhile.
func (l *ledger) chargeKernels(amount float64, c *call, account *account) {
	end := &l.calls[c.cause]
	waiting := c.cut(span{c.begin, end.begin})
	kernels := near(l.bursts[l.lanes[end.lane].bursts.first:end.burst], waiting)
	total := overlap(kernels, waiting)
	if total == 0 {
		l.outside[c.cause] += amount
		return
	}
	for i, k := range kernels {
		account.charges[int(end.burst)-len(kernels)+i] += amount * float64(waiting.cut(k.span).length()) / float64(total)
	}
}

// A stretch is the time of a thread between two marks.
type stretch struct{ from, to mark }

// A split is a length of time by what fills it.
type split struct{ work, wait, call, rest float64 }

func (s stretch) split() split {
	work, wait, call := s.to.worked-s.from.worked, s.to.waited-s.from.waited, s.to.called-s.from.called
	return split{float64(work), float64(wait), float64(call), float64(s.to.time - s.from.time - work - wait - call)}
}

// beyond returns how much more of each kind of time one split has than another.
func (a split) beyond(b split) split {
	return split{max(0, a.work-b.work), max(0, a.wait-b.wait), max(0, a.call-b.call), max(0, a.rest-b.rest)}
}

// charge divides an amount by the excess that the late thread spent on each kind
// of time over the early one.
func (l *ledger) charge(amount float64, excess split, p peak, late, early stretch, account *account) {
	if p.wait < 0 || l.passed[p.wait] < 0 {
		excess.wait = 0
	}
	if excess == (split{}) {
		excess.work = 1
	}
	rate := amount / (excess.work + excess.wait + excess.call + excess.rest)
	if excess.wait > 0 {
		l.passed[p.wait] += rate * excess.wait
	}
	l.inCalls[p.call] += rate * excess.call
	l.outside[p.first] += rate * excess.rest
	switch slow := l.slowBurst(p, late, early); {
	case slow < 0:
		l.outside[p.first] += rate * excess.work
	case excess.work > float64(l.bursts[slow].length()) && late.to.burst > late.from.burst+1: // No one burst explains it.
		account.shared = scratch.Push(l.space, account.shared, sharedCharge{interval{late.from.burst, late.to.burst}, rate * excess.work})
	default:
		account.charges[slow] += rate * excess.work
	}
}

// slowBurst returns the burst of the late stretch that exceeds its counterpart
// most if they pair up, or else the longest, or -1 if the thread has had none.
func (l *ledger) slowBurst(p peak, late, early stretch) int32 {
	const mostPairs = 64
	n := late.to.burst - late.from.burst
	if n == 0 && late.to.worked > late.from.worked {
		return late.from.burst - 1 // The burst goes on through a send.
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

// An account holds charges on bursts.
type account struct {
	charges []float64      // It is nil if there are none.
	shared  []sharedCharge // These are divided when the account is closed.
}

// A sharedCharge is a charge on several bursts together.
type sharedCharge struct {
	interval
	amount float64
}

// close divides each shared charge by the lengths of its bursts. The intervals
// of one cell all start at its first burst, so one sweep serves them all.
func (a *account) close(bursts []burst) {
	slices.SortFunc(a.shared, func(x, y sharedCharge) int {
		return cmp.Or(cmp.Compare(x.first, y.first), cmp.Compare(y.end, x.end))
	})
	weight := func(i int32) int64 { return bursts[i].length() + 1 } // The weights never add up to 0.
	for nested := range runs(a.shared, func(c sharedCharge) int32 { return c.first }) {
		var total int64
		for i := nested[0].first; i < nested[0].end; i++ {
			total += weight(i)
		}
		rate := 0.0
		for first, i := nested[0].first, nested[0].end-1; i >= first; i-- {
			for len(nested) > 0 && nested[0].end == i+1 {
				rate, nested = rate+nested[0].amount/float64(total), nested[1:]
			}
			a.charges[i] += rate * float64(weight(i))
			total -= weight(i)
		}
	}
	a.shared = nil
}
