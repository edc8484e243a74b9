package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Query asks each profile for one number: the value of a metric over some
// regions, in which each second counts once.
//
//   - An exclusive metric is summed over the kept regions.
//   - An inclusive one is summed over the outermost of them.
//   - With an exclusion, an inclusive metric gives the sum of its exclusive twin
//     over the kept regions. If it has none, the excluded regions just below kept
//     ones are subtracted from the outermost.
//
// A profile that has no such metric, but a metadata key of that name, gives the
// number stored there. Otherwise, or if no region is kept, the value is NaN.
type Query struct {
	Metric string
	// Select gives the regions to keep. The zero value keeps all. A difference
	// such as subtree(a) - subtree(b) is an exclusion too.
	Select calltree.Selection
	// Exclude gives regions to leave out, with all below them.
	Exclude []calltree.Selection
	// Columns are the metadata keys that each [Row] carries.
	Columns []string
}

// Value returns the value of q in one profile.
func (q Query) Value(p *calltree.Profile) float64 {
	row, _ := q.Answer(p)
	return row.Value
}

// Values returns the value of q in each profile. It fails if none has the metric.
func (e *Ensemble) Values(q Query) ([]float64, error) {
	values, known := make([]float64, len(e.Profiles)), false
	for i, p := range e.Profiles {
		row, _ := q.Answer(p)
		values[i], known = row.Value, known || row.knows(q.Metric)
	}
	if !known {
		return nil, e.Catalog().noMetric(q.Metric)
	}
	return values, nil
}

// String returns a text that differs between any two queries.
func (q Query) String() string {
	return fmt.Sprintf("%q of %q less %q with %q", q.Metric, q.Select, q.Exclude, q.Columns)
}

// Metrics returns the metrics that q reads.
func (q Query) Metrics() []string {
	metrics := append([]string{q.Metric}, q.Select.Metrics()...)
	for _, s := range q.Exclude {
		metrics = append(metrics, s.Metrics()...)
	}
	return metrics
}

// Answer returns the row of a profile, and the regions that were kept.
func (q Query) Answer(p *calltree.Profile) (Row, calltree.Set) {
	row := Row{Path: p.Metadata[PathKey], Value: math.NaN(), Metadata: q.metadata(p), Warnings: slices.Clip(p.Warnings)}
	m := p.Metric(q.Metric)
	if text, ok := row.Metadata[q.Metric]; ok && m == nil {
		row.Value = number(text)
		return row, calltree.Set{}
	}
	if m != nil {
		row.Measured, row.Unit, row.Integer = true, strings.Clone(m.Unit), m.Integer
	}
	kept, err := p.Select(q.kept())
	if err != nil {
		row.warnf("%v", err)
		return row, calltree.Set{}
	}
	if row.NumRegions = kept.Len(); m != nil && row.NumRegions > 0 {
		q.measure(&row, p, m, kept)
	}
	return row, kept
}

// metadata copies the texts too, which would otherwise hold on to the file's.
func (q Query) metadata(p *calltree.Profile) map[string]string {
	picked := map[string]string{}
	for _, key := range append([]string{q.Metric}, q.Columns...) {
		if text, ok := p.Metadata[key]; ok {
			picked[key] = strings.Clone(text)
		}
	}
	return picked
}

func (q Query) kept() calltree.Selection {
	kept := q.Select
	for _, s := range q.Exclude {
		kept = kept.Minus(calltree.Subtree(s))
	}
	return kept
}

// excluded returns all that is taken away at the top of q.kept, if anything is.
func (q Query) excluded() (excluded calltree.Selection, found bool) {
	excluded = calltree.None()
	for from, less, ok := q.kept().CutMinus(); ok; from, less, ok = from.CutMinus() {
		excluded, found = excluded.Union(less), true
	}
	return excluded, found
}

// measure sets the value of a row. Its selections cannot fail, as kept did not.
func (q Query) measure(row *Row, p *calltree.Profile, m *calltree.Metric, kept calltree.Set) {
	if !m.Inclusive {
		row.Value = m.Sum(kept)
		return
	}
	excluded, excluding := q.excluded()
	if twin := p.Metric(m.Twin); !excluding {
		row.Value, _ = p.Total(m.Name, q.Select)
	} else if twin != nil && m.Twin != "" {
		row.Value = twin.Sum(kept)
	} else {
		dropped, _ := p.Select(excluded)
		row.Value = outermostLess(p.Tree, m.Values, kept, dropped)
	}
	if excluding && m.Statistic != calltree.Sum {
		row.warnf("%q is a minimum or maximum over ranks, from which regions cannot be subtracted exactly, so the value is an estimate", m.Name)
	}
}

// outermostLess adds an inclusive value where the tree enters what is counted,
// and subtracts one where it leaves: at a dropped child of a kept node.
func outermostLess(t *calltree.Tree, inclusive []float64, kept, dropped calltree.Set) float64 {
	sum, summed := 0.0, false
	counted := make([]bool, t.Len())
	for node, v := range inclusive {
		parent := t.Parent(node)
		counted[node] = parent >= 0 && counted[parent]
		switch {
		case math.IsNaN(v):
		case !counted[node] && kept.Has(node):
			sum, summed, counted[node] = sum+v, true, true
		case counted[node] && dropped.Has(node) && kept.Has(parent):
			sum, counted[node] = sum-v, false
		}
	}
	if !summed {
		return math.NaN()
	}
	return sum
}

// Check returns an error if the result of q lacks shards, which it names, if not
// one profile could be read, if the unit of the metric varies, or if no profile
// has the metric or one of the columns. To suggest the nearest names it reads
// some of the profiles again, unless load is nil.
func (q Query) Check(ctx context.Context, r *Result, load Loader) error {
	if err := r.complete(); err != nil {
		return err
	}
	if !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.knows(q.Metric) }) {
		return r.glance(ctx, load).noMetric(q.Metric)
	}
	for _, key := range q.Columns {
		if !slices.ContainsFunc(r.Rows, func(row Row) bool { _, ok := row.Metadata[key]; return ok }) {
			return r.glance(ctx, load).noKey(key)
		}
	}
	unit := ""
	for _, row := range r.Rows {
		if unit = cmp.Or(unit, row.Unit); row.Unit != "" && row.Unit != unit {
			return diag.At(diag.Place{File: row.Path}, mixedUnits(q.Metric, unit, row.Unit))
		}
	}
	return nil
}
