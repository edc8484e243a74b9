package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/metricname"
	"github.com/perfwarp/perfwarp/query/internal/param"
)

// A Query asks each profile for one number: the [calltree.Profile.Total] of a metric
// over some regions, in which each second counts once.
//
// A profile that has no such metric, but a metadata key of that name, gives the
// number stored there. Otherwise, or if no region is kept, the value is NaN. It is also
// NaN if the metric cannot be combined over those regions, and [Row.Refusal] then says why.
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

	// Where keeps only the profiles that meet its conditions; see [Ensemble.Meeting].
	Where []Condition
	// Derive adds metrics to each profile, in order. Metric and Select may name them.
	Derive []Derivation
	// Ranks, unless nil, is the rule over ranks; see [calltree.Profile.Reduce].
	// Otherwise the metric's own rule holds.
	Ranks *calltree.Rule
}

// Value returns the value of q in one profile.
func (q Query) Value(p *calltree.Profile) float64 {
	row, _ := q.Answer(p)
	return row.Value
}

// ErrNoRegion means that a query keeps no region in any profile, as when a name is misspelt.
var ErrNoRegion = errors.New("no region in any profile is selected")

// Values returns the value of q in each profile that meets its conditions. It fails if
// none has the metric, a region that q keeps, or a total that can be computed. It also fails
// if q has a misspelt name; see [calltree.Names.Check].
func (e *Ensemble) Values(q Query) ([]float64, error) {
	e = e.Meeting(q.Where...)
	if err := e.checkNotEmpty(); err != nil {
		return nil, err
	}
	values, rows := make([]float64, len(e.Profiles)), make([]Row, len(e.Profiles))
	names := new(calltree.Names)
	for i, p := range e.Profiles {
		names.Add(p)
		rows[i], _ = q.Answer(p)
		values[i] = rows[i].Value
	}
	if err := refused(rows); err != nil {
		return nil, err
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
	text := fmt.Sprintf("%q of %q less %q with %q", q.Metric, q.Select, q.Exclude, q.Columns)
	if len(q.Where)+len(q.Derive) > 0 {
		text += fmt.Sprintf(" where %q deriving %q", q.Where, q.Derive)
	}
	if q.Ranks != nil {
		text += fmt.Sprintf(" as the %v over ranks", q.Ranks)
	}
	return text
}

// Metrics returns the metrics that q reads, or nil for all.
func (q Query) Metrics() []string {
	if len(q.Derive) > 0 || q.Ranks != nil {
		return nil
	}
	return append([]string{q.Metric}, q.Kept().Metrics()...)
}

// Answer returns the row of a profile, and the regions that were kept.
func (q Query) Answer(p *calltree.Profile) (Row, calltree.Set) {
	row := Row{Path: p.Metadata[PathKey], Value: math.NaN(), Metadata: q.metadata(p), Warnings: slices.Clip(p.Warnings)}
	row.Unwanted = !Meets(p.Metadata, q.Where...)
	if row.Unwanted {
		return row, calltree.Set{}
	}
	p, err := q.prepare(p)
	if err != nil {
		row.Refusal = err.Error()
		return row, calltree.Set{}
	}
	m := p.Metric(q.Metric)
	if text, ok := row.Metadata[q.Metric]; ok && m == nil {
		row.Value = param.Number(text)
		return row, calltree.Set{}
	}
	if m != nil {
		row.Measured, row.Unit, row.Integer = true, strings.Clone(m.Unit), m.Integer
	}
	kept, err := p.Select(q.Kept())
	if err != nil {
		row.warnf("the selection tests the metrics %q, and the profile lacks one", q.Kept().Metrics())
		return row, calltree.Set{}
	}
	row.NumRegions = kept.Len()
	if m == nil || row.NumRegions == 0 {
		return row, kept
	}
	if row.Value, err = q.total(p, m); err != nil {
		row.Refusal = err.Error()
	}
	return row, kept
}

// prepare returns a profile with the derived metrics of q, and its rule over ranks.
func (q Query) prepare(p *calltree.Profile) (*calltree.Profile, error) {
	p, err := derive(p, q.Derive)
	if err != nil || q.Ranks == nil || p.Metric(q.Metric) == nil {
		return p, err
	}
	return p.Reduce(q.Metric, *q.Ranks)
}

// metadata returns the keys that q asks for. It copies their values, so that a row does not
// keep the text of the whole file in memory.
func (q Query) metadata(p *calltree.Profile) map[string]string {
	picked := map[string]string{}
	for _, key := range append([]string{q.Metric}, q.Columns...) {
		if text, ok := p.Metadata[key]; ok {
			picked[key] = strings.Clone(text)
		}
	}
	return picked
}

// Kept returns the regions that q selects, less those that it excludes.
func (q Query) Kept() calltree.Selection {
	kept := q.Select
	for _, s := range q.Exclude {
		kept = kept.Minus(calltree.Subtree(s))
	}
	return kept
}

// subtracting selects the same regions as Kept, but makes Total subtract only the excluded
// regions just below kept ones. The other exclusions are wrapped in a path of one step,
// because Total does not look for subtractions inside a path.
func (q Query) subtracting() calltree.Selection {
	s := q.Select
	for _, x := range q.Exclude {
		justBelow := x.Intersect(calltree.Children(q.Kept()))
		s = s.Intersect(calltree.Path(calltree.One(calltree.Not(calltree.Subtree(x))))).Minus(calltree.Subtree(justBelow))
	}
	return s
}

func (q Query) total(p *calltree.Profile, m *calltree.Metric) (float64, error) {
	switch twin := p.Metric(m.Twin); {
	case !m.Inclusive && m.Formula == "":
		return p.Total(m.Name, q.Kept())
	case twin == nil || m.Twin == "" || len(q.Exclude) == 0:
	case m.Adds() || q.excludesAny(p):
		return p.Total(twin.Name, q.Kept())
	}
	return p.Total(m.Name, q.subtracting())
}

// excludesAny reports whether an exclusion takes a region from below the selected ones.
func (q Query) excludesAny(p *calltree.Profile) bool {
	below := Query{Select: calltree.Subtree(q.Select), Exclude: q.Exclude}
	excluded, _ := p.Select(below.Select.Minus(below.Kept())) // It cannot fail, as Kept did not.
	return excluded.Len() > 0
}

// refused returns the first refusal if no row has a value.
func refused(rows []Row) error {
	i := slices.IndexFunc(rows, func(row Row) bool { return row.Refusal != "" })
	if i < 0 || slices.ContainsFunc(rows, func(row Row) bool { return !math.IsNaN(row.Value) }) {
		return nil
	}
	return diag.At(perfwarp.Place{File: rows[i].Path}, errors.New(rows[i].Refusal))
}

// Check returns an error if r is no usable answer to q. That is so in these cases:
//
//   - Some shards are missing. The error names them.
//   - No profile could be read, meets the conditions, or has a total that can be computed.
//   - No profile has the metric, one of the columns, or a region that q keeps.
//   - The unit of the metric varies, or a name is misspelt.
//
// To suggest the nearest metrics and keys it reads some of the profiles again, unless load is nil.
func (q Query) Check(ctx context.Context, r *Result, load Loader) error {
	if err := r.split.Complete(); err != nil {
		return err
	}
	switch {
	case len(r.Rows) == 0 && len(q.Where) > 0 && (len(r.unwanted) > 0 || len(r.Skipped) == 0):
		return r.sampleCatalog(ctx, load).noneMeets(q.Where)
	case len(r.Rows) == 0:
		return noneRead(r.Skipped)
	}
	if err := refused(r.Rows); err != nil {
		return err
	}
	if !q.known(r.Rows) {
		return r.sampleCatalog(ctx, load).noMetric(q.Metric)
	}
	for _, key := range q.Columns {
		if !slices.ContainsFunc(r.Rows, func(row Row) bool { _, ok := row.Metadata[key]; return ok }) {
			return r.sampleCatalog(ctx, load).noKey(key)
		}
	}
	unit := ""
	for _, row := range r.Rows {
		unit = cmp.Or(unit, row.Unit)
		if row.Unit != "" && row.Unit != unit {
			return diag.At(perfwarp.Place{File: row.Path}, mixedUnits(q.Metric, unit, row.Unit))
		}
	}
	return cmp.Or(q.checkRegions(r.Rows, r.Names, func() *Catalog { return r.sampleCatalog(ctx, load) }), q.checkSummed(r))
}

// ErrSummed means that a result was stored by a release that added up every metric, and
// that its metric does not add up.
var ErrSummed = errors.New("the result was stored when every metric was added up")

func (q Query) checkSummed(r *Result) error {
	meaning := metricname.Parse(q.Metric, "", false)
	if !r.summed || slices.ContainsFunc(r.Rows, q.inMetadata) {
		return nil
	}
	// A statistic over ranks, such as the slowest, is right only where one stored value gave it.
	oneValue := r.Regions == nil || r.Regions.Len() <= 1 || meaning.Inclusive && len(q.Exclude) == 0 && r.Regions.End(0) == r.Regions.Len()
	if meaning.OverRegions == "sum" && (meaning.OverRanks == "sum" || meaning.OverRanks == "mean" || oneValue) {
		return nil
	}
	return fmt.Errorf("%w, which is wrong for %q: run the query again", ErrSummed, q.Metric)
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
func (q Query) checkRegions(rows []Row, names *calltree.Names, catalog func() *Catalog) error {
	if slices.ContainsFunc(rows, q.inMetadata) {
		return nil
	}
	unmatched, misspelt := names.Check(q.Kept())
	if slices.ContainsFunc(rows, func(row Row) bool { return row.NumRegions > 0 }) {
		return misspelt
	}
	if tested := q.Kept().Metrics(); len(tested) > 0 {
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
