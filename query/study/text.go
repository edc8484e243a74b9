package study

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/query"
)

// writeText prints a tree or a flat profile, below a line that says what its numbers are.
func writeText(w io.Writer, view View, runs *query.Ensemble, metric string, isRatio bool) error {
	if _, err := fmt.Fprintln(w, plain.Line(caption(widest(runs, metric), isRatio))); err != nil {
		return err
	}
	return sideBySide(runs, metric, view).WriteText(w)
}

// widest returns a metric as the run with the most ranks describes it.
func widest(runs *query.Ensemble, name string) *calltree.Metric {
	found := &calltree.Metric{Name: name, NumRanks: -1}
	for _, p := range runs.Profiles {
		if m := p.Metric(name); m != nil && m.NumRanks > found.NumRanks {
			found = m
		}
	}
	return found
}

func caption(m *calltree.Metric, isRatio bool) string {
	text := m.Name
	switch {
	case isRatio:
		text += " divided by that of the base"
	case m.Unit != "":
		text += " in " + m.Unit
	}
	switch {
	case m.Inclusive:
		text += ", with callees"
	case m.Formula == "" && (m.OverRegions == calltree.Sum || isRatio):
		text += ", without callees"
	}
	if m.NumRanks > 1 && m.OverRanks != calltree.Same && !isRatio {
		text += fmt.Sprintf(", as the %v over ranks", m.OverRanks)
	}
	return text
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
