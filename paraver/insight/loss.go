package insight

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Loss is a factor of the table that is lower in one run of a series than in the reference, with its main cause.
type Loss struct {
	Factor string `json:"factor"` // This is its name in the table.
	Text   string `json:"text"`   // This is the loss in plain sentences.
	From   Ratio  `json:"from"`   // The factor has this value in the reference.
	To     Ratio  `json:"to"`
	// Seconds is how much shorter the run would be if the factor had stayed.
	Seconds float64 `json:"seconds"`
	Cluster int     `json:"cluster,omitempty"`
	Site    Site    `json:"site,omitzero"`
	// Added is the useful time of all threads that the run has beyond the reference's, and AddedThere
	// the part of it in Cluster or at Site. Only the computation scalability has them.
	Added      float64 `json:"added_seconds,omitempty"`
	AddedThere float64 `json:"added_there_seconds,omitempty"`
}

// String returns the loss's text.
func (l Loss) String() string { return l.Text }

// A comparison sets a run beside the reference.
type comparison struct {
	ref, run *Run
	tracked  bool // A cluster's number means the same phase in both.
}

// losses returns one for the computation, and for each factor that is not made of known others, if it falls.
func (c comparison) losses(factors []factor, ref, run *column) (losses []Loss) {
	const leastFall = 0.02
	for i, f := range factors {
		l := Loss{Factor: f.name, From: f.value(ref), To: f.value(run)}
		divided := i+1 < len(factors) && factors[i+1].depth > f.depth && factors[i+1].value(run).Known() && factors[i+1].value(ref).Known()
		isComputation := strings.HasSuffix(strings.ToLower(f.name), "computation scalability")
		if !(l.To < l.From*(1-leastFall)) || !isComputation && (divided || f.cause == nil) {
			continue
		}
		l.Seconds = float64(1-l.To/l.From) * run.Runtime
		if !isComputation && !slices.Contains(f.cause, DeviceTime) {
			l.Seconds = min(l.Seconds, run.lost())
		}
		l.Text = fmt.Sprintf("%s falls from %s in %s to %s in %s.", f.name, l.From, c.ref.Label, l.To, c.run.Label)
		if isComputation {
			c.explainComputation(&l, strings.HasPrefix(f.name, "Device"))
		} else {
			c.explainWaiting(&l, f.cause)
		}
		losses = append(losses, l)
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return losses
}

// explainWaiting names the finding, of some kinds, whose share of the run has grown most.
func (c comparison) explainWaiting(l *Loss, kinds []Kind) {
	var cause *Finding
	var most Ratio
	for i, f := range c.run.Findings {
		grown := f.Share
		for _, earlier := range c.ref.Findings {
			if earlier.Site == f.Site && earlier.State == f.State && slices.Contains(kinds, earlier.Kind) {
				grown -= earlier.Share
			}
		}
		if slices.Contains(kinds, f.Kind) && grown > most {
			cause, most = &c.run.Findings[i], grown
		}
	}
	if cause != nil {
		l.Cluster, l.Site = cause.Cluster, cause.Site
		l.Text += fmt.Sprintf(" The cause that grows most takes %s of the run: %s", cause.Share, strings.ToLower(cause.Text[:1])+cause.Text[1:])
	}
}

// A gain is the useful time that some bursts have gained, in seconds of all threads.
type gain struct {
	added float64
	parts map[whereabouts]float64 // This is their time in the run, by where they lie.
}

// A burst's whereabouts are where in the program and in the run it lies.
type whereabouts struct {
	cluster int
	site    Site
	part    string
}

// explainComputation names the phases that gain the most useful time.
func (c comparison) explainComputation(l *Loss, onDevices bool) {
	if s := c.run.Scaling; s.IPC.Known() && !onDevices {
		l.Text += fmt.Sprintf(" Of its factors, IPC has %s, instructions %s and frequency %s.", s.IPC, s.Instruction, s.Frequency)
	}
	before, after := c.ref.times(onDevices), c.run.times(onDevices)
	// A phase that the runs divide differently would seem to gain what another loses, so the sites decide then.
	groups, gained := c.group(before, after, false)
	byPhase, gainedByPhase := c.group(before, after, true)
	if c.tracked && (gainedByPhase <= 1.25*gained || len(groups) < 2) {
		groups, gained = byPhase, gainedByPhase
	}
	for _, g := range groups {
		l.Added += g.added
	}
	l.Text += fmt.Sprintf(" The useful time grows by %s in all", duration(l.Added))
	if c.run.Weak || c.run.iterations != 1 {
		l.Text += " beyond that of the larger amount of work"
	}
	if saved := gained - l.Added; saved > l.Added/200 {
		l.Text += fmt.Sprintf(". Some code takes %s less, and the rest %s more", duration(saved), duration(gained))
	}
	for k, g := range groups[:min(len(groups), 3)] {
		if k > 0 && g.added < l.Added/20 {
			break
		}
		main := slices.MaxFunc(sortedKeys(g.parts), func(a, b whereabouts) int { return cmp.Compare(g.parts[a], g.parts[b]) })
		if k == 0 {
			l.Cluster, l.Site, l.AddedThere = main.cluster, main.site, min(g.added, l.Added)
		}
		l.Text += fmt.Sprintf("%s %s in %s", []string{":", ";", ";"}[k], duration(g.added), place(main.site, main.cluster))
		if main.part != "" {
			l.Text += ", which lies " + main.part
		}
	}
	l.Text += "."
	if f := c.run.Focus; f != nil && !c.run.chosen && !onDevices && f.Global.Known() {
		l.Text += fmt.Sprintf(" In the iterations alone it is %s, and the global efficiency %s.", f.Computation, f.Global)
	}
}

// times returns the useful seconds of the hosts, or of the devices, by where they lie.
func (r *Run) times(onDevices bool) map[whereabouts]float64 {
	type key struct {
		cluster int
		site    int32
		part    string
	}
	nanos := make(map[key]int64)
	for _, l := range r.trace.lanes {
		for i := l.bursts.first; i < l.bursts.end && l.isStream() == onDevices; i++ {
			b := &r.trace.bursts[i]
			nanos[key{clusterID(r.labels, i), b.site, r.Focus.partOf(spanOf(0, b.span))}] += r.compared.cut(b.span).length()
		}
	}
	times := make(map[whereabouts]float64)
	for k, n := range nanos {
		if n > 0 {
			times[whereabouts{k.cluster, r.trace.sites.values[k.site], k.part}] = seconds(n)
		}
	}
	return times
}

func sortedKeys(times map[whereabouts]float64) []whereabouts {
	return slices.SortedFunc(maps.Keys(times), func(a, b whereabouts) int {
		return cmp.Or(a.cluster-b.cluster, cmp.Compare(a.part, b.part), cmp.Compare(a.site.String(), b.site.String()))
	})
}

// group returns what the run's phases or sites gain, the most first, and the sum of the gains without the losses.
func (c comparison) group(before, after map[whereabouts]float64, byPhase bool) (groups []gain, gained float64) {
	index := make(map[whereabouts]int)
	of := func(o whereabouts) *gain {
		key := whereabouts{site: o.site}
		if byPhase && o.cluster > 0 {
			key = whereabouts{cluster: o.cluster}
		}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, gain{parts: map[whereabouts]float64{}})
		}
		return &groups[index[key]]
	}
	problem := float64(c.run.iterations)
	if c.run.Weak {
		problem *= float64(c.run.Threads) / float64(c.ref.Threads)
	}
	for _, o := range sortedKeys(after) {
		g := of(o)
		g.added, g.parts[o] = g.added+after[o], after[o]
	}
	for _, o := range sortedKeys(before) {
		g := of(o)
		g.added, g.parts[o] = g.added-problem*before[o], max(g.parts[o], 0)
	}
	for _, g := range groups {
		gained += max(g.added, 0)
	}
	slices.SortStableFunc(groups, func(a, b gain) int { return cmp.Compare(b.added, a.added) })
	return groups, gained
}
