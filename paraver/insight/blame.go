package insight

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A Blame is the waiting of all threads that one thread caused at one site,
// whether they waited for it or for another that it had held up.
type Blame struct {
	Thread
	Cluster int  `json:"cluster,omitempty"` // The bursts belong to it.
	Site    Site `json:"site"`
	// Stalled tells that the thread lost the time while it neither computed nor
	// waited: in Site.Call, or if that is "", in a state such as I/O or Not created.
	Stalled bool    `json:"stalled,omitempty"`
	Seconds float64 `json:"seconds"`
	// Step and Begin place the one burst or call that caused the most.
	Step  int     `json:"step"`
	Begin float64 `json:"begin_seconds"`
}

// A culpritKey tells the blames of one thread apart.
type culpritKey struct {
	cluster int32
	site    int32 // For a call, this is the index of its name, negated and less 1.
}

// A debt is a [Blame] while it is summed up. It is small and holds no text, since a run may have millions.
type debt struct {
	culpritKey
	lane, step     int32
	begin          int64
	seconds, worst float64
}

func (a *analysis) blame() []Blame {
	debts := a.debts()
	defer scratch.Free(a.space, debts)
	slices.SortStableFunc(debts, func(x, y debt) int { return cmp.Compare(y.seconds, x.seconds) })
	list := slices.Grow([]Blame(nil), len(debts))
	for _, d := range debts {
		b := Blame{Thread: a.lanes[d.lane].Thread, Cluster: int(d.cluster), Stalled: d.site < 0, Seconds: d.seconds, Step: int(d.step), Begin: seconds(d.begin)}
		if b.Stalled {
			b.Site.Call = a.names.values[-d.site-1]
		} else {
			b.Site = a.sites.values[d.site]
		}
		list = append(list, b)
	}
	return list
}

// debts sums the charges of each thread by their sites.
func (a *analysis) debts() (debts []debt) {
	index := make(map[culpritKey]int)
	add := func(key culpritKey, nanos float64, call int32, begin int64) {
		if nanos <= 0 {
			return
		}
		i, known := index[key]
		if !known {
			i = len(debts)
			index[key], debts = i, scratch.Push(a.space, debts, debt{culpritKey: key, lane: a.calls[call].lane})
		}
		d := &debts[i]
		d.seconds += seconds(nanos)
		if seconds(nanos) > d.worst {
			d.worst, d.step, d.begin = seconds(nanos), a.steps[call], begin
		}
	}
	for _, lane := range a.lanes {
		clear(index)
		b := lane.bursts.first
		for i := lane.calls.first; i < lane.calls.end; i++ {
			c := &a.calls[i]
			for ; b < c.burst; b++ {
				add(culpritKey{int32(a.cluster(b)), a.bursts[b].site}, a.blamed(b), i, a.bursts[b].begin)
			}
			add(culpritKey{site: -c.name - 1}, a.inCalls[i], i, c.begin)
			add(culpritKey{site: -unnamed - 1}, a.outside[i], i, c.begin)
		}
	}
	return debts
}
