package otf2

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// This file aligns the clocks of ranks. EZTrace starts a clock in each process and records no offsets, so
// a rank may seem to leave a barrier before another has entered it, or to receive what is not yet sent.

// A diary has the first calls by which a rank's main thread depends on other ranks, with the ticks of its own clock.
type diary struct {
	meetings              map[int32][]meeting  // These are by communicator.
	sends                 map[channel][]uint64 // At these ticks it enters the calls that send.
	receives              map[channel][]uint64 // At these ticks it leaves the calls that receive.
	numSends, numReceives int
	moreSends             bool // It sends, or may send, more than is noted.

	entered uint64
	arrived []channel // The open call has received on these.
	remote  map[int32]uint32
}

// A meeting is one location's part in a collective operation.
type meeting struct {
	partner         int32 // This is the rank of the root, or else of the communicator's first member.
	awaits, awaited bool  // It cannot leave before its partner has entered; the partner cannot leave before it has.
	begin, end      uint64
}

func newDiary() *diary {
	return &diary{meetings: map[int32][]meeting{}, sends: map[channel][]uint64{}, receives: map[channel][]uint64{}, remote: map[int32]uint32{}}
}

// note adds a record to a location's diary.
func (a *archive) note(l *location, r *record) {
	const mostMessages = 1 << 10 // This many of each direction are noted.
	d := l.diary
	peer := func(rank uint32) int32 { return int32(a.peer(l, r.index, rank, d.remote)) }
	switch r.kind {
	case enter, contextEnter:
		d.entered = r.tick
	case leave, contextLeave:
		for _, c := range d.arrived {
			d.receives[c] = append(d.receives[c], r.tick)
		}
		d.arrived = d.arrived[:0]
	case send, sendStart:
		if d.numSends++; d.numSends > mostMessages {
			d.moreSends = true
			return
		}
		c := channel{r.index, int32(l.rank), peer(r.rank), r.tag}
		d.sends[c] = append(d.sends[c], d.entered)
	case receive, receiveComplete:
		if d.numReceives++; d.numReceives <= mostMessages {
			d.arrived = append(d.arrived, channel{r.index, peer(r.rank), int32(l.rank), r.tag})
		}
	case collectiveEnd:
		if r.index >= 0 && a.communicators.list[r.index].second == undefined {
			partner, awaits, awaited := dependence(r)
			d.meetings[r.index] = append(d.meetings[r.index], meeting{peer(partner), awaits, awaited, d.entered, r.tick})
		}
	}
}

// dependence says how a member of a collective is tied to its partner, which it gives as a rank in the communicator.
func dependence(r *record) (partner uint32, awaits, awaited bool) {
	const barrier, broadcast, gather, scatter, allGather, allToAll, allReduce, reduce = 0, 1, 2, 4, 6, 8, 11, 12
	sends, receives := r.value > 0, r.second > 0
	switch r.tag {
	case barrier:
		return 0, true, true
	case allGather, allToAll, allReduce:
		return 0, sends, sends
	case broadcast, scatter:
		return r.rank, receives, false
	case gather, reduce:
		return r.rank, false, sends
	}
	return 0, false, false
}

// An order says that events of one rank precede events of another, which holds only if the second rank's
// clock is ahead of the first's by at most so many ticks.
type order struct {
	first, second int
	most          int64
}

// ordersOf returns the tightest order for each pair of ranks that has any.
func ordersOf(diaries map[int]*diary) []order {
	tightest := map[[2]int]int64{}
	precedes := func(first, second int, earlier, later uint64) {
		pair, gap := [2]int{first, second}, min(max(int64(later-earlier), -math.MaxInt64/2), math.MaxInt64/2)
		if most, known := tightest[pair]; first != second && (!known || gap < most) {
			tightest[pair] = gap
		}
	}
	for rank, d := range diaries {
		for comm, meetings := range d.meetings {
			for i, own := range meetings {
				partner := diaries[int(own.partner)]
				if partner == nil || i >= len(partner.meetings[comm]) || partner.meetings[comm][i].partner != own.partner {
					continue
				}
				if own.awaits {
					precedes(int(own.partner), rank, partner.meetings[comm][i].begin, own.end)
				}
				if own.awaited {
					precedes(rank, int(own.partner), own.begin, partner.meetings[comm][i].end)
				}
			}
		}
		// However a channel's messages are matched, n of them cannot be received before n are sent.
		for c, receives := range d.receives {
			sender := diaries[int(c.from)]
			if sender == nil || !sender.moreSends && len(sender.sends[c]) < len(receives) { // Some sends have no record here.
				continue
			}
			for i := range min(len(sender.sends[c]), len(receives)) {
				precedes(int(c.from), rank, sender.sends[c][i], receives[i])
			}
		}
	}
	var orders []order
	for pair, most := range tightest {
		orders = append(orders, order{pair[0], pair[1], most})
	}
	slices.SortFunc(orders, func(a, b order) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.second, b.second)) })
	return orders
}

// align returns by how many ticks each rank's clock is ahead of the first rank's. Clocks that keep all orders stay as they are.
func (a *archive) align() []int64 {
	diaries := map[int]*diary{}
	for _, l := range a.byThread {
		if l.diary != nil {
			diaries[l.rank], l.diary = l.diary, nil
		}
	}
	orders := ordersOf(diaries)
	if !slices.ContainsFunc(orders, func(o order) bool { return o.most < 0 }) {
		return make([]int64, a.ranks)
	}
	ahead := centered(orders, a.ranks)
	for rank, d := range diaries {
		if gaps := exitGaps(d, diaries[0]); len(gaps) > 0 {
			ahead[rank] = (gaps[len(gaps)/2] + gaps[(len(gaps)-1)/2]) / 2
		}
	}
	// Orders may also be kept by moving their second ranks, or their first. Halfway between those, they still are.
	low, kept := settled(orders, ahead, func(ahead []int64, o order, excess int64) { ahead[o.second] -= excess })
	if kept {
		high, _ := settled(orders, ahead, func(ahead []int64, o order, excess int64) { ahead[o.first] += excess })
		for rank := range ahead {
			ahead[rank] = (low[rank]+high[rank])>>1 - (low[0]+high[0])>>1
		}
	}
	if slices.ContainsFunc(ahead, func(ticks int64) bool { return ticks != 0 }) {
		a.warnf(a.path, "the clocks of the ranks disagree by up to %v and the archive has no offsets, so they were aligned at its collective calls and messages",
			time.Duration(float64(max(slices.Max(ahead), -slices.Min(ahead)))*a.tickLength).Round(time.Microsecond))
	}
	return ahead
}

// exitGaps returns, in ascending order, how much later than the first rank another leaves each meeting in which they wait for each other.
// Members mostly leave together, so the median tells their clocks apart even if one is often kept from running.
func exitGaps(own, first *diary) (gaps []int64) {
	if first == nil {
		return nil
	}
	for comm, meetings := range own.meetings {
		theirs := first.meetings[comm]
		for i, m := range meetings[:min(len(meetings), len(theirs))] {
			if m.awaits && m.awaited && m.partner == theirs[i].partner {
				gaps = append(gaps, int64(m.end-theirs[i].end))
			}
		}
	}
	slices.Sort(gaps)
	return gaps
}

// centered moves each clock that breaks an order with the first rank to the middle of what their orders in both directions allow.
func centered(orders []order, ranks int) []int64 {
	least := map[int]int64{}
	for _, o := range orders {
		if o.second == 0 {
			least[o.first] = -o.most
		}
	}
	ahead := make([]int64, ranks)
	for _, o := range orders {
		if least, bounded := least[o.second]; o.first == 0 && bounded && (least > 0 || o.most < 0) {
			ahead[o.second] = least/2 + o.most/2
		}
	}
	return ahead
}

// settled mends broken orders until none is left, as the method of Bellman and Ford does. It reports
// false if they contradict each other, as those of clocks that drift do.
func settled(orders []order, start []int64, mend func(ahead []int64, o order, excess int64)) ([]int64, bool) {
	const mostChecks = 1 << 28 // This bounds the time that a contradiction among many ranks takes.
	ahead, orders := slices.Clone(start), slices.Clone(orders)
	for range min(len(ahead)+1, mostChecks/(len(orders)+1)) {
		kept := true
		for _, o := range orders {
			if excess := ahead[o.second] - ahead[o.first] - o.most; excess > 0 {
				mend(ahead, o, excess)
				kept = false
			}
		}
		if kept {
			return ahead, true
		}
		slices.Reverse(orders) // A chain of ranks is then mended in one round, whichever way it runs.
	}
	return start, false
}
