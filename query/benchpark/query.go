package benchpark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// A Query is the arguments of "benchpark query", less the folders. It is a
// [query.Question]. Names match with regard to letter case.
type Query struct {
	// Metric is a metric, which needs Regions, Filter or Select. Or it is a
	// metadata key, and then the selectors do not apply.
	Metric string `json:"metric"`
	// Regions keeps the regions whose name contains one of these, with all below them.
	Regions []string `json:"query-regions-byname,omitempty"`
	// Filter keeps only the regions whose name starts with one of these.
	Filter []string `json:"filter-regions-byname,omitempty"`
	// Exclude drops the regions whose name contains one of these, with all below them.
	Exclude []string `json:"exclude-regions,omitempty"`
	// Select, which benchpark lacks, keeps only the regions of a selection.
	Select *calltree.Selection `json:"select,omitempty"`
	// Columns are metadata keys to show after cluster and application_name.
	Columns []string `json:"metadata-columns,omitempty"`
	// Where, Derive and Ranks, which benchpark lacks, are those of [query.Query].
	Where  []query.Condition  `json:"where,omitempty"`
	Derive []query.Derivation `json:"derive,omitempty"`
	Ranks  *calltree.Rule     `json:"ranks,omitempty"`
	// Compat gives benchpark's own values, in its order of rows:
	//
	//   - An inclusive metric counts at every level of the kept tree.
	//   - The children of an excluded region stay.
	//   - A region that one profile lacks is matched by Regions in none.
	//   - Filter matches anywhere in a region's printed label, once for each pattern.
	//   - A missing value is 0, and metadata that looks like a number becomes one.
	//   - Every metric adds up. For the records of one region to add up too, as those of a
	//     time series then do, load the profiles with caliper's option Hatchet.
	Compat bool `json:"compat,omitempty"`
}

// leadingColumns are in every table, and may be empty throughout.
var leadingColumns = []string{"cluster", "application_name"}

// QueryOf returns the query that gave a result, such as a merged one.
func QueryOf(r *query.Result) (Query, error) {
	var q Query
	if err := json.Unmarshal([]byte(r.Question), &q); err != nil || q.String() != r.Question {
		return q, fmt.Errorf("the result is not that of a benchpark query, but of %.200s", r.Question)
	}
	return q, nil
}

// String returns q as JSON, under the names of benchpark's flags.
func (q Query) String() string {
	var text strings.Builder
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	_ = e.Encode(q) // no field can fail
	return strings.TrimSpace(text.String())
}

// Documented returns what benchpark's documentation means by q.
func (q Query) Documented() query.Query {
	d := query.Query{Metric: q.Metric, Columns: q.columns(), Where: q.Where, Derive: q.Derive, Ranks: q.Ranks}
	if q.Select != nil {
		d.Select = *q.Select
	}
	if len(q.Regions) > 0 {
		d.Select = d.Select.Intersect(calltree.Subtree(anyOf(calltree.NameContains, q.Regions)))
	}
	if len(q.Filter) > 0 {
		d.Select = d.Select.Intersect(anyOf(calltree.NameHasPrefix, q.Filter))
	}
	if len(q.Exclude) > 0 {
		d.Exclude = []calltree.Selection{anyOf(calltree.NameContains, q.Exclude)}
	}
	return d
}

func anyOf(test func(string) calltree.Selection, patterns []string) calltree.Selection {
	s := test(patterns[0])
	for _, pattern := range patterns[1:] {
		s = s.Union(test(pattern))
	}
	return s
}

// columns returns the metadata columns of the table, each once.
func (q Query) columns() []string {
	columns := slices.Clone(leadingColumns)
	for _, key := range q.Columns {
		if !slices.Contains(columns, key) {
			columns = append(columns, key)
		}
	}
	return columns
}

// Metrics returns the metrics that q reads, or nil for all.
func (q Query) Metrics() []string {
	if q.Documented().Metrics() == nil {
		return nil
	}
	return append(q.Documented().Metrics(), q.Metric+exclusiveMark, strings.TrimSuffix(q.Metric, inclusiveMark))
}

// Answer returns the row of one profile. Its value is the documented one; what
// benchpark would give depends on the other profiles, and is left to [Query.Table].
func (q Query) Answer(p *calltree.Profile) (query.Row, calltree.Set) {
	d := q.Documented()
	row, kept := d.Answer(p)
	m := p.Metric(q.Metric)
	if m != nil && q.Ranks == nil && !q.Compat && m.SumsRanks() {
		row.Warnings = append(row.Warnings, note("%q is the sum over all ranks; --ranks mean or max gives that of one", m.Name))
	}
	if q.isExtended() || !q.selects() || row.Unwanted {
		return row, kept
	}
	if m != nil && m.Adds() && m.Weights != nil {
		share := row.Value
		row.Value = d.Value(withoutCounts(p))
		if math.Abs(row.Value-share) > 0.01*math.Abs(share) {
			row.Warnings = append(row.Warnings, note("%q averages only the ranks that entered each region; --ranks mean gives the mean over all", m.Name))
		}
	}
	m, everyLevel := upstreamMetric(p, q.Metric)
	row.Subtotals = q.contributions(p.Tree, m, everyLevel)
	if q.Compat {
		row.Measured, row.Integer, row.Refusal, row.Warnings = m != nil, m != nil && m.Integer, "", p.Warnings
		kept, _ = p.Select(calltree.Not(calltree.Subtree(calltree.NameIs(calltree.Outside))))
	}
	return row, kept
}

func note(format, metric string) perfwarp.Warning {
	return perfwarp.Warning{Message: fmt.Sprintf(format, metric), Count: 1}
}

// withoutCounts returns a profile whose means over ranks add up as they are stored, which
// is what benchpark's documentation means by its selectors.
func withoutCounts(p *calltree.Profile) *calltree.Profile {
	q := *p
	q.Metrics = slices.Clone(p.Metrics)
	for i := range q.Metrics {
		q.Metrics[i].Weights = nil
	}
	return &q
}

// isExtended reports whether q asks for a value that benchpark cannot give.
func (q Query) isExtended() bool { return q.Select != nil || q.Ranks != nil || len(q.Derive) > 0 }

func (q Query) selects() bool { return len(q.Regions) > 0 || len(q.Filter) > 0 || q.Select != nil }

// isMetadata reports whether the metric is a metadata key of some profile.
func (q Query) isMetadata(r *query.Result) bool {
	return slices.ContainsFunc(r.Rows, func(row query.Row) bool { _, ok := row.Metadata[q.Metric]; return ok })
}

// Check does what [query.Query.Check] does, and also refuses a metric with no selector.
func (q Query) Check(ctx context.Context, r *query.Result, load query.Loader) error {
	if q.Compat && q.isExtended() {
		return errors.New("benchpark has no --select, --ranks or --derive, so --compat has nothing to reproduce")
	}
	required := q.Documented()
	required.Columns = required.Columns[len(leadingColumns):]
	err := required.Check(ctx, r, load)
	if q.Compat && errors.Is(err, query.ErrSummed) {
		err = nil
	}
	ofRegions := errors.Is(err, query.ErrNoRegion) || errors.Is(err, calltree.ErrMisspelt)
	switch {
	case q.isMetadata(r), err != nil && !ofRegions && (q.selects() || !slices.ContainsFunc(r.Rows, isRefused)):
		return err
	case !q.selects():
		return fmt.Errorf("%q is measured for each region: choose some with --query-regions-byname, --filter-regions-byname or --select", q.Metric)
	case upstreamValues(r.Rows) != nil:
		_, err := q.checkNames(r)
		return err
	case !q.Compat:
		return err
	}
	return cmp.Or(err, errors.New("benchpark finds no region here, as it drops one that any profile lacks: leave out --compat"))
}

func isRefused(row query.Row) bool { return row.Measured && row.Refusal != "" }

// checkNames looks for names in any of the selectors that match nothing.
func (q Query) checkNames(r *query.Result) ([]perfwarp.Warning, error) {
	if q.Compat { // There a filter matches anywhere in a name, as a region does.
		q.Regions, q.Filter = slices.Concat(q.Regions, q.Filter), nil
	}
	d := q.Documented()
	return r.Names.Check(append([]calltree.Selection{d.Select}, d.Exclude...)...)
}
