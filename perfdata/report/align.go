package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/perfdata"
)

// align returns copies of a run and its base that can be compared. What only one
// of them measured is left out, with a warning in the run. Threads that only one
// of them has get one name, so that programs named app_v1 and app_v2 match.
func align(run, base *Run) (alignedRun, alignedBase *Run, err error) {
	r, b := *run, *base
	if r.Recording != nil && b.Recording != nil {
		both := perfdata.Align(r.Recording, b.Recording)
		if len(both[0].Events) == 0 && len(r.Recording.Events) > 0 {
			return nil, nil, fmt.Errorf("%w in common: the run has %q, and the base has %q", calltree.ErrNoMetric, r.Recording.DefaultEvent(), b.Recording.DefaultEvent())
		}
		r.Recording, b.Recording = both[0], both[1]
		matchThreads(r.Recording.Threads, b.Recording.Threads)
		matchBuilds(&r, &b)
		return &r, &b, nil
	}
	own, err := r.measures()
	if err != nil {
		return nil, nil, err
	}
	old, err := b.measures()
	if err != nil {
		return nil, nil, fmt.Errorf("the base: %w", err)
	}
	both := []*calltree.Profile{own, old}
	if b.Recording != nil { // whose names are fixed
		slices.Reverse(both)
	}
	both, notes, err := alignProfiles(both)
	if err != nil {
		return nil, nil, err
	}
	if r.Recording != nil {
		r.Recording, b.Profile = new(*r.Recording), both[1]
		r.Recording.Warnings = slices.Concat(r.Recording.Warnings, notes)
		matchBuilds(&r, &b)
		return &r, &b, nil
	}
	r.Profile, b.Profile = both[0], both[1]
	if b.Recording != nil {
		r.Profile = both[1]
	}
	r.Profile.Warnings = slices.Concat(r.Profile.Warnings, notes)
	matchBuilds(&r, &b)
	return &r, &b, nil
}

// measures returns a profile that has the run's metrics. For a recording it has no nodes.
func (r *Run) measures() (*calltree.Profile, error) {
	switch {
	case r.Recording != nil:
		return r.Recording.Profile(perfdata.View{Threads: []*perfdata.Thread{}}, perfdata.ProfileOptions{AllEvents: true})
	case r.Profile != nil:
		return r.Profile, nil
	}
	return nil, errNoRun
}

// matchThreads renames the threads that have no namesake in the other run. Both
// lists are copies.
func matchThreads(own, old []*perfdata.Thread) {
	unmatched := func(threads, others []*perfdata.Thread) []*perfdata.Thread {
		names := make(map[string]bool)
		for _, t := range others {
			names[t.Name()] = true
		}
		return slices.DeleteFunc(slices.Clone(threads), func(t *perfdata.Thread) bool { return names[t.Name()] || len(t.Costs) == 0 })
	}
	own, old = unmatched(own, old), unmatched(old, own)
	if len(own) == 0 || len(old) == 0 {
		return
	}
	name := own[0].Name()
	if slices.ContainsFunc(own, func(t *perfdata.Thread) bool { return t.Name() != name }) {
		name = "[unmatched threads]"
	}
	for _, t := range slices.Concat(own, old) {
		t.Names = append(t.Names, name)
	}
}

// alignProfiles returns copies that have only the metrics of them all, with the
// first one's name for the clock.
func alignProfiles(profiles []*calltree.Profile) (aligned []*calltree.Profile, notes []perfwarp.Warning, err error) {
	if len(profiles) == 0 {
		return nil, nil, errors.New("there are no profiles")
	}
	isClock := func(m calltree.Metric) bool { return perfdata.IsClock(m.Name) }
	clock, holders := slices.IndexFunc(profiles[0].Metrics, isClock), make(map[string]int)
	for _, p := range profiles {
		p = new(*p)
		p.Metrics = slices.Clone(p.Metrics)
		if i := slices.IndexFunc(p.Metrics, isClock); i >= 0 && clock >= 0 && p.Metric(profiles[0].Metrics[clock].Name) == nil {
			p.Metrics[i].Name = profiles[0].Metrics[clock].Name
		}
		for _, m := range p.Metrics {
			holders[m.Name]++
		}
		aligned = append(aligned, p)
	}
	var leftOut []string
	for _, p := range aligned {
		p.Metrics = slices.DeleteFunc(p.Metrics, func(m calltree.Metric) bool {
			if holders[m.Name] < len(profiles) {
				leftOut = append(leftOut, m.Name)
			}
			return holders[m.Name] < len(profiles)
		})
	}
	slices.Sort(leftOut)
	switch list := strings.Join(slices.Compact(leftOut), ", "); {
	case list == "":
	case len(aligned[0].Metrics) == 0:
		err = fmt.Errorf("%w in common: the profiles have %s", calltree.ErrNoMetric, list)
	default:
		notes = []perfwarp.Warning{{Count: 1, Message: "left out, as only some of the profiles measured it: " + list}}
	}
	return aligned, notes, err
}
