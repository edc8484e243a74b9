package otf2

import (
	"math"
)

// setClock chooses the beginning of the run on each location's clock.
func (a *archive) setClock() {
	a.tickLength = 1
	if a.ticksPerSecond == 0 {
		a.warnf(a.path, "the archive does not say how long a tick of its clock is, so times count ticks: 1 ns stands for one")
	} else {
		a.tickLength = 1e9 / float64(a.ticksPerSecond)
	}
	ahead := a.align()
	first := int64(math.MaxInt64) // It counts from the clock's offset.
	for _, l := range a.byThread {
		if l.begun {
			first = min(first, int64(l.first-a.offset)-ahead[l.rank])
		}
	}
	// Some writers leave the offset at 0, or put it after events.
	a.origin = a.offset
	if first < 0 || uint64(first) > a.length/2 && first != math.MaxInt64 {
		a.origin += uint64(first)
	}
	for _, l := range a.locations {
		l.zero = a.origin
		if l.rank >= 0 {
			l.zero += uint64(ahead[l.rank])
		}
	}
}

// latest is the upper bound of times. It is about 36 years, so that sums of a few fit an int64.
const latest = 1 << 60

// time returns the nanoseconds from the beginning of the run to a tick of a location.
func (a *archive) time(l *location, tick uint64) int64 {
	return nanoseconds(int64(tick-l.zero), a.tickLength)
}

func nanoseconds(ticks int64, tickLength float64) int64 {
	if t := float64(float64(ticks)*tickLength) + 0.5; -latest < t && t < latest {
		return int64(t)
	}
	return latest
}
