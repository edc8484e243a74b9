package query

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/timeunit"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// PerRank returns the profile in which a metric and its twin are those of one rank, and
// are in seconds if they are times.
//
// Unless ranks gives another rule, that is the mean over all ranks, in which a region that
// only some of them entered has its true share. A metric that does not add up stays as it is.
// So does a stored total over ranks, such as "Total time", as whoever names it means it.
//
// If the metadata does not count the ranks but the metric does, it gains "mpi.world.size".
func PerRank(p *calltree.Profile, metric string, ranks *calltree.Rule) (*calltree.Profile, error) {
	m := p.Metric(metric)
	if m == nil {
		return nil, (&Ensemble{Profiles: []*calltree.Profile{p}}).Catalog().noMetric(metric)
	}
	if ranks == nil && m.Adds() && (m.SumsRanks() || len(m.ByRank) > 0 || m.OverRanks == calltree.Mean) {
		ranks = new(calltree.Mean)
	}
	if ranks != nil {
		var err error
		if p, err = p.Reduce(metric, *ranks); err != nil {
			return nil, err
		}
	}
	q := *p
	q.Metrics = slices.Clone(p.Metrics)
	if m.NumRanks > 0 && !slices.ContainsFunc(param.ResourceKeys, func(key string) bool { return p.Metadata[key] != "" }) {
		q.Metadata = maps.Collect(maps.All(p.Metadata))
		q.Metadata["mpi.world.size"] = strconv.Itoa(m.NumRanks)
	}
	for _, name := range []string{metric, m.Twin} {
		if m := q.Metric(name); m != nil {
			toSeconds(m)
		}
	}
	return &q, nil
}

func toSeconds(m *calltree.Metric) {
	nanoseconds, isTime := timeunit.Nanoseconds(m.Unit)
	if !isTime {
		return
	}
	m.Unit = "sec"
	if nanoseconds == 1e9 {
		return
	}
	m.Values, m.ByRank, m.Integer = slices.Clone(m.Values), slices.Clone(m.ByRank), false
	for node := range m.Values {
		m.Values[node] /= 1e9 / nanoseconds
	}
	for i := range m.ByRank {
		m.ByRank[i].Value /= 1e9 / nanoseconds
	}
}

// PerRank applies the function [PerRank] to each profile, all of which must have the metric
// in one unit. It also returns the name of the metric. The empty name stands for
// [Ensemble.DefaultMetric].
func (e *Ensemble) PerRank(metric string, ranks *calltree.Rule) (_ *Ensemble, name string, err error) {
	if metric == "" {
		if metric, err = e.DefaultMetric(); err != nil {
			return nil, "", err
		}
		if m := e.Profiles[0].Metric(metric); m.Adds() {
			ranks = cmp.Or(ranks, new(calltree.Mean))
		}
	}
	if err := e.checkMetric(metric); err != nil {
		return nil, "", err
	}
	unit := ""
	e, err = e.Map(func(p *calltree.Profile) (*calltree.Profile, error) {
		p, err := PerRank(p, metric, ranks)
		if err != nil {
			return nil, err
		}
		own := p.Metric(metric).Unit
		unit = cmp.Or(unit, own)
		if own != "" && own != unit {
			return nil, mixedUnits(metric, unit, own)
		}
		return p, nil
	})
	return e, metric, err
}

// DefaultMetric returns the [calltree.Profile.Time] of the first profile, or its inclusive
// twin if not all profiles have that. If there is no time but only one metric, it returns that.
func (e *Ensemble) DefaultMetric() (string, error) {
	if err := e.checkNotEmpty(); err != nil {
		return "", err
	}
	first := e.Profiles[0]
	m, err := first.Time()
	switch {
	case err != nil && len(first.Metrics) == 1:
		return first.Metrics[0].Name, nil
	case err != nil:
		return "", err
	case m.Twin != "" && slices.ContainsFunc(e.Profiles, func(p *calltree.Profile) bool { return p.Metric(m.Name) == nil }):
		return m.Twin, nil
	}
	return m.Name, nil
}

// Check looks for names in the selections that match nothing in any profile; see
// [calltree.Names.Check].
func (e *Ensemble) Check(selections ...calltree.Selection) ([]perfwarp.Warning, error) {
	var names calltree.Names
	for _, p := range e.Profiles {
		names.Add(p)
	}
	return names.Check(selections...)
}
