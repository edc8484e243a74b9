package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// ColumnNamed returns the name of the column that a person means: by that name,
// else in any letter case or by its number from 1. The error lists the choices.
func (t *Table) ColumnNamed(given string) (string, error) {
	if t.Schema().HasField(given) {
		return given, nil
	}
	var found []string
	for i, f := range t.Schema().Fields() {
		if strings.EqualFold(f.Name, given) || strconv.Itoa(i+1) == given {
			found = append(found, f.Name)
		}
	}
	if len(found) != 1 {
		return "", t.noColumn(given)
	}
	return found[0], nil
}

func (t *Table) noColumn(name string) error {
	var all []string
	for _, f := range t.Schema().Fields() {
		all = append(all, f.Name)
	}
	return diag.Errorf(perfwarp.Place{File: t.file}, "no column is called %q; there are %q", name, all)
}

// RequireNumbers returns an [*perfwarp.Error] unless each name is that of one column, which
// holds numbers. It gives the line and column of the first cell that is no number.
// If [Read] kept such a column as text, as it does 007, it becomes numeric.
//
// With no names, it checks the columns that look numeric but are text.
func (t *Table) RequireNumbers(names ...string) error {
	for _, o := range t.origins {
		if len(names) == 0 && o.whyText != nil {
			return o.whyText
		}
	}
	for _, name := range names {
		switch at := t.Schema().FieldIndices(name); {
		case at == nil:
			return t.noColumn(name)
		case len(at) > 1:
			return diag.Errorf(perfwarp.Place{File: t.file}, "%d columns are called %q; give them different names", len(at), name)
		case column.Numeric(t.Column(at[0]).DataType()):
		case t.cells == nil:
			return diag.Errorf(perfwarp.Place{File: t.file}, "column %q holds %s, not numbers", name, t.Column(at[0]).DataType())
		default:
			if err := t.makeNumeric(at[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeNumeric reads column i again, as numbers.
func (t *Table) makeNumeric(i int) error {
	o := &t.origins[i]
	numbers, err := numberColumn(t.cells, o.col)
	if err != nil {
		return err
	}
	t.record.replace(i, unitOf(t.cells, o.col), numbers)
	o.whyText, o.versions = nil, false
	return nil
}

// Measurements returns the names of the numeric columns, less the given ones, empty
// ones, an index of pandas, time stamps, and a spreadsheet's serial numbers under a heading
// such as "date". A column that is text only for a last 0, as in 3.10 beside 3.9, becomes
// numeric. It returns an [*perfwarp.Error] if another column looks numeric but is text.
func (t *Table) Measurements(except ...string) (names []string, err error) {
	for i, o := range t.origins {
		if o.versions && !slices.Contains(except, t.ColumnName(i)) {
			if err := t.makeNumeric(i); err != nil {
				return nil, err
			}
		}
		switch name, a := t.ColumnName(i), t.Column(i); {
		case slices.Contains(except, name):
		case o.whyText != nil:
			return nil, o.whyText
		case o.index, a.NullN() == a.Len() && a.Len() > 0, !column.Numeric(a.DataType()), a.DataType().ID() == arrow.TIMESTAMP:
		case (name == "index" || name == "level_0") && arrow.IsInteger(a.DataType().ID()): // as reset_index leaves it
		case dateHeading.MatchString(name) && holdsSerials(a):
		default:
			names = append(names, name)
		}
	}
	return names, nil
}

// dateHeading matches a word for a date in a heading such as "run_date" or "StartDate".
var dateHeading = regexp.MustCompile(`(?i:(^|[^\pL])(dates?|datetime|day|datum|fecha|when|timestamp|created|submitted|started|ended|finished)($|[^\pL]))|\p{Ll}(Date|Day)`)

// holdsSerials reports whether all values of a numeric column are days from 1970 to
// 2099, as spreadsheets count them.
func holdsSerials(a arrow.Array) bool {
	const first, last = 25569, 73051
	values, _ := column.Float64s(a) // it is numeric
	return !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) && (v < first || v > last) })
}

// AsTyped returns the record with each column, other than the given ones, as the text
// of its cells, so that writing it changes no spelling. A given column of percentages
// is text too, with plain numbers that keep their sign. For Arrow IPC it is the record
// itself. The caller releases it.
func (t *Table) AsTyped(except ...string) arrow.Record {
	var columns column.Table
	for i, o := range t.origins {
		text := func(row int) string { return plain.Uncell(t.cells.Cell(row, o.col)) }
		switch excepted := slices.Contains(except, t.ColumnName(i)); {
		case t.cells == nil, !column.Numeric(t.Column(i).DataType()), excepted && unitOf(t.cells, o.col) == "":
			columns.Borrow(t.Record, i)
			continue
		case excepted:
			text = func(row int) string { return percentage(t.cells, row, o.col) }
		}
		columns.Add(t.ColumnName(i), "", stringColumn(nil, t.cells.Len(), text))
	}
	return columns.Record(t.Schema().Metadata().ToMap())
}

// Localized returns the names of the numeric columns that other programs would not
// read as they are typed, for a decimal comma, group marks or a percent sign.
func (t *Table) Localized() (names []string) {
	for i, o := range t.origins {
		for row := 0; t.cells != nil && column.Numeric(t.Column(i).DataType()) && row < t.cells.Len(); row++ {
			if number, _, _ := t.cells.Number(row, o.col); number != "" && number != t.cells.Cell(row, o.col) {
				names = append(names, t.ColumnName(i))
				break
			}
		}
	}
	return names
}
