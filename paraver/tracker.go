package paraver

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/internal/diag"
)

const (
	// notEnded is the end of a burst that waits for its closing event.
	notEnded = math.MaxInt64
	// maxOpen bounds the work for one event. Real threads have two open bursts at most.
	maxOpen = 1024
	// cachedThreads is how many threads' bursts stay in a core's cache.
	cachedThreads = 2048
	// sweepBytes is how far out of time order a trace may be for a tracker that sweeps.
	sweepBytes = 4 << 20
)

// A burst is open from its line until no more events can belong to it.
type burst struct {
	thread, cpu int32
	begin, end  int64
	offset      int64 // of its line
	serial      int64 // in order of opening
	readings    []reading
	lastEvent   int64  // the time of the last event that belongs to it, or 0
	setChange   int64  // the time of the last change of counter set, or 0
	opener      uint32 // the type of the event that opened it
	passed      bool   // the trace's time was beyond its end at the last sweep

	anchor    int64 // the offset of the line before which its id goes
	endMarked bool
}

// A reading is the sum of one counter over a burst.
type reading struct {
	sum  int64 // negative for good once a value or the sum was out of range
	last int64 // the time of its last term, or 0, which no term can have
}

// value returns the counter in a slot, or -1 if the burst has no whole sum of it.
func (b *burst) value(slot int) int64 {
	if slot >= len(b.readings) {
		return -1
	}
	r := b.readings[slot]
	if r.last == 0 || r.sum < 0 || b.lastEvent == b.end && r.last != b.end {
		return -1
	}
	return r.sum
}

type threadState struct {
	open   []*burst
	latest int64 // of its events and Running states

	instant int64 // of its last record
	anchor  int64 // the offset of its first record at that instant
}

// A tracker finds the bursts in the lines of a source.
type tracker struct {
	source     *source
	window     window
	delimiters []uint32 // sorted; none to go by Running states
	counters   *counters
	marks      *marks       // nil unless ids may be written back
	emit       func(*burst) // borrows each finished burst
	drop       func(*burst) // if not nil, is told of a stretch that turns out to be no burst
	// sweeps is set to close a burst soon after its end even if its thread falls
	// silent, at the price of ClusteringSuite's numbering.
	sweeps bool

	threads   []threadState
	spare     []*burst
	opened    int64
	open      int
	clock     int64 // the time of the last state or event
	lastSweep int64
	rangeEnd  int64
	start     int32 // of the current line in its block
	offset    int64 // of the current line
	done      bool

	fetched    []*burst
	fetchedSum int64 // keeps the compiler from dropping the loads
}

func newTracker(s *source, opts BurstOptions, c *counters) *tracker {
	t := &tracker{
		source: s, window: newWindow(s.header, s.opts), delimiters: slices.Sorted(slices.Values(opts.Events)), counters: c,
		threads: make([]threadState, len(s.header.Threads)), rangeEnd: s.opts.Bytes.end(), sweeps: s.opts.Bytes.To != 0,
	}
	for i := range t.threads {
		t.threads[i].instant = -1
	}
	return t
}

// next takes in the next block, and reports whether more may follow.
func (t *tracker) next() bool {
	s := t.source
	if b := s.block; b != nil && t.open == 0 && b.offset+int64(max(b.bad, 0)) >= t.rangeEnd {
		s.ended = true
	}
	if !s.next() {
		if !t.done && s.err == nil {
			t.finish()
		}
		t.done = true
		return false
	}
	if len(t.threads) > cachedThreads {
		t.prefetch(s.block)
	}
	t.take(s.block)
	if c := t.counters; c.err != nil {
		s.ended, s.err = true, diag.At(s.place(0), c.err)
	} else if c.leftOut != 0 {
		s.warnf(0, "counter %d has no column, as neither the .pcf nor the first batch has it", c.leftOut)
		c.leftOut = 0
	}
	if t.sweeps && t.offset-t.lastSweep >= sweepBytes {
		t.sweep()
	}
	return true
}

// prefetch loads what the lines of a block will touch. These short loops let the
// processor wait for many cache misses at once, where take would meet them singly.
func (t *tracker) prefetch(b *block) {
	var sum int64
	open := t.fetched[:0]
	for i := range b.lines {
		sum += t.threads[b.lines[i].thread].anchor
	}
	for i := range b.lines {
		if bursts := t.threads[b.lines[i].thread].open; len(bursts) > 0 {
			open = append(open, bursts[0])
		}
	}
	for _, b := range open {
		sum += b.begin + b.anchor
	}
	for _, b := range open {
		if n := len(b.readings); n > 0 {
			sum += b.readings[0].sum + b.readings[n-1].sum
		}
	}
	t.fetched, t.fetchedSum = open, sum
}

func (t *tracker) take(b *block) {
	byEvents := len(t.delimiters) > 0
	keepIDs := slices.Contains(t.delimiters, ClusterEvent)
	for i := range b.lines {
		l := &b.lines[i]
		if l.ids != 0 {
			if t.marks != nil {
				t.marks.oldIDs = true
			}
			if l.ids == onlyIDs && !keepIDs {
				continue
			}
		}
		f := b.numbers[l.first:l.end]
		thread, time := &t.threads[l.thread], int64(f[atTime])
		t.start, t.offset = l.start, b.offset+int64(l.start)
		if l.kind != Message { // which lies at its physical send
			t.clock = time
		}
		if t.marks != nil {
			t.marks.see(thread, l.kind, time, t.offset)
		}
		switch {
		case l.kind == Events && byEvents:
			t.advance(thread, time)
			t.delimit(l.thread, time, f)
		case l.kind == Events:
			t.advance(thread, time)
			t.count(thread, time, f[atRest:])
		case l.kind == State && f[atRest+1] == Running && !byEvents:
			t.advance(thread, time)
			t.running(l.thread, time, f)
		}
	}
}

// advance closes a thread's bursts that ended before the given time.
func (t *tracker) advance(thread *threadState, time int64) {
	if time < thread.latest {
		t.warnf("a thread's records are out of time order, so its bursts may miss counter readings")
	}
	thread.latest = time
	for i := 0; i < len(thread.open); i++ {
		if thread.open[i].end < time {
			t.close(thread, i)
			i--
		}
	}
}

func (t *tracker) running(index int32, begin int64, f []uint64) {
	thread, end := &t.threads[index], int64(f[atRest])
	if end < begin || !t.window.holds(index, begin, end) {
		return
	}
	if n := len(thread.open); n >= maxOpen {
		if s := t.source; s.err == nil {
			s.ended, s.err = true, diag.At(s.place(t.start), fmt.Errorf("%w: more than %d Running states of one thread overlap", ErrLimit, maxOpen))
		}
		return
	} else if n > 0 && thread.open[n-1].end > begin {
		t.warnf("Running states of one thread overlap, so their bursts share counter readings")
	}
	t.begin(index, begin, end, f)
}

// begin opens a burst at the current line, unless that is another range's.
func (t *tracker) begin(index int32, begin, end int64, f []uint64) *burst {
	if t.offset >= t.rangeEnd {
		return nil
	}
	var b *burst
	if n := len(t.spare); n > 0 {
		b, t.spare = t.spare[n-1], t.spare[:n-1]
	} else {
		b = new(burst)
	}
	b.thread, b.cpu, b.begin, b.end, b.offset, b.serial = index, int32(f[atCPU]), begin, end, t.offset, t.opened
	b.lastEvent, b.setChange, b.passed, b.endMarked = 0, 0, false, false
	clear(b.readings)
	thread := &t.threads[index]
	thread.open = append(thread.open, b)
	t.opened++
	t.open++
	if t.marks != nil {
		t.marks.begin(thread, b, t.offset)
	}
	return b
}

// count adds the counters among the pairs to the bursts that they belong to.
func (t *tracker) count(thread *threadState, time int64, pairs []uint64) {
	for i := 0; i < len(thread.open); i++ {
		b := thread.open[i]
		if b.begin < time && t.add(b, time, pairs) && time == b.end {
			t.close(thread, i)
			i--
		}
	}
}

// add adds counters to b, and reports whether they changed set. At the burst's
// end, what follows the change belongs to the next.
func (t *tracker) add(b *burst, time int64, pairs []uint64) (changed bool) {
	b.lastEvent = time
	for c := t.counters; len(pairs) >= 2; pairs = pairs[2:] {
		slot := c.slot(uint32(pairs[0]))
		if slot < 0 {
			if slot == newSet {
				if changed = true; time == b.end || len(t.delimiters) > 0 {
					break
				}
			}
			continue
		}
		if int(slot) >= len(b.readings) {
			b.readings = append(b.readings, make([]reading, len(c.slots)-len(b.readings))...)
		}
		r, value := &b.readings[slot], int64(pairs[1])
		sum := r.sum + value
		if sum|value|r.sum < 0 {
			sum = -1
			t.warnf("a counter is negative or sums to 2^63 or more, so it is null for that burst")
		}
		r.sum, r.last = sum, time
	}
	return changed
}

// close ends the i-th open burst of a thread.
func (t *tracker) close(thread *threadState, i int) {
	b := thread.open[i]
	thread.open = append(thread.open[:i], thread.open[i+1:]...)
	if b.end != notEnded {
		t.emit(b)
	} else if t.drop != nil {
		t.drop(b)
	}
	t.spare = append(t.spare, b)
	t.open--
}

// sweep closes the bursts whose end the trace had passed at the last sweep.
func (t *tracker) sweep() {
	t.lastSweep = t.offset
	for i := range t.threads {
		thread := &t.threads[i]
		for j := 0; j < len(thread.open); j++ {
			b := thread.open[j]
			if passed := b.end < t.clock; passed && b.passed {
				t.close(thread, j)
				j--
			} else {
				b.passed = passed
			}
		}
	}
}

// finish closes what is open at the end of the trace, in the order of threads.
func (t *tracker) finish() {
	if t.marks != nil {
		t.marks.endBefore(notEnded, t.source.whole)
	}
	for i := range t.threads {
		thread := &t.threads[i]
		for len(thread.open) > 0 {
			if b := thread.open[0]; t.source.cut && b.end >= t.clock {
				clear(b.readings) // the rest of them is lost
			}
			t.close(thread, 0)
		}
	}
}

func (t *tracker) warnf(format string, args ...any) {
	if t.offset < t.rangeEnd {
		t.source.warnf(t.start, format, args...)
	}
}

// run takes in all that is left of the trace.
func (t *tracker) run() {
	for more := true; more; {
		more = t.next()
	}
}
