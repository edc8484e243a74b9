package insight

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A Kind is a kind of finding.
type Kind string

// The kinds of finding.
const (
	// Imbalance is computation that takes longer on one thread, again and again.
	Imbalance Kind = "imbalance"
	// Variation is computation that takes longer now on one thread, now on another.
	Variation Kind = "variation"
	// Straggler is a single burst that holds the other threads up.
	Straggler Kind = "straggler"
	// Serial is computation on an OpenMP master while its workers idle.
	Serial Kind = "serial"
	// CallTime is time in a call besides the waiting for a partner: the transfer,
	// the library's work, or a thread that has lost its core.
	CallTime Kind = "call time"
	// StateTime is time in a state outside bursts and calls, such as I/O.
	StateTime Kind = "state time"
)

// A Finding is one thing that limits a run, with its evidence. A field that does
// not apply is zero. Times are in seconds.
type Finding struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"` // the finding in plain sentences
	// Seconds is the cost: the time that the threads lose, over their number. No
	// time is counted in two findings.
	Seconds float64 `json:"seconds"`
	Share   Ratio   `json:"share"` // of the runtime

	*Thread        // that is most to blame; nil for CallTime and StateTime
	Cluster int    `json:"cluster,omitempty"`
	Site    Site   `json:"site,omitzero"`
	State   string `json:"state,omitempty"`

	Waiting     float64 `json:"waiting_seconds,omitempty"` // of all threads, that it causes
	ThreadShare Ratio   `json:"thread_share,omitempty"`    // of that waiting, owed to Thread
	Count       int     `json:"count,omitempty"`           // of Thread's bursts at the site, or of all calls
	// Own is Thread's time at the site, and Others the mean of the other threads.
	// For a straggler both are of one burst.
	Own    float64 `json:"own_seconds,omitempty"`
	Others float64 `json:"others_seconds,omitempty"`
	// Step and Begin place the burst that caused the most waiting.
	Step  int     `json:"step,omitempty"`
	Begin float64 `json:"begin_seconds,omitempty"`

	state trace.Role
}

// leastShare is the share of the runtime below which nothing is worth a finding.
const leastShare = 0.001

func (a *analysis) findings(r *Report) []Finding {
	findings := []Finding{}
	if r.Useful == 0 {
		return findings
	}
	threads := float64(r.Threads)
	findings = slices.Concat(findings, a.lateSites(a.parallel.charges, Imbalance), a.lateSites(a.serial.charges, Serial), a.slowCalls())
	idle := a.paused[idleState] / threads
	if uneven := min(r.MaxUseful-(r.Useful+r.Waiting)/threads, idle); uneven > r.Waiting/threads {
		findings, idle = append(findings, unevenThreads(r, uneven)), idle-uneven
	}
	for _, state := range a.states() {
		f := Finding{Kind: StateTime, State: state.name, Seconds: a.paused[state] / threads, state: state.role}
		if state == idleState {
			f.Seconds = idle
		}
		findings = append(findings, f)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Seconds < leastShare*r.Runtime })
	slices.SortStableFunc(findings, func(x, y Finding) int { return cmp.Compare(y.Seconds, x.Seconds) })
	for i := range findings {
		f := &findings[i]
		f.Share = ratio(f.Seconds, r.Runtime)
		f.Text = f.describe()
	}
	return append([]Finding{}, findings...)
}

// A culprit is the bursts of one site, and the thread among them that is most to blame.
type culprit struct {
	all, top, current siteLoad
	threads           int
}

type siteLoad struct {
	time, blamed float64
	bursts       int
	lane         int
	worst        int32 // burst
}

// lateSites returns a finding for each site with charges.
func (a *analysis) lateSites(charges []float64, kind Kind) []Finding {
	culprits := make([]culprit, len(a.sites))
	var touched []int32
	for lane, l := range a.lanes {
		for i := l.bursts.first; i < l.bursts.end; i++ {
			c := &culprits[a.bursts[i].site].current
			if c.bursts == 0 {
				c.lane, c.worst, touched = lane, i, append(touched, a.bursts[i].site)
			}
			if charges[i] > charges[c.worst] {
				c.worst = i
			}
			c.time, c.blamed, c.bursts = c.time+float64(a.bursts[i].length()), c.blamed+charges[i], c.bursts+1
		}
		for _, site := range touched {
			c := &culprits[site]
			if c.current.blamed > c.top.blamed {
				c.top = c.current
			}
			c.all.time, c.all.blamed, c.all.bursts = c.all.time+c.current.time, c.all.blamed+c.current.blamed, c.all.bursts+c.current.bursts
			c.threads, c.current = c.threads+1, siteLoad{}
		}
		touched = touched[:0]
	}
	var findings []Finding
	for _, c := range culprits {
		if c.all.blamed > 0 && seconds(c.all.blamed)/float64(a.efficiency.Threads) >= leastShare*a.efficiency.Runtime {
			findings = append(findings, a.lateSite(c, charges, kind))
		}
	}
	return findings
}

func (a *analysis) lateSite(c culprit, charges []float64, kind Kind) Finding {
	l, worst := a.lanes[c.top.lane], &a.bursts[c.top.worst]
	ending, _ := slices.BinarySearchFunc(a.calls[l.calls.first:l.calls.end], c.top.worst+1, func(c call, burst int32) int {
		return cmp.Compare(c.burst, burst)
	})
	f := Finding{
		Kind: kind, Seconds: seconds(c.all.blamed) / float64(a.efficiency.Threads), Waiting: seconds(c.all.blamed),
		Thread: &l.Thread, ThreadShare: ratio(c.top.blamed, c.all.blamed), Cluster: a.mainCluster(l, worst.site), Site: a.sites[worst.site],
		Count: c.top.bursts, Own: seconds(c.top.time), Others: seconds(c.all.time-c.top.time) / float64(max(c.threads-1, 1)),
		Step: int(a.steps[min(l.calls.first+int32(ending), l.calls.end-1)]), Begin: seconds(worst.begin),
	}
	switch {
	case kind == Serial:
	case charges[c.top.worst] > c.all.blamed/2:
		f.Kind, f.Cluster, f.Count = Straggler, a.cluster(c.top.worst), 1
		f.Own, f.Others = seconds(worst.length()), a.usualBurst(int32(f.Step), c.top.lane)
	case f.Own < 1.05*f.Others && f.ThreadShare < 0.75:
		f.Kind = Variation
	}
	return f
}

// mainCluster returns the cluster that has most of a thread's time at a site.
func (a *analysis) mainCluster(l lane, site int32) int {
	times, main := make(map[int]int64), 0
	for i := l.bursts.first; i < l.bursts.end; i++ {
		if a.bursts[i].site == site {
			id := a.cluster(i)
			if times[id] += a.bursts[i].length(); times[id] > times[main] {
				main = id
			}
		}
	}
	return main
}

// usualBurst returns the median of the other threads' longest bursts in a step, or 0.
func (a *analysis) usualBurst(step int32, except int) float64 {
	var lengths []float64
	for i, l := range a.lanes {
		n, _ := slices.BinarySearch(a.steps[l.calls.first:l.calls.end], step+1)
		if last := l.calls.first + int32(n) - 1; i != except && n > 0 && a.steps[last] == step && a.peaks[last].burst >= 0 {
			lengths = append(lengths, seconds(a.bursts[a.peaks[last].burst].length()))
		}
	}
	return median(lengths)
}

// slowCalls returns a finding for each name of a call.
func (a *analysis) slowCalls() []Finding {
	findings := make([]Finding, len(a.names))
	for i := range a.calls {
		c := &a.calls[i]
		f := &findings[c.name]
		f.Count, f.Own, f.Waiting = f.Count+1, f.Own+seconds(c.length()-c.wait), f.Waiting+seconds(a.inCalls[i])
		findings[unnamed].Waiting += seconds(a.outside[i])
	}
	for name := range findings {
		f := &findings[name]
		f.Kind, f.Site.Call, f.Seconds = CallTime, a.names[name], (f.Own+f.Waiting)/float64(a.efficiency.Threads)
	}
	findings[unnamed].Kind, findings[unnamed].Count = StateTime, 0
	return findings
}

// unevenThreads returns the imbalance of threads that seldom meet, where the
// fast ones do not wait but end sooner.
func unevenThreads(r *Report, cost float64) Finding {
	busiest := slices.MaxFunc(r.Lanes, func(x, y Lane) int { return cmp.Compare(x.Useful, y.Useful) })
	f := Finding{Kind: Imbalance, Seconds: cost, Thread: &busiest.Thread, Own: busiest.Useful, Others: (r.Useful - busiest.Useful) / float64(max(r.Threads-1, 1))}
	most := 0.0
	for _, c := range r.Clusters {
		if c.Slowest == busiest.Thread && c.Saving > most {
			f.Cluster, f.Site, most = c.Number, c.Sites[0].Site, c.Saving
		}
	}
	return f
}
