package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query"
)

// record returns the table of a view.
func record(view View, runs *query.Ensemble, q query.Query) (arrow.Record, error) {
	p := runs.Profiles[0]
	place := perfwarp.Place{File: p.Metadata[query.PathKey]}
	switch {
	case view == Table:
		return longTable(runs, q)
	case view == Statistics:
		return statistics(runs, q.Metric, runs.Parameters())
	case view == Pooled:
		return statistics(runs, q.Metric, nil)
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
	var t column.Table
	addByRegion(&t, b.Record(), b.Tree, p.Metric(q.Metric))
	return t.Record(nil), nil
}

// statistics returns the statistics of each group of runs that agree on some keys, one group
// below the other. The first columns are those keys.
func statistics(runs *query.Ensemble, metric string, keys []string) (arrow.Record, error) {
	groups, err := runs.WhereFunc(func(p *calltree.Profile) bool { return p.Metric(metric) != nil }).GroupBy(keys...)
	if err != nil {
		return nil, err
	}
	var parts []arrow.Record
	for _, g := range groups {
		s, err := g.Statistics(metric)
		if err != nil {
			return nil, err
		}
		var t column.Table
		for i, key := range keys {
			addConstant(&t, key, g.Values[i], s.Tree.Len())
		}
		addByRegion(&t, s.Record(), s.Tree, g.Profiles[0].Metric(metric))
		parts = append(parts, t.Record(nil))
	}
	return concatenate(parts)
}

// concatenate returns the rows of some tables that have the same columns.
func concatenate(parts []arrow.Record) (arrow.Record, error) {
	var t column.Table
	for i, field := range parts[0].Schema().Fields() {
		var pieces []arrow.Array
		for _, part := range parts {
			pieces = append(pieces, part.Column(i))
		}
		whole, err := array.Concatenate(pieces, memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
		t.AddField(field, whole)
	}
	return t.Record(nil), nil
}

// addByRegion adds the columns of a table by node, with the path of each node in place of its
// number, its parent and its name, and then the name and the unit of the metric. It releases rec.
func addByRegion(t *column.Table, rec arrow.Record, tree *calltree.Tree, m *calltree.Metric) {
	const nodeColumns = 3
	defer rec.Release()
	regions := make([]string, tree.Len())
	for node := range regions {
		regions[node] = tree.Region(node)
	}
	t.Add("region", "", column.Strings(nil, regions, nil))
	for i, a := range rec.Columns()[nodeColumns:] {
		a.Retain()
		t.AddField(rec.Schema().Field(nodeColumns+i), a)
	}
	addConstant(t, "metric", m.Name, tree.Len())
	addConstant(t, "unit", m.Unit, tree.Len())
}

func addConstant(t *column.Table, name, text string, rows int) {
	t.Add(name, "", column.Strings(nil, slices.Repeat([]string{text}, rows), nil))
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
