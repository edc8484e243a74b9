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
	// Underload is computation of which one thread, or a few, has far less than the rest.
	Underload Kind = "underload"
	// Turns is computation that threads with equal work do one after another, as in a pipeline.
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
	Text string `json:"text"` // This is the finding in plain sentences.
	// Seconds is the cost: the time that the threads lose, over their number. No
	// time is counted in two findings, and together they are what the parallel efficiency loses.
	Seconds float64 `json:"seconds"`
	Share   Ratio   `json:"share"` // This is the cost as a share of the runtime.

	// Thread is the one most to blame, or for Underload the one with least work. It is nil for CallTime, StateTime and DeviceTime.
	*Thread
	Cluster int    `json:"cluster,omitempty"`
	Site    Site   `json:"site,omitzero"`
	State   string `json:"state,omitempty"`

	Waiting     float64 `json:"waiting_seconds,omitempty"` // All threads together wait this long because of it.
	ThreadShare Ratio   `json:"thread_share,omitempty"`    // Thread causes this share of that waiting.
	Count       int     `json:"count,omitempty"`           // This counts Thread's bursts at the site, or all the calls.
	// Own is Thread's time at the site, and Others is the mean of the threads that are not Alike. If a
	// whole rank is slow, Own is the mean of its threads. For a straggler both are of one burst.
	// If no other thread has a burst at the site, Others is the mean time that they compute meanwhile.
	Own    float64 `json:"own_seconds,omitempty"`
	Others float64 `json:"others_seconds,omitempty"`
	// Alike counts the other threads that spend about as long at the site as Thread, or longer.
	Alike int `json:"alike,omitempty"`
	// Part is "before the iterations" or "after the iterations" if nine tenths of the cost lie outside them.
	Part string `json:"part,omitempty"`
	// Unexplained tells that the trace lacks the partners of these calls or exchanges, so their time may be waiting.
	Unexplained bool `json:"unexplained,omitempty"`

	// Span is the burst that caused the most waiting, or the longest of the calls or states. It has
	// no length if the finding has no one place. Step is its logical step, if it is a burst.
	Span
	Step int `json:"step,omitempty"`

	state   trace.Role
	ofRanks bool // It compares whole ranks by the means of their threads.
	alone   bool // No other thread has a burst at the site, so Others is what they compute meanwhile.
	waits   bool // Some of these calls wait for a partner.
}

// leastShare is the share of the runtime below which nothing is worth a finding.
const leastShare = 0.001

func (a *analysis) findings(r *Report) []Finding {
	findings := []Finding{}
	if !r.Parallel.Known() {
		return findings
	}
	findings = slices.Concat(a.lateSites(r.Focus), a.slowCalls(), a.slowStates())
	findings = append(findings, a.unevenThreads(r, findings)...)
	fitCosts(findings, r.lost())
	findings = append(findings, idleDevices(&r.Efficiency)...)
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

// fitCosts scales down the costs of findings that together exceed what the run loses. They can
// where a trace has a thread compute within a call, as that time is then both useful and waiting.
func fitCosts(findings []Finding, lost float64) {
	var sum float64
	for _, f := range findings {
		sum += f.Seconds
	}
	if sum <= lost {
		return
	}
	for i := range findings {
		findings[i].Seconds *= lost / sum
	}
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
		f.Count, f.Own, f.waits = f.Count+1, f.Own+seconds(c.own()), f.waits || c.wait > 0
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
	lane := max(slices.IndexFunc(r.Lanes, func(l Lane) bool { return l.Device == "" && l.Useful == r.MaxUseful }), 0)
	// The others may spend the time that they save in waiting longer for their devices.
	forThreads := (r.Waiting - r.ByKind.Device) / threads
	hidden := r.MaxUseful - r.Useful/threads - forThreads - max(r.ByKind.Device/threads-r.Lanes[lane].ByKind.Device, 0)
	var holders []*Finding
	var room float64
	for i := range findings {
		if f := &findings[i]; f.Unexplained || f.state == trace.Idle || f.state == trace.Paused && a.linked == 0 {
			holders, room = append(holders, f), room+f.Seconds
		} else if f.state == trace.Absent {
			hidden -= f.Seconds
		}
	}
	hidden = min(hidden, room)
	if hidden <= forThreads {
		return nil
	}
	for _, f := range holders {
		f.Seconds -= hidden * f.Seconds / room
	}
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
