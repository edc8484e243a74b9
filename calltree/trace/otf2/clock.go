package otf2

import (
	"math"
	"slices"
	"time"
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

// A meeting is one location's part in a collective operation.
type meeting struct {
	communicator int32
	waitsForAll  bool // No member leaves it before the last has entered.
	begin, end   uint64
}

func waitsForAll(r *record) bool {
	const barrier, allGather, allToAll, allReduce = 0, 6, 8, 11
	return r.tag == barrier || r.value > 0 && (r.tag == allGather || r.tag == allToAll || r.tag == allReduce)
}

// align returns by how many ticks each rank's clock is ahead of the first rank's. EZTrace starts a clock
// in each process and records no offsets, so that a rank may seem to leave a barrier before another has
// entered it. A clock that shows this is moved to the middle of what all such meetings allow.
func (a *archive) align() []int64 {
	ahead := make([]int64, a.ranks)
	reference := byCommunicator(a.byThread[0].meetings)
	var most int64
	for _, l := range a.byThread {
		least, greatest := int64(math.MinInt64), int64(math.MaxInt64)
		for comm, own := range byCommunicator(l.meetings) {
			c := a.communicators.list[comm]
			if c.second != undefined || a.groups[c.group].kind == selfGroup {
				continue
			}
			for i, theirs := range reference[comm][:min(len(own), len(reference[comm]))] {
				if theirs.waitsForAll && own[i].waitsForAll {
					least, greatest = max(least, int64(own[i].begin-theirs.end)), min(greatest, int64(own[i].end-theirs.begin))
				}
			}
		}
		if least > 0 || greatest < 0 {
			ahead[l.rank] = least/2 + greatest/2
			most = max(most, ahead[l.rank], -ahead[l.rank])
		}
	}
	if slices.ContainsFunc(ahead, func(ticks int64) bool { return ticks != 0 }) {
		a.warnf(a.path, "the clocks of the ranks disagree by up to %v and the archive has no offsets, so they were aligned at its collective calls",
			time.Duration(float64(most)*a.tickLength).Round(time.Microsecond))
	}
	return ahead
}

func byCommunicator(meetings []meeting) map[int32][]meeting {
	all := make(map[int32][]meeting)
	for _, m := range meetings {
		all[m.communicator] = append(all[m.communicator], m)
	}
	return all
}
