package study

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/table"
)

// A View is a way to show the regions of some runs.
type View string

// These are the views. The first two are text, and the others CSV.
const (
	Tree       View = "tree"       // the call tree, with a column for each run
	Flat       View = "flat"       // the own cost by name, greatest first, with a column for each run
	Table      View = "table"      // a row for each run and region
	Ranks      View = "ranks"      // a row for each rank of one run, and a column for each region
	Imbalance  View = "imbalance"  // the spread over the ranks of one run, by region
	Statistics View = "statistics" // the spread over the trials of each setting of the parameters, by region
	Pooled     View = "pooled"     // the spread over all runs, whatever their parameters, by region
)

var views = []View{Tree, Flat, Table, Ranks, Imbalance, Statistics, Pooled}

// UnmarshalText reads the name of a view, so that it can be a flag.
func (v *View) UnmarshalText(text []byte) error {
	*v = View(text)
	if !slices.Contains(views, *v) {
		return fmt.Errorf("the views are %v, not %q", views, text)
	}
	return nil
}

// Write shows the metric of a query in the regions that it keeps, with the values that are
// stored for them. Without a metric, it shows [query.Ensemble.DefaultMetric]. The runs are in
// the order of their parameters. Values by rank are shown as their mean, unless the query has
// another rule. Where siblings of one name merge and their values cannot, there is none. Write
// leaves the query's conditions and derived metrics to [Load].
//
// Unless base is nil, each value is divided by the mean of that of the base's runs.
func Write(w io.Writer, view View, runs, base *query.Ensemble, q query.Query) (warnings []perfwarp.Warning, err error) {
	if q.Metric == "" {
		if q.Metric, err = runs.DefaultMetric(); err != nil {
			return nil, err
		}
	}
	if warnings, err = runs.Check(q.Kept()); err != nil {
		return warnings, err
	}
	groups, err := runs.GroupBy(runs.Parameters()...)
	if err != nil {
		return warnings, err
	}
	runs = new(query.Ensemble)
	for _, g := range groups {
		runs.Profiles = append(runs.Profiles, g.Profiles...)
	}
	if runs, err = narrow(runs, view, q); err != nil {
		return warnings, err
	}
	if base != nil {
		if runs, err = relative(runs, base, view, q); err != nil {
			return warnings, err
		}
	}
	if view == Tree || view == Flat {
		return warnings, writeText(w, view, runs, q.Metric, base != nil)
	}
	rec, err := record(view, runs, q)
	if err != nil {
		return warnings, err
	}
	defer rec.Release()
	return warnings, table.WriteCSV(w, rec)
}

// narrow returns the runs with only the regions that q keeps, and with their ranks combined.
func narrow(runs *query.Ensemble, view View, q query.Query) (*query.Ensemble, error) {
	if _, err := runs.Statistics(q.Metric); err != nil {
		return nil, err
	}
	narrowed, err := runs.Map(func(p *calltree.Profile) (_ *calltree.Profile, err error) {
		m := p.Metric(q.Metric)
		switch {
		case m == nil || view == Imbalance || view == Ranks:
		case q.Ranks != nil:
			p, err = p.Reduce(q.Metric, *q.Ranks)
		case m.SumsRanks():
			p, err = p.Reduce(q.Metric, calltree.Mean)
		}
		if err != nil {
			return nil, err
		}
		if view == Flat {
			return flat(p, q)
		}
		return p.Keep(q.Kept())
	})
	if err == nil && !slices.ContainsFunc(narrowed.Profiles, func(p *calltree.Profile) bool { return p.Tree.Len() > 0 }) {
		return nil, query.ErrNoRegion
	}
	return narrowed, err
}

// flat returns the profile of the own values of the kept regions, merged by name.
func flat(p *calltree.Profile, q query.Query) (*calltree.Profile, error) {
	if p.Metric(q.Metric) == nil {
		return p.Callers(1), nil
	}
	own, err := p.Exclusive(q.Metric)
	if err != nil {
		return nil, err
	}
	if p, err = p.Filter(q.Kept()); err != nil {
		return nil, err
	}
	p = p.Callers(1)
	m := *p.Metric(own.Name)
	m.Name, m.Twin, m.Formula, m.Inclusive = q.Metric, "", "", false
	return &calltree.Profile{Tree: p.Tree, Metrics: []calltree.Metric{m}, Metadata: p.Metadata}, nil
}

// relative divides the values of each run by the mean of the base's runs.
func relative(runs, base *query.Ensemble, view View, q query.Query) (*query.Ensemble, error) {
	if view == Ranks || view == Imbalance {
		return nil, fmt.Errorf("the view %s has no ratio to a base", view)
	}
	base, err := narrow(base, view, q)
	if err != nil {
		return nil, fmt.Errorf("the base: %w", err)
	}
	if keys := base.Parameters(); len(keys) > 0 {
		return nil, fmt.Errorf("the runs of the base differ in %q, so they are no trials of each other", keys)
	}
	mean, err := base.Mean()
	if err != nil {
		return nil, err
	}
	return runs.Map(func(p *calltree.Profile) (*calltree.Profile, error) {
		ratio, err := calltree.Ratio(p, mean)
		if err == nil {
			ratio.Metadata = p.Metadata
		}
		return ratio, err
	})
}
