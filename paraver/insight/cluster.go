package insight

import (
	"cmp"
	"image/color"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/paraver"
)

// A Cluster sums up the bursts that have one label. Times are in seconds, and a
// mean is over all threads that compute.
type Cluster struct {
	Number  int        `json:"cluster"` // the label + 1, as in the name that Paraver shows
	Color   color.RGBA `json:"-"`       // in which Paraver shows it
	Bursts  int        `json:"bursts"`
	Seconds float64    `json:"seconds"` // of all threads
	Share   Ratio      `json:"share"`   // of the useful time

	Slowest     Thread `json:"slowest"`      // the thread with the most time in it
	LoadBalance Ratio  `json:"load_balance"` // the mean time in it / the slowest's
	// Saving is the slowest's time less the mean: what an even share for each
	// thread saves at most. StepSaving is the sum of the same over the logical
	// steps, so it also counts an imbalance that moves from thread to thread.
	Saving     float64 `json:"saving_seconds"`
	StepSaving float64 `json:"step_saving_seconds"`
	// SPMD is the mean share of the threads that run the cluster, over the places
	// where any does. Threads are aligned by logical step, and within a step by
	// the count of the cluster's bursts.
	SPMD Ratio `json:"spmd_score"`

	Blamed   float64    `json:"blamed_seconds"`   // of waiting
	Critical float64    `json:"critical_seconds"` // on the critical path
	Sites    []SiteTime `json:"sites"`            // the heaviest first
}

// A SiteTime is the part of a cluster that lies at one site.
type SiteTime struct {
	Site
	Bursts  int     `json:"bursts"`
	Seconds float64 `json:"seconds"`
}

// A tally finds the greatest sum of any one thread, for each cluster.
type tally struct {
	current, most []load
	touched, seen []int32 // by this thread; by any
}

type load struct {
	time   int64
	bursts int
	lane   int // with the most time
}

func newTally(clusters int) *tally {
	return &tally{current: make([]load, clusters), most: make([]load, clusters)}
}

func (t *tally) addThread(lane int, bursts []burst, groups []int32) {
	for i, g := range groups {
		if t.current[g].bursts == 0 {
			t.touched = append(t.touched, g)
		}
		t.current[g].time += bursts[i].length()
		t.current[g].bursts++
	}
	for _, g := range t.touched {
		own, most := t.current[g], &t.most[g]
		if most.bursts == 0 {
			t.seen = append(t.seen, g)
		}
		if most.bursts == 0 || own.time > most.time {
			most.time, most.lane = own.time, lane
		}
		most.bursts, t.current[g] = max(most.bursts, own.bursts), load{}
	}
	t.touched = t.touched[:0]
}

// drain yields the greatest loads, and starts over.
func (t *tally) drain(yield func(group int32, most load) bool) {
	for _, g := range t.seen {
		yield(g, t.most[g])
		t.most[g] = load{}
	}
	t.seen = t.seen[:0]
}

// groups numbers the labels densely, with 0 for the bursts in no cluster.
func (a *analysis) groups() (groups []int32, clusters []Cluster) {
	groups, clusters = make([]int32, len(a.bursts)), []Cluster{{}}
	index := map[int]int32{0: 0}
	for i := range groups {
		id := a.cluster(int32(i))
		g, ok := index[id]
		if !ok {
			g, index[id], clusters = int32(len(clusters)), int32(len(clusters)), append(clusters, Cluster{Number: id, Color: a.table.PCF.Color(paraver.IDOf(int32(id - 1)))})
		}
		groups[i] = g
	}
	return groups, clusters
}

// clusters returns the clusters by weight, and the SPMD score of all bursts.
func (a *analysis) clusters(steps [][]int32, lastCalls []int32, onPath []int64) ([]Cluster, Ratio) {
	groups, clusters := a.groups()
	a.sumClusters(groups, clusters, onPath)
	t, threads := newTally(len(clusters)), 0.0
	for i, l := range a.lanes {
		if l.useful > 0 {
			t.addThread(i, a.bursts[l.bursts.first:l.bursts.end], groups[l.bursts.first:l.bursts.end])
			threads++
		}
	}
	if threads == 0 {
		return nil, unknown
	}
	for g, most := range t.drain {
		c := &clusters[g]
		c.Slowest, c.LoadBalance = a.lanes[most.lane].Thread, ratio(c.Seconds/threads, seconds(most.time))
		c.Saving = max(0, seconds(most.time)-c.Seconds/threads)
	}
	columns := make([]int, len(clusters))
	for _, step := range steps {
		for _, cell := range step {
			last := &a.calls[lastCalls[cell]]
			first := a.after(&a.lanes[last.lane], a.peaks[lastCalls[cell]].first-1).burst
			end := last.burst
			if last.role == exit {
				end = a.lanes[last.lane].bursts.end
			}
			t.addThread(0, a.bursts[first:end], groups[first:end])
		}
		for g, most := range t.drain {
			clusters[g].StepSaving += seconds(most.time)
			columns[g] += most.bursts
		}
	}
	var score float64
	for g := range clusters {
		if c := &clusters[g]; c.Bursts > 0 {
			c.StepSaving = min(max(c.Saving, c.StepSaving-c.Seconds/threads), a.efficiency.Runtime)
			c.Share, c.SPMD = ratio(c.Seconds, a.efficiency.Useful), min(1, ratio(float64(c.Bursts), threads*float64(columns[g])))
			score += c.Seconds * float64(c.SPMD)
		}
	}
	clusters = clusters[1:]
	slices.SortFunc(clusters, func(x, y Cluster) int {
		return cmp.Or(cmp.Compare(y.Seconds, x.Seconds), cmp.Compare(x.Number, y.Number))
	})
	return clusters, ratio(score, a.efficiency.Useful)
}

func (a *analysis) sumClusters(groups []int32, clusters []Cluster, onPath []int64) {
	sites := make([]map[int32]*SiteTime, len(clusters))
	for i, g := range groups {
		b, c := &a.bursts[i], &clusters[g]
		c.Bursts, c.Seconds = c.Bursts+1, c.Seconds+seconds(b.length())
		c.Blamed += seconds(a.blamed(int32(i)))
		if onPath != nil {
			c.Critical += seconds(onPath[i])
		}
		if sites[g] == nil {
			sites[g] = make(map[int32]*SiteTime)
		}
		s := sites[g][b.site]
		if s == nil {
			s = &SiteTime{Site: a.sites[b.site]}
			sites[g][b.site] = s
		}
		s.Bursts, s.Seconds = s.Bursts+1, s.Seconds+seconds(b.length())
	}
	for g := range clusters {
		c := &clusters[g]
		for _, site := range slices.Sorted(maps.Keys(sites[g])) {
			c.Sites = append(c.Sites, *sites[g][site])
		}
		slices.SortStableFunc(c.Sites, func(x, y SiteTime) int { return cmp.Compare(y.Seconds, x.Seconds) })
	}
}
