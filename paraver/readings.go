package paraver

import "slices"

// A reading is the sum of one counter over a burst.
type reading struct {
	sum  int64 // It stays negative once a value or the sum is out of range.
	last int64 // This is the time of the last value added, or 0 if there is none.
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

// count adds the counters in an event line, given as pairs of type and value, to the thread's open
// bursts.
func (t *tracker) count(thread *threadState, time int64, pairs []uint64) {
	for i := 0; i < len(thread.open); i++ {
		b := thread.open[i]
		if b.begin < time && t.add(b, time, pairs) && time == b.end {
			t.close(thread, i)
			i--
		}
	}
}

// add adds the counters of an event line to b, and reports whether the line switches to another
// set of counters. At the burst's end, the values after such a switch belong to the next burst.
func (t *tracker) add(b *burst, time int64, pairs []uint64) (changed bool) {
	b.lastEvent = time
	for c := t.counters; len(pairs) >= 2; pairs = pairs[2:] {
		slot := c.slot(uint32(pairs[0]))
		if slot < 0 {
			if slot == newSet {
				b.endSet(time)
				changed = true
				if time == b.end || len(t.delimiters) > 0 {
					break
				}
			} else if slot != notCounted {
				t.leaveOut(uint32(pairs[0]), slot)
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

func (t *tracker) leaveOut(counter uint32, why int32) {
	if why == tooMany {
		t.refuse(maxCounters, "counters are read; choose some in BurstOptions.Counters")
	} else {
		t.warnf("counter %d has no column, as neither the .pcf nor the first batch has it", counter)
	}
}

// endSet handles the end of a set of counters. It marks the burst as partial if that set lacked
// any of the burst's counters.
func (b *burst) endSet(time int64) {
	missed := func(r reading) bool { return r.last <= b.setBegin }
	if time > b.setBegin {
		b.partial = b.partial || len(b.readings) == 0 || slices.ContainsFunc(b.readings, missed)
		b.setBegin = time
	}
}
