package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
)

// An Ensemble is many profiles side by side, each on its own tree. Its methods
// match nodes by their paths, over the union of the trees, and change nothing.
type Ensemble struct {
	Profiles []*calltree.Profile
	Skipped  []Skip // They stay with a narrowed ensemble, to which they might have belonged.

	unmatched func() error // says why Where kept no profile, which takes a catalog
}

// filled returns an error if there is no profile to take a number from.
func (e *Ensemble) filled() error {
	switch {
	case len(e.Profiles) > 0:
		return nil
	case e.unmatched != nil:
		return e.unmatched()
	}
	return errors.New("the ensemble has no profile")
}

// Load reads the profiles at the given paths on all cores, keeps them in that
// order, and adds [PathKey] to their metadata. It fails if none can be read. For
// more profiles than fit in memory, see [Run].
func Load(ctx context.Context, paths []string, load Loader, opts Options) (*Ensemble, error) {
	paths, err := shareOf(paths, opts.Shard)
	if err != nil {
		return nil, err
	}
	profiles := make([]*calltree.Profile, len(paths))
	skipped, err := each(ctx, paths, load, nil, opts, func(_, i int, p *calltree.Profile) {
		profiles[i] = p
	})
	if err != nil {
		return nil, err
	}
	profiles = slices.DeleteFunc(profiles, func(p *calltree.Profile) bool { return p == nil })
	if len(profiles) == 0 {
		return nil, noneRead(skipped)
	}
	return &Ensemble{Profiles: profiles, Skipped: skipped}, nil
}

// Warnings returns the warnings of all profiles, each message once. Files that
// could not be read are in Skipped.
func (e *Ensemble) Warnings() []Warning {
	var all []Warning
	for _, p := range e.Profiles {
		all = append(all, p.Warnings...)
	}
	return foldWarnings(all)
}

// WhereFunc returns the ensemble of the profiles that keep accepts.
func (e *Ensemble) WhereFunc(keep func(*calltree.Profile) bool) *Ensemble {
	kept := slices.DeleteFunc(slices.Clone(e.Profiles), func(p *calltree.Profile) bool { return !keep(p) })
	return &Ensemble{Profiles: kept, Skipped: e.Skipped, unmatched: e.unmatched}
}

// Where returns the ensemble of the profiles whose metadata has one of the given
// values under key. It compares the stored text, so "7.20" is not "7.2". If none
// has, the ensemble is empty, and what needs a profile of it fails with that cause.
func (e *Ensemble) Where(key string, values ...string) *Ensemble {
	kept := e.WhereFunc(func(p *calltree.Profile) bool {
		text, ok := p.Metadata[key]
		return ok && slices.Contains(values, text)
	})
	if len(kept.Profiles) == 0 && len(e.Profiles) > 0 {
		values = slices.Clone(values)
		kept.unmatched = func() error { return e.Catalog().noValue(key, values) }
	}
	return kept
}

// Intersection returns the ensemble with only the nodes that every profile has.
func (e *Ensemble) Intersection() *Ensemble {
	return &Ensemble{Profiles: calltree.Intersection(e.Profiles...), Skipped: e.Skipped, unmatched: e.unmatched}
}

// A Group is the profiles that agree on some metadata.
type Group struct {
	Values []string // for each key; "" where the profiles lack it
	*Ensemble
}

// GroupBy splits the ensemble by the values of metadata keys. The groups are in
// the order of their values, with numbers by size and before other text. It fails
// for a key that no profile has.
func (e *Ensemble) GroupBy(keys ...string) ([]Group, error) {
	if err := e.filled(); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if !slices.ContainsFunc(e.Profiles, func(p *calltree.Profile) bool { _, ok := p.Metadata[key]; return ok }) {
			return nil, e.Catalog().noKey(key)
		}
	}
	members := make([]Group, len(e.Profiles))
	for i, p := range e.Profiles {
		members[i].Ensemble = &Ensemble{Profiles: []*calltree.Profile{p}}
		for _, key := range keys {
			members[i].Values = append(members[i].Values, p.Metadata[key])
		}
	}
	slices.SortStableFunc(members, func(a, b Group) int { return slices.CompareFunc(a.Values, b.Values, compareValues) })
	var groups []Group
	for _, m := range members {
		if last := len(groups) - 1; last >= 0 && slices.Equal(groups[last].Values, m.Values) {
			groups[last].Profiles = append(groups[last].Profiles, m.Profiles...)
		} else {
			groups = append(groups, m)
		}
	}
	return groups, nil
}

func compareValues(a, b string) int {
	size := func(text string) float64 {
		if v := number(text); !math.IsNaN(v) {
			return v
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(size(a), size(b)), strings.Compare(a, b))
}

// number returns the value of a metadata text, or NaN.
func number(text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// Mean returns one profile for all, such as the trials of a run. Each metric is
// the mean over the profiles that have a value at a node, and the metadata is
// that on which all agree.
func (e *Ensemble) Mean() (*calltree.Profile, error) {
	if err := e.filled(); err != nil {
		return nil, err
	}
	mean, err := calltree.Merge(e.Profiles...)
	if err != nil {
		return nil, err
	}
	for i := range mean.Metrics {
		m := &mean.Metrics[i]
		s, err := e.Statistics(m.Name)
		if err != nil {
			return nil, err
		}
		m.Integer, m.ByRank = false, nil
		for node, summary := range s.Nodes {
			m.Values[node] = summary.Mean
		}
	}
	return mean, nil
}

// samples holds one metric of several profiles on the union of their trees.
type samples struct {
	tree   *calltree.Tree
	unit   string
	values [][]float64 // by profile and node; nil for a profile without the metric
}

// sample aligns one metric. It fails if no profile has it, or its units differ.
func sample(profiles []*calltree.Profile, metric string) (*samples, error) {
	narrow := make([]*calltree.Profile, len(profiles))
	var first *calltree.Metric
	for i, p := range profiles {
		narrow[i] = &calltree.Profile{Tree: p.Tree}
		m := p.Metric(metric)
		if m == nil {
			continue
		}
		if first == nil || first.Unit == "" {
			first = m
		}
		if m.Unit != "" && m.Unit != first.Unit {
			return nil, mixedUnits(metric, first.Unit, m.Unit)
		}
		narrow[i].Metrics = []calltree.Metric{{Name: metric, Statistic: m.Statistic, Values: m.Values}}
	}
	if first == nil {
		return nil, (&Ensemble{Profiles: profiles}).Catalog().noMetric(metric)
	}
	s := &samples{unit: first.Unit, values: make([][]float64, len(profiles))}
	for i, p := range calltree.Union(narrow...) {
		if s.tree = p.Tree; len(p.Metrics) > 0 {
			s.values[i] = p.Metrics[0].Values
		}
	}
	return s, nil
}

func mixedUnits(metric, a, b string) error {
	return fmt.Errorf("metric %q has the unit %q in one profile and %q in another", metric, a, b)
}

// summarize returns the summary of a node over the profiles in [lo, hi).
func (s *samples) summarize(node, lo, hi int) Summary {
	values := make([]float64, 0, hi-lo)
	for _, column := range s.values[lo:hi] {
		if column != nil {
			values = append(values, column[node])
		}
	}
	return Summarize(values)
}
