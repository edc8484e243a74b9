package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// An Ensemble is many profiles side by side, each on its own tree. Its methods
// match nodes by their paths, over the union of the trees, and change nothing.
type Ensemble struct {
	Profiles []*calltree.Profile
	Skipped  []Skip // They stay with a narrowed ensemble, to which they might have belonged.

	unmatched func() error // It says why Where kept no profile. It is a function, since that takes a catalog.
}

// checkNotEmpty returns an error if there is no profile to take a number from.
func (e *Ensemble) checkNotEmpty() error {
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
	byFile := make([][]*calltree.Profile, len(paths))
	skipped, err := each(ctx, paths, load, nil, opts, func(_, i int, p *calltree.Profile) {
		byFile[i] = append(byFile[i], p)
	})
	if err != nil {
		return nil, err
	}
	profiles := slices.Concat(byFile...)
	if len(profiles) == 0 {
		return nil, noneRead(skipped)
	}
	return &Ensemble{Profiles: profiles, Skipped: skipped}, nil
}

// Warnings returns the warnings of all profiles, each message once. Files that
// could not be read are in Skipped.
func (e *Ensemble) Warnings() []perfwarp.Warning {
	var all []perfwarp.Warning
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
// values under key. It compares as a [Condition] does, so "7.20" is not "7.2". If none
// has, the ensemble is empty, and what needs a profile of it fails with that cause.
func (e *Ensemble) Where(key string, values ...string) *Ensemble {
	if len(values) == 0 {
		return e.WhereFunc(func(*calltree.Profile) bool { return false })
	}
	var conditions []Condition
	for _, value := range values {
		conditions = append(conditions, Condition{key, "=", value})
	}
	return e.Meeting(conditions...)
}

// Map applies f, such as a [calltree.Profile.Filter], to each profile, and returns the
// ensemble of the results. An error names the profile.
func (e *Ensemble) Map(f func(*calltree.Profile) (*calltree.Profile, error)) (*Ensemble, error) {
	mapped := &Ensemble{Profiles: make([]*calltree.Profile, len(e.Profiles)), Skipped: e.Skipped, unmatched: e.unmatched}
	for i, p := range e.Profiles {
		q, err := f(p)
		if err != nil {
			return nil, diag.At(perfwarp.Place{File: p.Metadata[PathKey]}, err)
		}
		mapped.Profiles[i] = q
	}
	return mapped, nil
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
// the order of their values, with numbers by size and before other text. A float
// counts in its shortest form, as in a [Condition]. It fails for a key that no profile has.
func (e *Ensemble) GroupBy(keys ...string) ([]Group, error) {
	if err := e.checkNotEmpty(); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if !slices.ContainsFunc(e.Profiles, func(p *calltree.Profile) bool { _, ok := p.Metadata[key]; return ok }) {
			return nil, e.Catalog().noKey(key)
		}
	}
	var groups []Group
	for _, members := range param.Group(e.metadata(), keys) {
		g := Group{param.Values(e.Profiles[members[0]].Metadata, keys), new(Ensemble)}
		for _, i := range members {
			g.Profiles = append(g.Profiles, e.Profiles[i])
		}
		groups = append(groups, g)
	}
	return groups, nil
}

// Mean returns one profile for all, such as the trials of a run. Each metric is
// the mean over the profiles that have a value at a node, and the metadata is
// that on which all agree.
func (e *Ensemble) Mean() (*calltree.Profile, error) {
	if err := e.checkNotEmpty(); err != nil {
		return nil, err
	}
	mean, err := calltree.Merge(e.Profiles...)
	if err != nil {
		return nil, err
	}
	mean.Warnings = e.Warnings()
	aligned := calltree.Union(e.Profiles...) // on a tree like that of the merge
	for i := range mean.Metrics {
		m := &mean.Metrics[i]
		var values, weights [][]float64
		m.Integer, m.ByRank, m.NumRanks = false, nil, 0
		for _, p := range aligned {
			if own := p.Metric(m.Name); own != nil {
				values, weights, m.NumRanks = append(values, own.Values), append(weights, own.Weights), max(m.NumRanks, own.NumRanks)
			}
		}
		m.Values, m.Weights = meanOf(values), meanOf(weights)
	}
	return mean, nil
}

// meanOf returns the mean of each row of some columns, or nil if one of them is nil.
func meanOf(columns [][]float64) []float64 {
	if slices.ContainsFunc(columns, func(column []float64) bool { return column == nil }) {
		return nil
	}
	s := samples{values: columns}
	means := make([]float64, len(columns[0]))
	for node := range means {
		means[node] = s.summarize(node, 0, len(columns)).Mean
	}
	return means
}

// samples holds one metric of several profiles on the union of their trees.
type samples struct {
	tree   *calltree.Tree
	unit   string
	isSum  bool        // A profile that lacks a node has spent nothing there.
	values [][]float64 // by profile and node; nil for a profile without the metric
}

// sample puts one metric of some profiles on the union of their trees. It fails if no profile
// has it, or its units differ.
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
		narrow[i].Metrics = []calltree.Metric{{Name: metric, OverRegions: m.OverRegions, OverRanks: m.OverRanks, NumRanks: m.NumRanks, Values: m.Values}}
	}
	if first == nil {
		return nil, (&Ensemble{Profiles: profiles}).Catalog().noMetric(metric)
	}
	s := &samples{unit: first.Unit, isSum: first.OverRegions == calltree.Sum, values: make([][]float64, len(profiles))}
	for i, p := range calltree.Union(narrow...) {
		s.tree = p.Tree
		if len(p.Metrics) > 0 {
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
