package benchpark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	// Compat gives benchpark's own values, in its order of rows:
	//
	//   - An inclusive metric counts at every level of the kept tree.
	//   - The children of an excluded region stay.
	//   - A region that one profile lacks is matched by Regions in none.
	//   - Filter matches anywhere in a region's printed label, once for each pattern.
	//   - A missing value is 0, and metadata that looks like a number becomes one.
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
	d := query.Query{Metric: q.Metric, Columns: q.columns()}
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

// Metrics returns the metrics that q reads.
func (q Query) Metrics() []string {
	return append(q.Documented().Metrics(), q.Metric+exclusiveMark, strings.TrimSuffix(q.Metric, inclusiveMark))
}

// Answer returns the row of one profile. Its value is the documented one; what
// benchpark would give depends on the other profiles, and is left to [Query.Table].
func (q Query) Answer(p *calltree.Profile) (query.Row, calltree.Set) {
	row, kept := q.Documented().Answer(p)
	if q.Select != nil || !q.selects() {
		return row, kept
	}
	m, everyLevel := upstreamMetric(p, q.Metric)
	row.Extra = q.contributions(p.Tree, m, everyLevel)
	if q.Compat {
		row.Measured, row.Integer, row.Warnings = m != nil, m != nil && m.Integer, p.Warnings
		kept, _ = p.Select(calltree.All())
	}
	return row, kept
}

func (q Query) selects() bool { return len(q.Regions) > 0 || len(q.Filter) > 0 || q.Select != nil }

// isMetadata reports whether the metric is a metadata key of some profile.
func (q Query) isMetadata(r *query.Result) bool {
	return slices.ContainsFunc(r.Rows, func(row query.Row) bool { _, ok := row.Metadata[q.Metric]; return ok })
}

// Check is [query.Query.Check], and also refuses a metric with no selector.
func (q Query) Check(ctx context.Context, r *query.Result, load query.Loader) error {
	if q.Compat && q.Select != nil {
		return errors.New("benchpark has no --select, so --compat has nothing to reproduce")
	}
	required := q.Documented()
	required.Columns = required.Columns[len(leadingColumns):]
	err := required.Check(ctx, r, load)
	ofRegions := errors.Is(err, query.ErrNoRegion) || errors.Is(err, query.ErrMisspelt)
	switch {
	case err != nil && !ofRegions, q.isMetadata(r):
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

// checkNames is [query.Names.Check] for all the selectors.
func (q Query) checkNames(r *query.Result) ([]Warning, error) {
	if q.Compat { // There a filter matches anywhere in a name, as a region does.
		q.Regions, q.Filter = slices.Concat(q.Regions, q.Filter), nil
	}
	d := q.Documented()
	return r.Names.Check(append([]calltree.Selection{d.Select}, d.Exclude...)...)
}
