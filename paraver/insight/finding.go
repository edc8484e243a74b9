package insight

import (
	"cmp"
	"fmt"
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
	// Turns is computation that takes as long on each thread, but that they do one after another.
	Turns Kind = "turns"
	// Straggler is a single burst that holds the other threads up.
	Straggler Kind = "straggler"
	// Serial is computation on an OpenMP master while its workers idle.
	Serial Kind = "serial"
	// CallTime is time in a call besides the waiting for a partner: the transfer,
	// the library's work, or a thread that has lost its core.
	CallTime Kind = "call time"
	// StateTime is time in a state outside bursts and calls, such as I/O.
	StateTime Kind = "state time"
	// Offload is the time that hosts wait for a kernel.
	Offload Kind = "offload"
	// DeviceTime is the time that devices do not compute. It is the devices' time, and not the threads'.
	DeviceTime Kind = "device time"
)

// A Finding is one thing that limits a run, with its evidence. A field that does
// not apply is zero. Times are in seconds.
type Finding struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"` // the finding in plain sentences
	// Seconds is the cost: the time that the threads lose, over their number. No
	// time is counted in two findings, and together they are what the parallel efficiency loses.
	Seconds float64 `json:"seconds"`
	Share   Ratio   `json:"share"` // of the runtime

	*Thread        // that is most to blame; nil for CallTime, StateTime and DeviceTime
	Cluster int    `json:"cluster,omitempty"`
	Site    Site   `json:"site,omitzero"`
	State   string `json:"state,omitempty"`

	Waiting     float64 `json:"waiting_seconds,omitempty"` // of all threads, that it causes
	ThreadShare Ratio   `json:"thread_share,omitempty"`    // of that waiting, owed to Thread
	Count       int     `json:"count,omitempty"`           // of Thread's bursts at the site, or of all calls
	// Own is Thread's time at the site. Others is the mean of the threads of other ranks, or of its own
	// rank if those are the ones that wait. For a straggler both are of one burst.
	Own    float64 `json:"own_seconds,omitempty"`
	Others float64 `json:"others_seconds,omitempty"`
	// Alike counts the other threads that spend about as long at the site as Thread, or longer.
	Alike int `json:"alike,omitempty"`
	// Part is "before the iterations" or "after the iterations" if nine tenths of the cost lie outside them.
	Part string `json:"part,omitempty"`
	// Unexplained tells that the trace lacks the partners of these calls, so their time may be waiting.
	Unexplained bool `json:"unexplained,omitempty"`

	// Span is the burst that caused the most waiting, or the longest of the calls or states. It has
	// no length if the finding has no one place. Step is its logical step, if it is a burst.
	Span
	Step int `json:"step,omitempty"`

	state    trace.Role
	lightest string // This sentence names the thread with the least work, if most have as much as Thread.
}

// leastShare is the share of the runtime below which nothing is worth a finding.
const leastShare = 0.001

func (a *analysis) findings(r *Report) []Finding {
	findings := []Finding{}
	if !r.Parallel.Known() {
		return findings
	}
	for account := range a.accounts {
		findings = append(findings, a.lateSites(account, r.Focus)...)
	}
	findings = slices.Concat(findings, a.slowCalls(), a.slowStates())
	findings = slices.Concat(findings, a.unevenThreads(r, findings), idleDevices(&r.Efficiency))
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return !(f.Seconds >= leastShare*r.Runtime) })
	slices.SortStableFunc(findings, func(x, y Finding) int { return cmp.Compare(y.Seconds, x.Seconds) })
	for i := range findings {
		f := &findings[i]
		f.Share, f.Text = ratio(f.Seconds, r.Runtime), f.describe()
		if f.Kind == Imbalance && f.Waiting > 0 && f.Share > 2*(1-r.LoadBalance)+0.005 {
			f.Text += " Other code evens out the threads' work, so this lowers the communication efficiency more than the load balance."
		}
		if f.Part != "" {
			f.Text += " It lies " + f.Part + "."
		}
		if lost := 1 - r.Transfer; f.Kind == CallTime && f.Share > 2*lost+0.005 {
			f.Text += fmt.Sprintf(" Most of it lies on threads that would otherwise wait, so faster calls would gain only %s.", duration(float64(lost)*r.Runtime))
		}
	}
	return append([]Finding{}, findings...)
}

// A culprit is the bursts of one site, and the thread among them that is most to blame.
type culprit struct {
	all, top, current siteLoad
	loads             []siteLoad // There is one for each thread that runs the site.
	inIterations      float64    // This is a part of all.blamed.
}

type siteLoad struct {
	time, blamed float64
	bursts       int
	lane         int
	worst        int32 // burst
}

// lateSites returns a finding for each site with charges.
func (a *analysis) lateSites(account int, focus *Focus) []Finding {
	charges := a.accounts[account].charges
	if charges == nil {
		return nil
	}
	culprits := make([]culprit, len(a.sites.values))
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
			if charges[i] > 0 && focus.partOf(spanOf(lane, a.bursts[i].span)) == "" {
				culprits[a.bursts[i].site].inIterations += charges[i]
			}
		}
		for _, site := range touched {
			c := &culprits[site]
			if c.current.blamed > c.top.blamed {
				c.top = c.current
			}
			c.all.time, c.all.blamed, c.all.bursts = c.all.time+c.current.time, c.all.blamed+c.current.blamed, c.all.bursts+c.current.bursts
			c.loads, c.current = append(c.loads, c.current), siteLoad{}
		}
		touched = touched[:0]
	}
	var findings []Finding
	for _, c := range culprits {
		if c.all.blamed > 0 && seconds(c.all.blamed)/float64(a.efficiency.Threads) >= leastShare*a.efficiency.Runtime {
			f := a.lateSite(c, account)
			if f.Kind == Straggler || c.inIterations < c.all.blamed/10 {
				f.Part = focus.partOf(f.Span)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func (a *analysis) lateSite(c culprit, account int) Finding {
	l, worst := a.lanes[c.top.lane], &a.bursts[c.top.worst]
	ending, _ := slices.BinarySearchFunc(a.calls[l.calls.first:l.calls.end], c.top.worst+1, func(c call, burst int32) int {
		return cmp.Compare(c.burst, burst)
	})
	f := Finding{
		Kind: Imbalance, Seconds: seconds(c.all.blamed) / float64(a.efficiency.Threads), Waiting: seconds(c.all.blamed),
		Thread: &l.Thread, ThreadShare: ratio(c.top.blamed, c.all.blamed), Cluster: a.mainCluster(l, worst.site, a.accounts[account].charges), Site: a.sites.values[worst.site],
		Count: c.top.bursts, Own: seconds(c.top.time), Others: a.othersAt(c, account == acrossRanks),
		Step: int(a.steps[min(l.calls.first+int32(ending), l.calls.end-1)]), Span: spanOf(c.top.lane, worst.span),
	}
	switch {
	case l.isStream():
		f.Kind = Offload
	case account == forWork:
		f.Kind = Serial
	case a.accounts[account].charges[c.top.worst] > c.all.blamed/2:
		f.Kind, f.Cluster, f.Count = Straggler, a.cluster(c.top.worst), 1
		f.Own, f.Others = seconds(worst.length()), a.usualBurst(int32(f.Step), c.top.lane)
	case (f.Own-f.Others)*float64(a.efficiency.Threads-1) < f.Waiting/2 && f.ThreadShare < 0.75: // Its excess explains too little.
		f.Kind = Variation
		if a.unevenness(c)*float64(a.efficiency.Threads-1) < f.Waiting/4 {
			f.Kind = Turns
		}
	}
	if f.Kind == Imbalance || f.Kind == Serial {
		f.Alike = c.reaching(f.Own-max(f.Own-f.Others, 0)/10) - 1
	}
	least := slices.MinFunc(c.loads, func(x, y siteLoad) int { return cmp.Compare(x.time, y.time) })
	if 4*(f.Alike+1) >= 3*len(c.loads) && f.Alike+1 < len(c.loads) {
		f.lightest = fmt.Sprintf(" The least is on %s, %s.", a.lanes[least.lane].Thread, duration(seconds(least.time)))
	}
	return f
}

// unevenness returns the seconds by which the bursts of a culprit's site exceed their mean.
func (a *analysis) unevenness(c culprit) float64 {
	site, mean, sum := a.bursts[c.top.worst].site, c.all.time/float64(c.all.bursts), 0.0
	for i := range a.bursts {
		if b := &a.bursts[i]; b.site == site {
			sum += max(float64(b.length())-mean, 0)
		}
	}
	return seconds(sum)
}

// reaching returns how many threads spend at least so many seconds at the site.
func (c culprit) reaching(least float64) (threads int) {
	for _, load := range c.loads {
		if seconds(load.time) >= least {
			threads++
		}
	}
	return threads
}

// othersAt returns the mean time at a culprit's site of the threads that it is compared with. Those
// have its number in the other ranks, or else they are the others of its own rank.
func (a *analysis) othersAt(c culprit, otherRanks bool) float64 {
	site, own := a.bursts[c.top.worst].site, &a.lanes[c.top.lane]
	if otherRanks && !own.hybrid {
		return seconds(c.all.time-c.top.time) / float64(max(len(c.loads)-1, 1))
	}
	number := func(l *lane) int { return a.header.Threads[l.log.thread].Index }
	var time int64
	threads := 0
	for i := range a.lanes {
		l, before := &a.lanes[i], time
		if l == own || otherRanks && number(l) != number(own) || !otherRanks && l.main != own.main {
			continue
		}
		for _, b := range l.log.bursts {
			if b.site == site {
				time += b.length()
			}
		}
		if time > before {
			threads++
		}
	}
	return seconds(time) / float64(max(threads, 1))
}

// mainCluster returns the cluster that has most of the charges on a thread at a site.
func (a *analysis) mainCluster(l lane, site int32, charges []float64) int {
	times, main := make(map[int]float64), 0
	for i := l.bursts.first; i < l.bursts.end; i++ {
		if a.bursts[i].site == site {
			id := a.cluster(i)
			if times[id] += charges[i]; times[id] > times[main] {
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

// extend makes a span the finding's place if it is the longest so far.
func (f *Finding) extend(lane int, s span) {
	if seconds(s.length()) > f.End-f.Begin {
		f.Span = spanOf(lane, s)
	}
}

// slowCalls returns a finding for each name of a call.
func (a *analysis) slowCalls() []Finding {
	findings, unknown := make([]Finding, len(a.names.values)), make([]int64, len(a.names.values))
	for i := range a.calls {
		c := &a.calls[i]
		f := &findings[c.name]
		f.Waiting, findings[unnamed].Waiting = f.Waiting+seconds(a.inCalls[i]), findings[unnamed].Waiting+seconds(a.outside[i])
		if c.is(unchosen) || a.lanes[c.lane].isStream() {
			continue
		}
		f.Count, f.Own = f.Count+1, f.Own+seconds(c.own())
		f.extend(int(c.lane), span{c.begin + c.wait, c.end})
		if c.is(blind) {
			unknown[c.name] += c.own()
		}
	}
	for name := range findings {
		f := &findings[name]
		f.Kind, f.Site.Call, f.Seconds = CallTime, a.names.values[name], (f.Own+f.Waiting)/float64(a.efficiency.Threads)
		f.Unexplained = 4*seconds(unknown[name]) > f.Own
	}
	findings[unnamed].Kind, findings[unnamed].Count, findings[unnamed].Span = StateTime, 0, Span{}
	return findings
}

// slowStates returns a finding for each state outside bursts and calls. The
// first is the idle time, which includes all for which the trace has no state.
func (a *analysis) slowStates() []Finding {
	e := &a.efficiency
	threads := float64(e.Threads)
	findings, byName := []Finding{{Kind: StateTime, State: "Idle", state: trace.Idle}}, map[string]int{}
	rest := e.Runtime*threads - e.Useful
	for lane, l := range a.lanes {
		if l.isStream() {
			continue
		}
		for i := range l.log.calls {
			rest -= seconds(l.log.calls[i].length())
		}
		for _, p := range near(l.log.pauses, a.window) {
			s, state := a.window.cut(p.span), a.header.Regions[p.state]
			if state.Role == trace.Idle {
				findings[0].extend(lane, s)
				continue
			}
			if byName[state.Name] == 0 {
				byName[state.Name], findings = len(findings), append(findings, Finding{Kind: StateTime, State: state.Name, state: state.Role})
			}
			f, time := &findings[byName[state.Name]], seconds(s.length()-overlap(l.main.untraced, s))
			f.Seconds, rest = f.Seconds+time/threads, rest-time
			f.extend(lane, s)
		}
	}
	findings[0].Seconds = max(rest, 0) / threads
	return findings
}

// unevenThreads returns the imbalance that no wait shows: the fast threads end sooner, or wait
// in calls whose partners the trace lacks. It takes its cost from the findings of that time.
func (a *analysis) unevenThreads(r *Report, findings []Finding) []Finding {
	threads := float64(r.Threads)
	hidden := r.MaxUseful - (r.Useful+r.Waiting)/threads
	var holders []*Finding
	var room float64
	for i := range findings {
		if f := &findings[i]; f.Unexplained || f.state == trace.Idle || f.state == trace.Paused && a.linked == 0 {
			holders, room = append(holders, f), room+f.Seconds
		} else if f.state == trace.Absent {
			hidden -= f.Seconds
		}
	}
	if hidden = min(hidden, room); hidden <= r.Waiting/threads {
		return nil
	}
	for _, f := range holders {
		f.Seconds -= hidden * f.Seconds / room
	}
	lane := slices.IndexFunc(r.Lanes, func(l Lane) bool { return l.Device == "" && l.Useful == r.MaxUseful })
	lane = max(lane, 0)
	f := Finding{Kind: Imbalance, Seconds: hidden, Thread: &a.lanes[lane].Thread, Own: r.MaxUseful, Others: (r.Useful - r.MaxUseful) / max(threads-1, 1)}
	for _, b := range a.lanes[lane].log.bursts {
		f.extend(lane, b.span)
	}
	most := 0.0
	for _, c := range r.Clusters {
		if c.Slowest == *f.Thread && c.Saving > most {
			f.Cluster, f.Site, most = c.Number, c.Sites[0].Site, c.Saving
		}
	}
	return []Finding{f}
}

// idleDevices returns what each factor of the devices' efficiency loses.
func idleDevices(e *Efficiency) []Finding {
	if e.Devices == 0 {
		return nil
	}
	busiest := float64(e.DeviceOrchestration) * e.Runtime
	most := float64(e.DeviceCommunication) * busiest
	return []Finding{
		{Kind: DeviceTime, State: "Idle", state: trace.Idle, Seconds: e.Runtime - busiest},
		{Kind: DeviceTime, State: "Transfer", state: trace.Transfer, Seconds: busiest - most},
		{Kind: DeviceTime, State: "Imbalance", Seconds: most - e.DeviceUseful/float64(e.Devices), Own: most, Others: e.DeviceUseful / float64(e.Devices)},
	}
}
