package paraver

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/diag"
)

const (
	// notEnded is the end of a burst that waits for its closing event.
	notEnded = math.MaxInt64
	// maxOpen bounds the work for one event. Real threads have two open bursts at most.
	maxOpen = 1024
	// cachedThreads is how many threads' bursts stay in a core's cache.
	cachedThreads = 2048
	// sweepBytes is the amount of text between two sweeps. A tracker that sweeps allows records to
	// be this far out of time order.
	sweepBytes = 4 << 20
)

// A burst is one stretch of computation. It is open from its first line until no more events can
// belong to it.
type burst struct {
	thread, cpu int32
	begin, end  int64
	offset      int64 // of its line
	serial      int64 // in order of opening
	readings    []reading
	lastEvent   int64  // the time of the last event that belongs to it, or 0
	setChange   int64  // the time of the last change of counter set, or 0
	setBegin    int64  // the same wherever it lies on its line, or else the beginning
	opener      uint32 // the type of the event that opened it
	trace.Locator
	caller  caller
	partial bool // some counter was not in a set that it had
	passed  bool // the trace's time was beyond its end at the last sweep

	anchor    int64 // the offset of the line before which its id goes
	endMarked bool
}

type threadState struct {
	open   []*burst
	latest int64 // of its events and Running states
	position

	instant int64 // This is the time of its last record, or -1 if no more ids can go there.
	anchor  int64 // This is the offset of its first record at that instant.
}

// A tracker finds the bursts in the lines of a source.
type tracker struct {
	source     *source
	window     window
	delimiters []uint32 // sorted; none to go by Running states
	counters   *counters
	words      *vocabulary
	events     *translator  // nil unless events are wanted
	marks      *marks       // nil unless ids may be written back
	emit       func(*burst) // borrows each finished burst
	drop       func(*burst) // if not nil, is told of a stretch that turns out to be no burst
	// sweeps is set to close a burst soon after its end even if its thread falls
	// silent, at the price of ClusteringSuite's numbering.
	sweeps bool
	// ignoresBursts is set if only other events are wanted.
	ignoresBursts bool
	survey        *survey // It is nil unless the legs of a range are wanted.
	stops         []stop  // They are in the order of their offsets.

	threads              []threadState
	spare                []*burst
	opened               int64
	open                 int
	clock                int64 // the time of the last state or event
	nextSweep, nextPause int64 // These are offsets.
	sweptClock           int64 // This was the clock at the last sweep.
	standstill           int   // This counts the sweeps since the clock last moved.
	rangeStart, rangeEnd int64
	start                int32 // of the current line in its block
	offset               int64 // of the current line
	done                 bool

	fetched    []*burst
	fetchedSum int64 // keeps the compiler from dropping the loads
}

// A stop is something that a tracker does before the first line at or after an offset.
type stop struct {
	at int64
	do func()
}

func newTracker(s *source, opts BurstOptions, c *counters) *tracker {
	t := &tracker{
		source: s, window: newWindow(s.header, s.opts), delimiters: slices.Sorted(slices.Values(opts.Events)), counters: c,
		threads: make([]threadState, len(s.header.Threads)), sweeps: s.opts.Bytes.To != 0,
		words:      newVocabulary(s.pcf),
		rangeStart: opts.Bytes.From, rangeEnd: s.opts.Bytes.end(),
	}
	for i := range t.threads {
		t.threads[i].instant = -1
	}
	return t
}

// run takes in all that is left of the trace.
func (t *tracker) run() {
	for more := true; more; {
		more = t.next()
	}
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
		f := b.numbers[l.first:l.end]
		thread, time := &t.threads[l.thread], int64(f[atTime])
		if l.ids != 0 && t.marks != nil {
			t.marks.oldIDs = true
		}
		if l.ids == onlyIDs && !keepIDs {
			if t.events != nil {
				t.locate(l.thread, time, f[atRest:])
			}
			continue
		}
		t.start, t.offset = l.start, b.offset+int64(l.start)
		if t.offset >= t.nextPause {
			t.pause()
		}
		if l.kind != Message { // A message lies at its physical send.
			t.clock = time
		}
		if t.marks != nil {
			t.marks.see(thread, l.kind, time, t.offset)
		}
		switch {
		case l.kind == Events && byEvents:
			t.advance(thread, time)
			t.delimit(l.thread, time, f)
			t.locate(l.thread, time, f[atRest:])
		case l.kind == Events:
			if time < thread.latest && holdsSums(f[atRest:]) { // Extrae writes the last ones again as burst mode ends.
				thread.latest = time
			}
			t.advance(thread, time)
			t.locate(l.thread, time, f[atRest:])
			t.count(thread, time, f[atRest:])
		case l.kind == State && f[atRest+1] == Running && !byEvents && !t.ignoresBursts:
			t.advance(thread, time)
			t.running(l.thread, time, f)
		}
		if t.events != nil {
			t.events.line(l, f)
		}
	}
}

// advance closes a thread's bursts that ended before the given time.
func (t *tracker) advance(thread *threadState, time int64) {
	if time < thread.latest && !t.ignoresBursts {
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
		t.refuse(maxOpen, "Running states of one thread overlap")
		return
	} else if n > 0 && thread.open[n-1].end > begin {
		t.warnf("Running states of one thread overlap, so their bursts share counter readings")
	}
	t.begin(index, begin, end, f)
}

// begin opens a burst at the current line, unless that is another range's.
func (t *tracker) begin(index int32, begin, end int64, f []uint64) *burst {
	if !t.inRange() {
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
	b.Locator, b.caller, b.partial, b.setBegin = trace.Locate(begin, thread.call), caller{}, false, begin
	if t.offset-thread.callOffset >= horizon {
		b.Before = nil
	}
	thread.open = append(thread.open, b)
	t.opened++
	t.open++
	if t.marks != nil {
		t.marks.begin(thread, b)
	}
	return b
}

// close ends the i-th open burst of a thread.
func (t *tracker) close(thread *threadState, i int) {
	b := thread.open[i]
	thread.open = append(thread.open[:i], thread.open[i+1:]...)
	if t.survey != nil {
		t.survey.closed(b, t.offset)
	}
	if b.end != notEnded {
		b.Dwell(thread.code(), b.end)
		b.Caller = t.words.caller(b.caller)
		t.emit(b)
	} else if t.drop != nil {
		t.drop(b)
	}
	t.spare = append(t.spare, b)
	t.open--
}

// pause does what is due before the current line. Sweeps come at fixed offsets, so
// that they are the same wherever a reader has started.
func (t *tracker) pause() {
	if t.offset >= t.nextSweep {
		t.nextSweep = (t.offset/sweepBytes + 1) * sweepBytes
		if t.sweeps {
			t.sweep()
		}
	}
	t.runStops()
	t.nextPause = t.nextSweep
	if len(t.stops) > 0 {
		t.nextPause = min(t.nextSweep, t.stops[0].at)
	}
}

func (t *tracker) runStops() {
	for ; len(t.stops) > 0 && t.stops[0].at <= t.offset; t.stops = t.stops[1:] {
		t.stops[0].do()
	}
}

// instantSweeps returns for how many sweeps, besides one, the records of one instant may
// go on and still share the line before which their ids go. That allows 1 kB a thread.
func instantSweeps(h *Header) int { return len(h.Threads) / (sweepBytes >> 10) }

// sweep closes the bursts whose end the trace had passed at the last sweep. It also
// ends the instants that are over, so that the text before them can be written.
func (t *tracker) sweep() {
	if t.standstill++; t.clock != t.sweptClock {
		t.standstill, t.sweptClock = 0, t.clock
	}
	patient := t.standstill <= instantSweeps(t.source.header)
	for i := range t.threads {
		thread := &t.threads[i]
		present := thread.instant == t.clock && patient
		ahead := thread.instant > t.clock && thread.anchor >= t.offset-sweepBytes
		if !present && !ahead {
			thread.instant = -1
		}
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
	if t.source.opts.ranks != nil { // The lines that were skipped may have moved the clock on.
		t.clock = int64(t.source.extent.clock)
	}
	t.offset = notEnded
	t.runStops()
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

// refuse stops reading with an error at the current line, which exceeds a fixed bound.
func (t *tracker) refuse(bound int, what string) {
	t.stop(fmt.Errorf("%w: more than %d %s", ErrLimit, bound, what))
}

func (t *tracker) stop(cause error) {
	if s := t.source; s.err == nil {
		s.ended, s.err = true, diag.At(s.place(t.start), cause)
	}
}

// inRange reports whether the current line belongs to the range that is read.
func (t *tracker) inRange() bool { return t.rangeStart <= t.offset && t.offset < t.rangeEnd }

func (t *tracker) warnf(format string, args ...any) {
	if t.inRange() {
		t.source.warnf(t.start, format, args...)
	}
}
