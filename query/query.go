package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Query asks each profile for one number: the [calltree.Profile.Total] of a metric
// over some regions, in which each second counts once.
//
// A profile that has no such metric, but a metadata key of that name, gives the
// number stored there. Otherwise, or if no region is kept, the value is NaN.
type Query struct {
	Metric string
	// Select gives the regions to keep. The zero value keeps all.
	Select calltree.Selection
	// Exclude gives regions to leave out, with all below them. An inclusive metric
	// then gives the sum of its exclusive twin over the kept regions. With no twin,
	// the excluded regions just below kept ones are subtracted from the outermost.
	Exclude []calltree.Selection
	// Columns are the metadata keys that each [Row] carries.
	Columns []string
}

// Value returns the value of q in one profile.
func (q Query) Value(p *calltree.Profile) float64 {
	row, _ := q.Answer(p)
	return row.Value
}

// ErrNoRegion means that a query keeps no region in any profile, as when a name is misspelt.
var ErrNoRegion = errors.New("no region in any profile is selected")

// Values returns the value of q in each profile. It fails if none has the metric
// or a region that q keeps, or if q has a misspelt name; see [Names.Check].
func (e *Ensemble) Values(q Query) ([]float64, error) {
	if err := e.filled(); err != nil {
		return nil, err
	}
	values, rows := make([]float64, len(e.Profiles)), make([]Row, len(e.Profiles))
	names := new(Names)
	for i, p := range e.Profiles {
		names.Add(p)
		rows[i], _ = q.Answer(p)
		values[i] = rows[i].Value
	}
	if !q.known(rows) {
		return nil, e.Catalog().noMetric(q.Metric)
	}
	if err := q.checkRegions(rows, names, e.Catalog); err != nil {
		return nil, err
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
		row.warnf("the selection tests the metrics %q, and the profile lacks one", q.kept().Metrics())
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

// subtracting selects what kept does, but takes away only the excluded regions
// just below kept ones. A path of one step hides what it takes away from Total.
func (q Query) subtracting() calltree.Selection {
	s := q.Select
	for _, x := range q.Exclude {
		justBelow := x.Intersect(calltree.Children(q.kept()))
		s = s.Intersect(calltree.Path(calltree.One(calltree.Not(calltree.Subtree(x))))).Minus(calltree.Subtree(justBelow))
	}
	return s
}

// measure sets the value of a row. Its selections cannot fail, as kept did not.
func (q Query) measure(row *Row, p *calltree.Profile, m *calltree.Metric, kept calltree.Set) {
	if !m.Inclusive {
		row.Value = m.Sum(kept)
		return
	}
	if twin := p.Metric(m.Twin); twin != nil && m.Twin != "" && len(q.Exclude) > 0 {
		row.Value = twin.Sum(kept)
	} else {
		row.Value, _ = p.Total(m.Name, q.subtracting())
	}
	if m.Statistic == calltree.Sum {
		return
	}
	outermost := calltree.Outermost(q.kept().Intersect(calltree.Has(m.Name)))
	if whole, _ := p.Total(m.Name, outermost); whole != row.Value && !math.IsNaN(whole) {
		row.warnf("%q is a minimum or maximum over ranks, from which regions cannot be subtracted exactly, so the value is an estimate", m.Name)
	}
}

// Check returns an error if the result of q lacks shards, which it names, if not
// one profile could be read, if the unit of the metric varies, if no profile
// has the metric, one of the columns or a region that q keeps, or if a name is
// misspelt. To suggest the nearest metrics and keys it
// reads some of the profiles again, unless load is nil.
func (q Query) Check(ctx context.Context, r *Result, load Loader) error {
	if err := r.complete(); err != nil {
		return err
	}
	if !q.known(r.Rows) {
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
	return q.checkRegions(r.Rows, r.Names, func() *Catalog { return r.glance(ctx, load) })
}

// known reports whether some row has the metric, or metadata of that name.
func (q Query) known(rows []Row) bool {
	return slices.ContainsFunc(rows, func(row Row) bool { return row.Measured || q.inMetadata(row) })
}

func (q Query) inMetadata(row Row) bool {
	_, ok := row.Metadata[q.Metric]
	return ok
}

// checkRegions refuses a misspelt name, and rows of which none has kept a region or needs one.
func (q Query) checkRegions(rows []Row, names *Names, catalog func() *Catalog) error {
	if slices.ContainsFunc(rows, q.inMetadata) {
		return nil
	}
	unmatched, misspelt := names.Check(q.kept())
	if slices.ContainsFunc(rows, func(row Row) bool { return row.NumRegions > 0 }) {
		return misspelt
	}
	if tested := q.kept().Metrics(); len(tested) > 0 {
		c := catalog()
		if i := slices.IndexFunc(tested, func(name string) bool { return !slices.Contains(c.Metrics, name) }); i >= 0 && c.Profiles > 0 {
			return c.noMetric(tested[i])
		}
	}
	switch {
	case misspelt != nil:
		return fmt.Errorf("%w: %w", ErrNoRegion, misspelt)
	case len(unmatched) > 0:
		return fmt.Errorf("%w: %s", ErrNoRegion, unmatched[0].Message)
	case len(q.Exclude) > 0:
		return fmt.Errorf("%w, once the exclusions are taken away", ErrNoRegion)
	}
	return ErrNoRegion
}
