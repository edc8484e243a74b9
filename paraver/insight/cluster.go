package insight

import (
	"cmp"
	"image/color"
	"iter"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Cluster sums up the bursts that have one label. Times are in seconds, and a
// mean is over all threads that compute, or for kernels over the devices, or over
// the streams that run them if those are more.
type Cluster struct {
	Number  int        `json:"cluster"` // This is the label + 1, as in the name that Paraver shows.
	Color   color.RGBA `json:"-"`       // Paraver shows it in this colour.
	Bursts  int        `json:"bursts"`
	Seconds float64    `json:"seconds"` // This is a sum over all threads.
	Share   Ratio      `json:"share"`   // This is its share of the useful time.

	Slowest     Thread `json:"slowest"`      // This thread has the most time in it.
	LoadBalance Ratio  `json:"load_balance"` // This is the mean time in it over the slowest thread's.
	// StepSaving is the most that sharing the cluster out anew in each logical step saves. It counts only what
	// shortens the step's busiest thread. It never exceeds what the run loses, nor the cluster's excess
	// on the critical path. Saving is the part of it that one fixed share for each thread saves, so it
	// leaves out an imbalance that moves from thread to thread.
	Saving     float64 `json:"saving_seconds"`
	StepSaving float64 `json:"step_saving_seconds"`
	// SPMD is the mean share of the threads that run the cluster, over the places
	// where any does. Threads are aligned by logical step, and within a step by
	// the count of the cluster's bursts.
	SPMD Ratio `json:"spmd_score"`

	Blamed   float64    `json:"blamed_seconds"`   // It causes this much waiting.
	Critical float64    `json:"critical_seconds"` // This much of it lies on the critical path.
	Sites    []SiteTime `json:"sites"`            // The one with most time comes first.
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
	touched, seen []int32 // These are the clusters of the present thread, and of any.
}

type load struct {
	time   int64
	bursts int
	lane   int // This lane has the most time.
}

func newTally(clusters int) *tally {
	return &tally{current: make([]load, clusters), most: make([]load, clusters)}
}

// addThread also gives each group of the thread, with its time, to a function that may be nil.
func (t *tally) addThread(lane int, bursts []burst, groups []int32, each func(group int32, time int64)) {
	for i, g := range groups {
		if t.current[g].bursts == 0 {
			t.touched = append(t.touched, g)
		}
		t.current[g].time += bursts[i].length()
		t.current[g].bursts++
	}
	for _, g := range t.touched {
		own, most := t.current[g], &t.most[g]
		if each != nil {
			each(g, own.time)
		}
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
	groups, clusters = scratch.Make[int32](a.space, len(a.bursts)), []Cluster{{}}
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
func (a *analysis) clusters(steps iter.Seq[[]int32], lastCalls []int32, onPath []int64) ([]Cluster, Ratio) {
	groups, clusters := a.groups()
	a.sumClusters(groups, clusters, onPath)
	t, useful := newTally(len(clusters)), 0.0
	var hosts float64
	runners := make([]float64, len(clusters)) // So many lanes run each cluster.
	for i, l := range a.lanes {
		if l.useful == 0 {
			continue
		}
		t.addThread(i, l.log.bursts, groups[l.bursts.first:l.bursts.end], func(g int32, _ int64) { runners[g]++ })
		useful += seconds(l.useful)
		if !l.isStream() {
			hosts++
		}
	}
	if useful == 0 {
		return nil, unknown
	}
	threads := make([]float64, len(clusters)) // These could share each cluster.
	for g, most := range t.drain {
		c := &clusters[g]
		threads[g] = hosts
		if a.lanes[most.lane].isStream() {
			threads[g] = max(float64(a.efficiency.Devices), runners[g])
		}
		c.Slowest, c.LoadBalance = a.lanes[most.lane].Thread, ratio(c.Seconds/threads[g], seconds(most.time))
		c.Saving = seconds(most.time) - c.Seconds/threads[g]
	}
	columns := make([]int, len(clusters))
	s := stepper{analysis: a, groups: groups, tally: t, sums: make([]int64, len(clusters)), left: make([]int64, len(clusters))}
	for step := range steps {
		s.visit(step, lastCalls, func(g int32, l stepLoad) {
			// The busiest thread gains no more than the cluster's own imbalance, and cannot fall below the step's mean.
			n := max(threads[g], 1)
			columns[g] += l.most.bursts
			clusters[g].StepSaving += max(min(seconds(l.most.time)-seconds(l.total)/n, seconds(l.busiest)-max(seconds(l.left), seconds(l.all)/n)), 0)
		})
	}
	var score float64
	for g := range clusters {
		c := &clusters[g]
		if threads[g] == 0 {
			c.LoadBalance, c.SPMD = unknown, unknown
			continue
		}
		if onPath != nil {
			c.StepSaving = min(c.StepSaving, max(c.Critical-c.Seconds/threads[g], 0))
		}
		lost := a.efficiency.lost()
		if c.Slowest.Device != "" && a.efficiency.DeviceParallel.Known() {
			lost = a.efficiency.Runtime * float64(1-a.efficiency.DeviceParallel)
		}
		c.StepSaving = min(c.StepSaving, lost)
		c.Saving = max(min(c.Saving, c.StepSaving), 0)
		c.Share, c.SPMD = ratio(c.Seconds, useful), min(1, Ratio(float64(c.Bursts)/(threads[g]*float64(max(columns[g], 1)))))
		score += c.Seconds * float64(c.SPMD)
	}
	clusters = clusters[1:]
	slices.SortFunc(clusters, func(x, y Cluster) int {
		return cmp.Or(cmp.Compare(y.Seconds, x.Seconds), cmp.Compare(x.Number, y.Number))
	})
	return clusters, ratio(score, useful)
}

// A stepper measures the clusters in one logical step after another.
type stepper struct {
	*analysis
	groups []int32
	tally  *tally
	sums   []int64 // This is the time of each group in the step.
	left   []int64 // This is the most that any thread that has the group would have left without it.
	loads  []cellLoad
}

// A cellLoad is the bursts of one thread in one step.
type cellLoad struct {
	bursts interval
	time   int64
}

// A stepLoad is the work of one group in one step.
type stepLoad struct {
	most          load  // This is the most that one thread has of the group.
	total, all    int64 // These are the time of all threads in the group, and in the whole step.
	busiest, left int64 // These are the most work of any thread, with the group and without it.
}

// visit gives each group of a step with its load.
func (s *stepper) visit(cells, lastCalls []int32, yield func(group int32, l stepLoad)) {
	s.loads = s.loads[:0]
	var busiest, all int64
	for _, cell := range cells {
		last := &s.calls[lastCalls[cell]]
		l := cellLoad{bursts: interval{s.after(&s.lanes[last.lane], s.peaks[lastCalls[cell]].first-1).burst, last.burst}}
		if last.role == exit {
			l.bursts.end = s.lanes[last.lane].bursts.end
		}
		for i := l.bursts.first; i < l.bursts.end; i++ {
			l.time += s.bursts[i].length()
		}
		s.tally.addThread(0, s.bursts[l.bursts.first:l.bursts.end], s.groups[l.bursts.first:l.bursts.end], func(g int32, own int64) {
			s.sums[g], s.left[g] = s.sums[g]+own, max(s.left[g], l.time-own)
		})
		s.loads, busiest, all = append(s.loads, l), max(busiest, l.time), all+l.time
	}
	for g, most := range s.tally.drain {
		for _, l := range s.loads { // A thread without the group keeps all its work.
			if l.time > s.left[g] && !slices.Contains(s.groups[l.bursts.first:l.bursts.end], g) {
				s.left[g] = l.time
			}
		}
		yield(g, stepLoad{most, s.sums[g], all, busiest, s.left[g]})
		s.sums[g], s.left[g] = 0, 0
	}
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
			s = &SiteTime{Site: a.sites.values[b.site]}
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
