package insight

import "github.com/perfwarp/perfwarp/paraver"

// A seen is a set of things that a thread recorded at one instant.
type seen uint8

const (
	seenEvent seen = 1 << iota // of any type
	seenInstructions
	seenCycles
)

// burstAt returns the burst with begin < time <= end, or nil.
func (l *log) burstAt(time int64) *burst {
	i := len(l.bursts) - 1
	for tries := 4; i >= 0 && tries > 0 && l.bursts[i].begin >= time; tries-- {
		i--
	}
	if i < 0 || l.bursts[i].begin >= time || l.bursts[i].end < time {
		return nil
	}
	return &l.bursts[i]
}

// addReading adds a counter to its burst, if there is one.
func (r *recorder) addReading(l *log, time int64, e paraver.Event) {
	b := l.burstAt(time)
	if b == nil || l.sealed == time || int64(e.Value) < 0 {
		return
	}
	count, total, counter := &b.instructions, &r.instructions, seenInstructions
	if e.Type == cyclesEvent {
		count, total, counter = &b.cycles, &r.cycles, seenCycles
		// A reading reaches back to the one before it, or to when its set began to count.
		r.counted += float64(max(time-max(b.begin, l.cyclesRead, l.sealed), 0))
		l.cyclesRead = max(l.cyclesRead, time)
	}
	*count = max(*count, 0) + int64(e.Value)
	*total += float64(e.Value)
	if time == b.end {
		b.atEnd |= counter
	}
}

// whole returns the sum of a counter, or -1 if the burst ends with events that lack
// it: the sum is then of a part only, as when sets rotate. [paraver.Bursts] has the same rule.
func (b *burst) whole(sum int64, counter seen) int64 {
	if b.atEnd&(seenEvent|counter) == seenEvent {
		return -1
	}
	return sum
}
