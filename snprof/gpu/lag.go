package gpu

import (
	"cmp"
	"slices"
)

// stepsByName returns the names of all steps as they first come, and each rank's step of each name.
func stepsByName(ranks []*summary) (names []string, byName map[string]map[*summary]*tally) {
	byName = map[string]map[*summary]*tally{}
	for _, s := range ranks {
		for _, step := range s.steps {
			if byName[step.name] == nil {
				names, byName[step.name] = append(names, step.name), map[*summary]*tally{}
			}
			if again := byName[step.name][s]; again != nil {
				byName[step.name][s] = blend(1, again, step)
			} else {
				byName[step.name][s] = step
			}
		}
	}
	return names, byName
}

// leastLag is the share of a step or a run by which ranks must differ for one to count as slower.
const leastLag = 0.02

// own returns the time outside the communication in which a rank may wait for others.
func (t *tally) own() float64 { return t.total - t.exposed }

// areComparable reports whether there are several ranks, and the file of each is whole.
func areComparable(ranks []*summary) bool {
	return len(ranks) > 1 && !slices.ContainsFunc(ranks, func(s *summary) bool { return s.info.Cut })
}

// paceSetters returns one step of each rank that the others wait for in it. If ranks cannot be compared in the step, it returns all.
func paceSetters(ranks []*summary, byRank map[*summary]*tally) []*tally {
	var steps []*tally
	for _, s := range ranks {
		if step := byRank[s]; step != nil {
			steps = append(steps, step)
		}
	}
	if len(steps) < len(ranks) || !areComparable(ranks) {
		return steps
	}
	slowest := slices.MaxFunc(steps, func(a, b *tally) int { return cmp.Compare(a.own(), b.own()) })
	return slices.DeleteFunc(steps, func(t *tally) bool { return slowest.own()-t.own() > leastLag*slowest.total })
}

// lagOver returns the rank that lags in those of the named steps that all ranks have, or nil.
func lagOver(ranks []*summary, names []string, byName map[string]map[*summary]*tally) *Lag {
	if !areComparable(ranks) {
		return nil
	}
	own, host, compute, total := make([]float64, len(ranks)), make([]float64, len(ranks)), make([]float64, len(ranks)), make([]float64, len(ranks))
	for _, name := range names {
		if len(byName[name]) < len(ranks) {
			continue
		}
		for i, s := range ranks {
			t := byName[name][s]
			own[i], host[i], compute[i], total[i] = own[i]+t.own(), host[i]+t.host, compute[i]+t.compute, total[i]+t.total
		}
	}
	slowest := slices.Index(own, slices.Max(own))
	excess := func(values []float64) float64 {
		others := slices.Delete(slices.Clone(values), slowest, slowest+1)
		slices.Sort(others)
		return values[slowest] - (others[len(others)/2]+others[(len(others)-1)/2])/2
	}
	if excess(own) <= leastLag*total[slowest] {
		return nil
	}
	lag := &Lag{Rank: ranks[slowest].Rank.Rank, Seconds: excess(own) / 1e9, Host: excess(host) / 1e9, Compute: excess(compute) / 1e9}
	const nearly = 0.2 // A rank whose lag is smaller by less than this share is nearly as slow.
	for i, s := range ranks {
		if i != slowest && own[slowest]-own[i] < nearly*lag.Seconds*1e9 {
			lag.AsSlow = append(lag.AsSlow, s.Rank.Rank)
		}
	}
	return lag
}
