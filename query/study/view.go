package study

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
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
	Statistics View = "statistics" // the spread over the runs, by region
)

var views = []View{Tree, Flat, Table, Ranks, Imbalance, Statistics}

// UnmarshalText reads the name of a view, so that it can be a flag.
func (v *View) UnmarshalText(text []byte) error {
	if *v = View(text); !slices.Contains(views, *v) {
		return fmt.Errorf("the views are %v, not %q", views, text)
	}
	return nil
}

// Write shows the metric of a query in the regions that it keeps, with the values that are
// stored for them. Without a metric, it shows [query.Ensemble.DefaultMetric]. The runs
// are in the order of their parameters. Values by rank
// are shown as their mean, unless the query has another rule. Where siblings of one name
// merge and their values cannot, there is none. It leaves the query's
// conditions and derived metrics to [Load].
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
		return warnings, sideBySide(runs, q.Metric, view).WriteText(w)
	}
	rec, err := record(view, runs, q)
	if err != nil {
		return warnings, err
	}
	defer rec.Release()
	return warnings, table.WriteCSV(w, rec)
}

// narrow returns the runs with only the regions that q keeps.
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
		case len(m.ByRank) > 0 && m.Adds():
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
	own, err := p.Exclusive(q.Metric)
	if err != nil {
		return nil, err
	}
	if p, err = p.Filter(q.Kept()); err != nil {
		return nil, err
	}
	p = p.Callers(1)
	m := *p.Metric(own.Name)
	m.Name, m.Twin, m.Formula = q.Metric, "", ""
	return &calltree.Profile{Tree: p.Tree, Metrics: []calltree.Metric{m}, Metadata: p.Metadata}, nil
}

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

// sideBySide returns a profile that has the metric of each run as a metric of its own.
func sideBySide(runs *query.Ensemble, metric string, view View) *calltree.Profile {
	var paths []string
	for _, p := range runs.Profiles {
		paths = append(paths, p.Metadata[query.PathKey])
	}
	all, headings := new(calltree.Profile), plain.ShortPaths(paths)
	for i, p := range calltree.Union(runs.Profiles...) {
		column := calltree.Metric{Name: headings[i], Values: slices.Repeat([]float64{math.NaN()}, p.Tree.Len())}
		if m := p.Metric(metric); m != nil {
			column.Values = m.Values
		}
		if len(paths) == 1 {
			column.Name = metric
		}
		all.Tree, all.Metrics = p.Tree, append(all.Metrics, column)
	}
	if view != Flat {
		return all
	}
	var b calltree.Builder
	for _, m := range all.Metrics {
		b.Metric(m)
	}
	first := all.Metrics[0].Values
	for _, node := range slices.SortedStableFunc(all.Tree.Children(-1), func(a, b int) int { return cmp.Compare(first[b], first[a]) }) {
		ref := b.Path(all.Tree.Name(node))
		for i, m := range all.Metrics {
			b.Add(ref, i, m.Values[node])
		}
	}
	return b.Profile()
}

func record(view View, runs *query.Ensemble, q query.Query) (arrow.Record, error) {
	p := runs.Profiles[0]
	place := diag.Place{File: p.Metadata[query.PathKey]}
	switch {
	case view == Table:
		return longTable(runs, q)
	case view == Statistics:
		s, err := runs.Statistics(q.Metric)
		if err != nil {
			return nil, err
		}
		return byRegion(s.Record(), s.Tree), nil
	case len(runs.Profiles) > 1:
		return nil, fmt.Errorf("the view %s is of one run, and these are %d: name one, or choose one by its metadata", view, len(runs.Profiles))
	case view == Ranks:
		rec, err := query.ByRank(p, q.Metric)
		return rec, diag.At(place, err)
	}
	b, err := query.ImbalanceOf(p, q.Metric)
	if err != nil {
		return nil, diag.At(place, err)
	}
	return byRegion(b.Record(), b.Tree), nil
}

// byRegion returns a table by node with the path of each in place of its number, its parent
// and its name. It releases the table that it is given.
func byRegion(rec arrow.Record, tree *calltree.Tree) arrow.Record {
	const nodeColumns = 3
	defer rec.Release()
	regions := make([]string, tree.Len())
	for node := range regions {
		regions[node] = tree.Region(node)
	}
	var t column.Table
	t.Add("region", "", column.Strings(nil, regions, nil))
	for i, a := range rec.Columns()[nodeColumns:] {
		a.Retain()
		t.AddField(rec.Schema().Field(nodeColumns+i), a)
	}
	return t.Record(nil)
}

// longTable has the columns path, each metadata key of the query, region, each attribute, and the metric.
func longTable(runs *query.Ensemble, q query.Query) (arrow.Record, error) {
	keys := slices.Concat([]string{query.PathKey}, q.Columns)
	if _, err := runs.GroupBy(keys...); err != nil {
		return nil, err
	}
	names := slices.Concat(keys, []string{"region"}, runs.Catalog().Attributes)
	texts, unit := make([][]string, len(names)), ""
	var values []float64
	for _, p := range runs.Profiles {
		m := p.Metric(q.Metric)
		if m == nil {
			continue
		}
		values, unit = append(values, m.Values...), m.Unit
		for i, name := range names {
			for node := range m.Values {
				text := p.Metadata[name]
				if a := p.Attribute(name); i > len(keys) && a != nil {
					text = a.Values[node]
				} else if i == len(keys) {
					text = p.Tree.Region(node)
				}
				texts[i] = append(texts[i], text)
			}
		}
	}
	var t column.Table
	for i, name := range names {
		t.Add(strings.TrimPrefix(name, "profile."), "", column.Strings(nil, texts[i], func(row int) bool { return texts[i][row] != "" }))
	}
	t.Add(q.Metric, unit, column.WrapFloat64s(values))
	return t.Record(nil), nil
}
