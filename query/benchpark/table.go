package benchpark

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// A Table is the content of benchpark's CSV: a row for each profile, with some
// metadata and one value.
type Table struct {
	Args    []string // of the command, for the first comment; nil for no comment
	Columns []string // the metadata keys, from cluster and application_name on
	Metric  string
	Rows    []Row
	Skipped []query.Skip   // for the comments below the rows; reading gives only their Cause
	Regions *calltree.Tree // for the last comment; nil for no comment

	Warnings []perfwarp.Warning
}

// A Row is one profile in a [Table].
type Row struct {
	Metadata map[string]string // by column; a missing key is an empty cell
	Text     string            // the cell of the metric
	Value    float64           // its number, or NaN
}

// Table lays out a result of q that has passed [Query.Check]. It leaves Args nil.
// The rows are in the order of their paths, unless q is for compatibility.
func (q Query) Table(r *query.Result) *Table {
	t := &Table{Columns: q.columns(), Metric: q.Metric, Rows: make([]Row, len(r.Rows)), Skipped: r.Skipped, Warnings: r.Warnings()}
	for i, row := range r.Rows {
		t.Rows[i].Metadata = row.Metadata
	}
	if q.Compat {
		t.convertMetadata()
	}
	if q.isMetadata(r) {
		t.showMetadata()
	} else {
		q.showValues(t, r)
	}
	if q.Compat {
		byPath := slices.Clone(t.Rows)
		for i, from := range upstreamOrder(r.Rows) {
			t.Rows[i] = byPath[from]
		}
	}
	return t
}

func (t *Table) convertMetadata() {
	for i := range t.Rows {
		t.Rows[i].Metadata = maps.Clone(t.Rows[i].Metadata)
	}
	for _, key := range t.Columns {
		pandasColumn(t.Rows, key)
	}
	if !slices.Contains(t.Columns, t.Metric) {
		pandasColumn(t.Rows, t.Metric)
	}
}

// showMetadata makes a metadata key the metric. It keeps a leading column of
// that name, and moves another.
func (t *Table) showMetadata() {
	if i := slices.Index(t.Columns, t.Metric); i >= len(leadingColumns) {
		t.Columns = slices.Delete(t.Columns, i, i+1)
	}
	for i := range t.Rows {
		row := &t.Rows[i]
		row.Text = row.Metadata[t.Metric]
		row.Value, _ = parseFloat(row.Text)
	}
}

func (q Query) showValues(t *Table, r *query.Result) {
	unmatched, _ := q.checkNames(r) // Check has reported any error.
	t.Warnings = append(t.Warnings, unmatched...)
	upstream := upstreamValues(r.Rows)
	integer := !slices.ContainsFunc(r.Rows, func(row query.Row) bool { return row.Measured && !row.Integer })
	for i, row := range r.Rows {
		v := row.Value
		if q.Compat && upstream != nil {
			v = upstream[i]
		}
		t.Rows[i].Value, t.Rows[i].Text = v, pythonFloat(v)
		if integer && v == math.Trunc(v) && !math.IsInf(v, 0) {
			t.Rows[i].Text = strconv.FormatFloat(v, 'f', 0, 64)
		}
	}
	if q.Compat {
		t.Regions = q.upstreamRegions(r)
		return
	}
	t.Regions = r.Regions
	t.warnOfGaps(r.Rows)
	if !q.isExtended() {
		t.warnOfDifference(r.Rows, upstream)
	}
}

func (t *Table) warnf(format string, args ...any) {
	t.Warnings = append(t.Warnings, perfwarp.Warning{Message: fmt.Sprintf(format, args...), Count: 1})
}

func (t *Table) warnOfGaps(rows []query.Row) {
	var gaps []string
	for _, row := range rows {
		if row.Refusal != "" {
			t.warnf("the cell is empty for %s: %s", row.Path, row.Refusal)
		} else if math.IsNaN(row.Value) {
			gaps = append(gaps, row.Path)
		}
	}
	if len(gaps) > 0 {
		t.warnf("the cell is empty for %d of %d profiles, such as %s: the metric or the regions are missing there", len(gaps), len(rows), gaps[0])
	}
}

func (t *Table) warnOfDifference(rows []query.Row, upstream []float64) {
	if upstream == nil {
		t.warnf("benchpark would differ: it finds no region here, as it drops one that any profile lacks")
		return
	}
	var differing []int
	for i, row := range rows {
		if v := row.Value; v != upstream[i] && !(math.Abs(v-upstream[i]) <= 1e-9*math.Abs(v)) {
			differing = append(differing, i)
		}
	}
	if len(differing) == 0 {
		return
	}
	i, ours := differing[0], "an empty cell"
	if !math.IsNaN(rows[i].Value) {
		ours = fmt.Sprintf("%.6g", rows[i].Value)
	}
	t.warnf("benchpark's own values differ in %d of %d rows (%.6g against %s for %s); --compat benchpark gives them",
		len(differing), len(rows), upstream[i], ours, rows[i].Path)
}

// Meeting returns the table of the rows whose metadata meets all conditions, as for
// [query.Ensemble.Meeting].
func (t *Table) Meeting(conditions ...query.Condition) *Table {
	kept := *t
	kept.Rows = slices.DeleteFunc(slices.Clone(t.Rows), func(row Row) bool { return !query.Meets(row.Metadata, conditions...) })
	return &kept
}
