package insight

import (
	"cmp"
	"slices"
)

// A ParallelRegion sums up all runs of one parallel region of OpenMP. Times are in seconds.
type ParallelRegion struct {
	Name    string  `json:"name"`           // This is the name of its function.
	Line    string  `json:"line,omitempty"` // This has the form file:line.
	Count   int     `json:"count"`          // It runs this often on all ranks together.
	Seconds float64 `json:"seconds"`        // This is the time from fork to join, as a mean over all threads.
	// Efficiency is the useful share of the threads' time in it. LoadBalance is the mean useful time
	// of a run's threads over the greatest, and the rest of the loss is the runtime's or waiting for locks.
	Efficiency  Ratio   `json:"efficiency"`
	LoadBalance Ratio   `json:"load_balance"`
	Lost        float64 `json:"lost_seconds"` // This is the part of Seconds that is not useful.

	useful, balanced float64 // The second is what would be useful if all threads matched the busiest.
}

// parallelRegions returns the regions that main threads open.
func (t *Trace) parallelRegions() []ParallelRegion {
	var regions []ParallelRegion
	index := make(map[[2]string]int)
	for team := range runs(t.lanes, func(l lane) *log { return l.main }) {
		main := team[0].log
		for _, fork := range near(main.forks, t.window) {
			key := [2]string{"an unnamed region"}
			if parts := near(main.parts, fork); len(parts) > 0 {
				region := t.header.Regions[parts[0].region]
				key = [2]string{region.Name, region.Line}
			}
			if _, known := index[key]; !known {
				index[key], regions = len(regions), append(regions, ParallelRegion{Name: key[0], Line: key[1]})
			}
			regions[index[key]].add(t.window.cut(fork), team, float64(t.efficiency.Threads))
		}
	}
	for i := range regions {
		r := &regions[i]
		r.Efficiency, r.LoadBalance, r.Lost = ratio(r.useful, r.Seconds), ratio(r.useful, r.balanced), max(r.Seconds-r.useful, 0)
	}
	slices.SortStableFunc(regions, func(a, b ParallelRegion) int { return cmp.Compare(b.Lost, a.Lost) })
	return regions
}

// add adds one run of the region, in a program of so many threads.
func (r *ParallelRegion) add(fork span, team []lane, all float64) {
	var threads, useful, most int64
	for i := range team {
		if !team[i].isStream() {
			own := overlap(team[i].log.bursts, fork)
			threads, useful, most = threads+1, useful+own, max(most, own)
		}
	}
	r.Count++
	r.Seconds, r.useful, r.balanced = r.Seconds+seconds(threads*fork.length())/all, r.useful+seconds(useful)/all, r.balanced+seconds(threads*most)/all
}
