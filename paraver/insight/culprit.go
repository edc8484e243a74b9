package insight

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A siteLoad is the bursts of one thread at one site, or the mean of a rank's threads there.
type siteLoad struct {
	time, blamed float64
	bursts       int
	lane         int
	worst        int32 // This burst has caused the most waiting.
}

// A culprit is the bursts of one site, and the waiting that they cause.
type culprit struct {
	loads        []siteLoad // There is one for each thread that runs the site.
	blamed       float64
	inIterations float64 // This part of the waiting is caused within the iterations.
	explained    float64 // This part is caused by bursts that are long enough above the site's mean to explain it.
}

// lateSites returns the findings for the sites that keep threads waiting.
func (a *analysis) lateSites(focus *Focus) (findings []Finding) {
	busy := a.accounts[acrossRanks].charges
	if within := a.accounts[withinRank].charges; busy == nil {
		busy = within
	} else if within != nil {
		both := scratch.Make[float64](a.space, len(busy))
		defer scratch.Free(a.space, both)
		for i := range both {
			both[i] = busy[i] + within[i]
		}
		busy = both
	}
	for i, charges := range [][]float64{busy, a.accounts[forWork].charges} {
		for _, c := range a.culprits(charges, focus) {
			for _, f := range a.lateSite(c, charges, i > 0) {
				if f.Kind == Straggler || c.inIterations < c.blamed/10 {
					f.Part = focus.partOf(f.Span)
				}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// culprits returns the sites whose bursts have charges that are worth a finding.
func (a *analysis) culprits(charges []float64, focus *Focus) []culprit {
	if charges == nil {
		return nil
	}
	culprits, times, bursts := make([]culprit, len(a.sites.values)), make([]float64, len(a.sites.values)), make([]float64, len(a.sites.values))
	for i := range a.bursts {
		b := &a.bursts[i]
		times[b.site], bursts[b.site] = times[b.site]+float64(b.length()), bursts[b.site]+1
	}
	waiters := float64(a.efficiency.Threads - 1)
	for lane, l := range a.lanes {
		for i := l.bursts.first; i < l.bursts.end; i++ {
			b := &a.bursts[i]
			c := &culprits[b.site]
			if len(c.loads) == 0 || c.loads[len(c.loads)-1].lane != lane {
				c.loads = append(c.loads, siteLoad{lane: lane, worst: i})
			}
			own := &c.loads[len(c.loads)-1]
			if charges[i] > charges[own.worst] {
				own.worst = i
			}
			own.time, own.blamed, own.bursts = own.time+float64(b.length()), own.blamed+charges[i], own.bursts+1
			c.blamed += charges[i]
			c.explained += min(charges[i], 2*waiters*max(float64(b.length())-times[b.site]/bursts[b.site], 0))
			if charges[i] > 0 && focus.partOf(spanOf(lane, b.span)) == "" {
				c.inIterations += charges[i]
			}
		}
	}
	return slices.DeleteFunc(culprits, func(c culprit) bool {
		return c.blamed == 0 || seconds(c.blamed)/float64(a.efficiency.Threads) < leastShare*a.efficiency.Runtime
	})
}

func byTime(x, y siteLoad) int  { return cmp.Compare(x.time, y.time) }
func byBlame(x, y siteLoad) int { return cmp.Compare(x.blamed, y.blamed) }

// lateSite says why a site keeps threads waiting. It gives two findings if both the ranks and their threads are uneven there.
func (a *analysis) lateSite(c culprit, charges []float64, workersIdle bool) []Finding {
	top := slices.MaxFunc(c.loads, byBlame)
	f := a.blameOn(top, c.loads, c.blamed, charges)
	usual := a.usualBurst(int32(f.Step), top.lane)
	worst := seconds(a.bursts[top.worst].length())
	// A straggler causes most of the waiting, and makes up much of what its thread has more than the others.
	straggles := charges[top.worst] > c.blamed/2 && worst > 1.01*usual && (len(c.loads) == 1 || 2*(worst-usual) > lead(top, c.loads))
	switch {
	case f.Device != "":
		f.Kind = Offload
	case workersIdle:
		f.Kind, f.Alike = Serial, len(slices.DeleteFunc(slices.Clone(c.loads), func(l siteLoad) bool { return 2*l.time < top.time }))-1
	case straggles && !a.isEvenedOut(f, top):
		f.Kind, f.Cluster, f.Count, f.Alike = Straggler, a.cluster(top.worst), 1, 0
		f.Own, f.Others = worst, usual
	default:
		return a.unevenSite(c, charges)
	}
	return []Finding{f}
}

// unevenSite divides a site's waiting between the ranks and their threads, by what evening out each would gain.
func (a *analysis) unevenSite(c culprit, charges []float64) []Finding {
	ranks, whole := a.rankLoads(c.loads)
	if !whole {
		return []Finding{a.diagnose(c, c.loads, 1, charges)}
	}
	mean := meanTime(c.loads)
	share := min(max((slices.MaxFunc(ranks, byTime).time-mean)/(slices.MaxFunc(c.loads, byTime).time-mean), 0), 1)
	ofRanks := a.diagnose(c, ranks, share, charges)
	if ofRanks.Kind != Imbalance && ofRanks.Kind != Underload {
		return []Finding{a.diagnose(c, c.loads, 1, charges)}
	}
	ofRanks.ofRanks = true
	main := a.lanes[slices.MaxFunc(c.loads, byBlame).lane].main
	team := slices.DeleteFunc(slices.Clone(c.loads), func(l siteLoad) bool { return a.lanes[l.lane].main != main })
	// Other ranks wait for the thread that makes the calls, so its charges do not show which thread is slow.
	least, most := slices.MinFunc(team, byTime).time, slices.MaxFunc(team, byTime).time
	for i := range team {
		team[i].blamed = team[i].time - least
	}
	ofThreads := a.diagnose(c, team, 1-share, charges)
	if most < 1.05*least { // The threads of the rank are even, so all is the rank's.
		ofRanks.Waiting, ofRanks.Seconds = ofRanks.Waiting+ofThreads.Waiting, ofRanks.Seconds+ofThreads.Seconds
		return []Finding{ofRanks}
	}
	return []Finding{ofRanks, ofThreads}
}

// rankLoads returns the mean load of each rank's threads. It also reports whether
// the ranks have several threads and differ as wholes, rather than in single threads.
func (a *analysis) rankLoads(loads []siteLoad) (ranks []siteLoad, whole bool) {
	var medians []float64
	for team := range runs(loads, func(l siteLoad) *log { return a.lanes[l.lane].main }) {
		rank := team[0]
		rank.time, rank.blamed = meanTime(team), totalBlame(team)
		ranks, medians = append(ranks, rank), append(medians, medianTime(team))
	}
	spread := slices.MaxFunc(ranks, byTime).time - slices.MinFunc(ranks, byTime).time
	return ranks, len(ranks) < len(loads) && 3*(slices.Max(medians)-slices.Min(medians)) > spread && spread > 0
}

// diagnose returns the finding for a share of a site's waiting, by how some loads differ.
func (a *analysis) diagnose(c culprit, loads []siteLoad, share float64, charges []float64) Finding {
	waiting, top := share*c.blamed, slices.MaxFunc(loads, byBlame)
	f := a.blameOn(top, loads, waiting, charges)
	usual, least := medianTime(loads), slices.MinFunc(loads, byTime)
	light := slices.DeleteFunc(slices.Clone(loads), func(l siteLoad) bool { return l.time > (usual+least.time)/2 })
	lack := (usual - meanTime(light)) * float64(len(light)) * float64(len(c.loads)) / float64(len(loads))
	explains := excess(top, loads)*float64(a.efficiency.Threads-1) >= f.Waiting/2 || f.ThreadShare >= 0.75 && f.Own > 1.1*f.Others
	evenKind := Variation
	if 4*charges[top.worst] > float64(a.bursts[top.worst].length()) { // Threads that take turns wait through much of a burst.
		evenKind = Turns
	}
	switch {
	case len(loads) > 2 && len(light) <= max(len(loads)/4, 1) && lack >= waiting/2 && !a.worksElsewhere(least, top, usual):
		under := a.blameOn(least, loads, waiting, charges)
		under.Others = seconds(usual)
		under.Kind, under.Alike, under.Cluster, under.ThreadShare = Underload, len(light)-1, f.Cluster, 0
		return under
	case a.isEvenedOut(f, top):
		f.Kind = evenKind
	case explains && len(loads) == 1:
		f.Others, f.alone = a.usefulMeanwhile(top), true
		return f
	case explains:
		return f
	case c.explained >= c.blamed/2:
		f.Kind = Variation
	default:
		f.Kind = evenKind
	}
	f.Alike = 0
	return f
}

// usefulMeanwhile returns the mean seconds that the other threads compute during the bursts of a load.
func (a *analysis) usefulMeanwhile(own siteLoad) float64 {
	var sum int64
	for _, b := range a.lanes[own.lane].log.bursts {
		if b.site != a.bursts[own.worst].site {
			continue
		}
		for i := range a.lanes {
			if l := &a.lanes[i]; i != own.lane && !l.isStream() {
				sum += overlap(l.log.bursts, b.span)
			}
		}
	}
	return seconds(sum) / float64(max(a.efficiency.Threads-1, 1))
}

// worksElsewhere reports whether a thread that has less than the usual time at a site makes up for that in other code.
func (a *analysis) worksElsewhere(light, other siteLoad, usual float64) bool {
	return float64(a.lanes[other.lane].useful-a.lanes[light.lane].useful) < (usual-light.time)/4
}

// isEvenedOut reports whether the others hardly run a finding's site, but have as much work elsewhere. The
// last rank of a pipeline is such a one: it sends nothing on, so its work ends in another call than theirs.
func (a *analysis) isEvenedOut(f Finding, own siteLoad) bool {
	e := &a.efficiency
	total := seconds(a.lanes[own.lane].useful)
	return f.Others < f.Own/10 && f.Own > total/2 && total-(e.Useful-total)/float64(max(e.Threads-1, 1)) < f.Own/4
}

// blameOn returns an imbalance that blames one of some loads for so many nanoseconds of waiting.
func (a *analysis) blameOn(own siteLoad, loads []siteLoad, waiting float64, charges []float64) Finding {
	l, worst := a.lanes[own.lane], &a.bursts[own.worst]
	ending, _ := slices.BinarySearchFunc(a.calls[l.calls.first:l.calls.end], own.worst+1, func(c call, burst int32) int {
		return cmp.Compare(c.burst, burst)
	})
	alike := seconds(own.time) - max(excess(own, loads), 0)/10
	others := slices.DeleteFunc(slices.Clone(loads), func(other siteLoad) bool { return seconds(other.time) >= alike })
	if len(others) == 0 && len(loads) > 1 {
		others = loads
	}
	return Finding{
		Kind: Imbalance, Seconds: seconds(waiting) / float64(a.efficiency.Threads), Waiting: seconds(waiting),
		Thread: &l.Thread, ThreadShare: ratio(own.blamed, totalBlame(loads)), Cluster: a.mainCluster(l, worst.site, charges), Site: a.sites.values[worst.site],
		Count: own.bursts, Own: seconds(own.time), Others: seconds(meanTime(others)), Alike: max(len(loads)-len(others)-1, 0),
		Step: int(a.steps[min(l.calls.first+int32(ending), l.calls.end-1)]), Span: spanOf(own.lane, worst.span),
	}
}

// excess returns the seconds by which one of some loads exceeds the mean of the rest.
func excess(own siteLoad, loads []siteLoad) float64 {
	n := float64(len(loads))
	return seconds(own.time - (n*meanTime(loads)-own.time)/max(n-1, 1))
}

// lead returns the seconds by which one of some loads exceeds the greatest of the rest.
func lead(own siteLoad, loads []siteLoad) float64 {
	var next float64
	for _, l := range loads {
		if l.lane != own.lane {
			next = max(next, l.time)
		}
	}
	return seconds(own.time - next)
}

func meanTime(loads []siteLoad) (mean float64) {
	for _, l := range loads {
		mean += l.time
	}
	return mean / float64(max(len(loads), 1))
}

func medianTime(loads []siteLoad) float64 {
	return slices.SortedFunc(slices.Values(loads), byTime)[(len(loads)-1)/2].time
}

func totalBlame(loads []siteLoad) (sum float64) {
	for _, l := range loads {
		sum += l.blamed
	}
	return sum
}

// mainCluster returns the cluster that has most of the charges on a thread at a site.
func (a *analysis) mainCluster(l lane, site int32, charges []float64) int {
	sums, main := make(map[int]float64), 0
	for i := l.bursts.first; i < l.bursts.end; i++ {
		if a.bursts[i].site != site {
			continue
		}
		id := a.cluster(i)
		sums[id] += charges[i]
		if sums[id] > sums[main] {
			main = id
		}
	}
	return main
}

// usualBurst returns the median of the other threads' longest bursts in a step, or 0.
func (a *analysis) usualBurst(step int32, except int) float64 {
	var lengths []float64
	for i, l := range a.lanes {
		n, _ := slices.BinarySearch(a.steps[l.calls.first:l.calls.end], step+1)
		last := l.calls.first + int32(n) - 1
		if i != except && !l.isStream() && n > 0 && a.steps[last] == step && a.peaks[last].burst >= 0 {
			lengths = append(lengths, seconds(a.bursts[a.peaks[last].burst].length()))
		}
	}
	return median(lengths)
}
