package calltree

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Union returns the profiles on one tree that has the paths of them all, so
// that a node means the same in each. A value is absent where its profile
// lacked the path. Ordered trees become merged ones.
func Union(profiles ...*Profile) []*Profile {
	var b Builder
	refs := make([][]Ref, len(profiles))
	for i, p := range profiles {
		refs[i] = b.addTree(p.Tree)
	}
	t := b.tree()
	aligned := make([]*Profile, len(profiles))
	for i, p := range profiles {
		aligned[i] = p.move(b.mapping(t, refs[i]))
	}
	return aligned
}

// Intersection is like Union, but keeps only the paths that every profile has. Values stay as
// they are stored, so an inclusive one still covers the dropped paths.
func Intersection(profiles ...*Profile) []*Profile {
	aligned := Union(profiles...)
	if len(aligned) == 0 {
		return aligned
	}
	var b Builder
	t := aligned[0].Tree
	refs := b.addTree(t)
	seen := make([]int, len(refs)+1) // by Ref, how many profiles in a row have it
	for i, p := range profiles {
		for _, ref := range b.addTree(p.Tree) {
			if seen[ref] == i {
				seen[ref]++
			}
		}
	}
	common := t.squash(t.where(func(node int) bool { return seen[refs[node]] == len(profiles) }), false)
	for i, p := range aligned {
		aligned[i] = p.move(common)
	}
	return aligned
}

// Merge returns one profile for several parts of a run, such as its ranks or
// threads. Metrics of one name combine by path, by their rule over ranks, and keep
// their values by rank. It is an error if they differ in unit, form or rule. The
// result has all warnings, and the metadata on which all parts agree.
func Merge(profiles ...*Profile) (*Profile, error) {
	var b Builder
	refs := make([][]Ref, len(profiles))
	for i, p := range profiles {
		refs[i] = b.addTree(p.Tree)
	}
	merged := &Profile{Tree: b.tree(), Metadata: sharedMetadata(profiles)}
	var attributes attributeTable
	for i, p := range profiles {
		g := b.mapping(merged.Tree, refs[i])
		for _, m := range p.Metrics {
			if err := merged.absorb(g.carry(m)); err != nil {
				return nil, err
			}
		}
		attributes.add(p.Attributes, g.to)
		merged.Warnings = append(merged.Warnings, p.Warnings...)
	}
	merged.Attributes = attributes.list(merged.Tree.Len(), nil)
	ranks := len(merged.Ranks())
	for i := range merged.Metrics {
		if m := &merged.Metrics[i]; len(m.ByRank) > 0 {
			m.NumRanks = max(m.NumRanks, ranks)
			m.updateFromRanks()
		}
	}
	merged.rederive()
	merged.warnOfLosses()
	return merged, nil
}

// absorb merges m, whose memory it takes over, into the metric of its name.
func (p *Profile) absorb(m Metric) error {
	into := p.Metric(m.Name)
	if into == nil {
		p.Metrics = append(p.Metrics, m)
		return nil
	}
	if err := checkAlike(into, &m); err != nil {
		return err
	}
	ranked := into.isRanked() && m.isRanked()
	switch {
	case m.OverRanks == Mean && !ranked:
		into.weighByRanks()
		m.weighByRanks()
	case m.Weights != nil && into.Weights == nil:
		into.Weights = absent(len(into.Values))
	}
	for node := range m.Values {
		into.set(node, combiner{rule: m.OverRanks}.combine(into.cell(node), m.cell(node)))
	}
	switch {
	case ranked: // The parts may be of the same ranks, which Merge counts at the end.
		into.NumRanks = max(into.NumRanks, m.NumRanks)
	case into.NumRanks > 0 && m.NumRanks > 0:
		into.NumRanks += m.NumRanks
	default:
		into.NumRanks = 0
	}
	into.ByRank = append(into.ByRank, m.ByRank...)
	if !ranked { // The values by rank would be only a part.
		into.ByRank = nil
	}
	into.Integer = into.Integer && m.Integer
	return nil
}

// isRanked reports whether the values of m, if it has any, are known by rank.
func (m *Metric) isRanked() bool {
	return len(m.ByRank) > 0 || !slices.ContainsFunc(m.Values, func(v float64) bool { return !math.IsNaN(v) })
}

// weighByRanks gives a mean over ranks the weights by which it merges with another.
func (m *Metric) weighByRanks() {
	if m.Weights == nil {
		m.Weights = absent(len(m.Values))
	}
	if m.OverRegions == Mean {
		return
	}
	m.NumRanks = max(m.NumRanks, 1)
	for node, entered := range m.Weights {
		if math.IsNaN(entered) {
			m.Weights[node] = float64(m.NumRanks)
		}
	}
}

// Difference returns p minus base on the union of their trees, for the metrics
// that both have. Where only one has a value of a sum, the other counts as 0. It is an error
// if no metric is shared, or one differs in unit, form or rule.
func Difference(p, base *Profile) (*Profile, error) {
	return pair(p, base, func(m, old Metric) Metric {
		m, old = m.overAllRanks(), old.overAllRanks()
		for node, v := range old.Values {
			if m.OverRegions == Sum && !isLost(v) && !isLost(m.Values[node]) {
				m.Values[node] = plus(m.Values[node], 0-v) // not -v, which makes -0
			} else {
				m.Values[node] -= v
			}
		}
		if !m.Adds() || !old.Adds() {
			m.OverRegions, m.OverRanks, m.NumRanks = Sum, Same, 0 // Such differences combine by no rule.
		}
		m.Integer = m.Integer && old.Integer
		return m
	})
}

// Ratio is like Difference, but divides p by base. That gives the speed-up of each region if
// base is the faster run. A value is absent where either has none, or the base has 0. For the
// ratio over several regions, divide the totals of the two profiles.
func Ratio(p, base *Profile) (*Profile, error) {
	return pair(p, base, func(m, old Metric) Metric {
		for node, v := range old.Values {
			m.Values[node] = apply('/', m.Values[node], v)
		}
		return Metric{Name: m.Name, Inclusive: m.Inclusive, Twin: m.Twin, OverRegions: Same, OverRanks: Same, Values: m.Values}
	})
}

// pair aligns two profiles, and applies f to each metric that both have. The function f may
// change the values of its first argument.
func pair(p, base *Profile, f func(m, old Metric) Metric) (*Profile, error) {
	both := Union(p, base)
	q := both[0].withoutMetrics()
	q.Metadata = sharedMetadata(both)
	q.Warnings = append(q.Warnings, base.Warnings...)
	for _, m := range both[0].Metrics {
		old := both[1].Metric(m.Name)
		if old == nil {
			continue
		}
		// The value of a serial run is both its sum and its mean over ranks.
		switch {
		case !m.Adds() || !old.Adds():
		case base.numRanks(old) == 1:
			old.OverRanks, old.NumRanks = m.OverRanks, 1
		case p.numRanks(&m) == 1:
			m.OverRanks, m.NumRanks = old.OverRanks, 1
		}
		if err := checkAlike(&m, old); err != nil {
			return nil, err
		}
		m = f(m, *old)
		m.Formula, m.Quantity = "", ""
		q.Metrics = append(q.Metrics, m.withValues(m.Values))
	}
	if len(q.Metrics) == 0 {
		return nil, fmt.Errorf("%w in both profiles: one has %s and the base has %s", ErrNoMetric, p.metricNames(), base.metricNames())
	}
	return q, nil
}

func checkAlike(a, b *Metric) error {
	switch {
	case a.Unit != b.Unit:
		return fmt.Errorf("metric %q has the unit %q in one profile and %q in another", a.Name, a.Unit, b.Unit)
	case a.Inclusive != b.Inclusive:
		return fmt.Errorf("metric %q is inclusive in one profile and exclusive in another", a.Name)
	case a.OverRanks != b.OverRanks || a.OverRegions != b.OverRegions:
		return fmt.Errorf("metric %q combines by another rule in each profile", a.Name)
	}
	return nil
}

func sharedMetadata(profiles []*Profile) map[string]string {
	if len(profiles) == 0 {
		return nil
	}
	shared := maps.Clone(profiles[0].Metadata)
	maps.DeleteFunc(shared, func(key, value string) bool {
		return slices.ContainsFunc(profiles, func(p *Profile) bool {
			other, ok := p.Metadata[key]
			return !ok || other != value
		})
	})
	return shared
}
