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
		refs[i] = b.graft(p.Tree)
	}
	t := b.tree()
	aligned := make([]*Profile, len(profiles))
	for i, p := range profiles {
		aligned[i] = p.move(b.mapping(t, refs[i]))
	}
	return aligned
}

// Intersection is Union for the paths that every profile has. Values stay as
// they are stored, so an inclusive one still covers the dropped paths.
func Intersection(profiles ...*Profile) []*Profile {
	aligned := Union(profiles...)
	if len(aligned) == 0 {
		return aligned
	}
	var b Builder
	t := aligned[0].Tree
	refs := b.graft(t)
	seen := make([]int, len(refs)+1) // by Ref, how many profiles in a row have it
	for i, p := range profiles {
		for _, ref := range b.graft(p.Tree) {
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
// threads. Metrics of one name add up by path, except that a Min or Max takes
// the least or greatest. It is an error if they differ in unit or form. The
// result has all warnings, and the metadata on which all parts agree.
func Merge(profiles ...*Profile) (*Profile, error) {
	var b Builder
	refs := make([][]Ref, len(profiles))
	for i, p := range profiles {
		refs[i] = b.graft(p.Tree)
	}
	merged := &Profile{Tree: b.tree(), Metadata: sharedMetadata(profiles)}
	for i, p := range profiles {
		g := b.mapping(merged.Tree, refs[i])
		for _, m := range p.Metrics {
			if err := merged.absorb(g.carry(m)); err != nil {
				return nil, err
			}
		}
		merged.Warnings = append(merged.Warnings, p.Warnings...)
	}
	for i := range merged.Metrics {
		merged.Metrics[i].ByRank = tidyRanks(merged.Metrics[i].ByRank)
	}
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
	for node, v := range m.Values {
		into.Values[node] = m.Statistic.merge(into.Values[node], v)
	}
	into.ByRank = append(into.ByRank, m.ByRank...)
	into.Integer = into.Integer && m.Integer
	return nil
}

func (s Statistic) merge(a, b float64) float64 {
	switch {
	case s == Sum || math.IsNaN(a) || math.IsNaN(b):
		return plus(a, b)
	case s == Min:
		return min(a, b)
	}
	return max(a, b)
}

// Difference returns p less base on the union of their trees, for the metrics
// that both have. A value that only one has is set against 0. It is an error
// if no metric is shared, or one differs in unit or form.
func Difference(p, base *Profile) (*Profile, error) {
	both := Union(p, base)
	diff := both[0].on(both[0].Tree)
	diff.Metadata = sharedMetadata(both)
	diff.Warnings = append(diff.Warnings, base.Warnings...)
	for _, m := range both[0].Metrics {
		old := both[1].Metric(m.Name)
		if old == nil {
			continue
		}
		if err := checkAlike(&m, old); err != nil {
			return nil, err
		}
		for node, v := range old.Values {
			m.Values[node] = plus(m.Values[node], 0-v) // not -v, which makes -0
		}
		m.Integer, m.ByRank = m.Integer && old.Integer, nil
		diff.Metrics = append(diff.Metrics, m)
	}
	if len(diff.Metrics) == 0 {
		return nil, fmt.Errorf("%w in both profiles: one has %s and the base has %s", ErrNoMetric, p.metricNames(), base.metricNames())
	}
	return diff, nil
}

func checkAlike(a, b *Metric) error {
	switch {
	case a.Unit != b.Unit:
		return fmt.Errorf("metric %q has the unit %q in one profile and %q in another", a.Name, a.Unit, b.Unit)
	case a.Inclusive != b.Inclusive:
		return fmt.Errorf("metric %q is inclusive in one profile and exclusive in another", a.Name)
	case a.Statistic != b.Statistic:
		return fmt.Errorf("metric %q is another statistic over ranks in each profile", a.Name)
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
