package insight

import (
	"cmp"
	"slices"
)

// A Blame is the waiting of all threads that one thread caused at one site,
// whether they waited for it or for another that it had held up.
type Blame struct {
	Thread
	Cluster int  `json:"cluster,omitempty"` // of the bursts
	Site    Site `json:"site"`
	// Stalled tells that the thread lost the time while it neither computed nor
	// waited: in Site.Call, or if that is "", in a state such as I/O or Not created.
	Stalled bool    `json:"stalled,omitempty"`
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
				b := Blame{Thread: lane.Thread, Cluster: k.cluster, Stalled: k.site < 0}
				if b.Stalled {
					b.Site.Call = a.names.values[-k.site-1]
				} else {
					b.Site = a.sites.values[k.site]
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
				if nanos := a.blamed(b); nanos > 0 {
					add(key{a.cluster(b), a.bursts[b].site}, nanos, i, a.bursts[b].begin)
				}
			}
			if a.inCalls[i] > 0 {
				add(key{site: -c.name - 1}, a.inCalls[i], i, c.begin)
			}
			if a.outside[i] > 0 {
				add(key{site: -unnamed - 1}, a.outside[i], i, c.begin)
			}
		}
	}
	slices.SortStableFunc(list, func(x, y Blame) int { return cmp.Compare(y.Seconds, x.Seconds) })
	return list
}
