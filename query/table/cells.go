package table

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// numberColumn returns a column as the narrowest of int64, uint64 and float64 that
// holds it, or the error of its first cell that is no number. The result is in Go's
// memory, and needs no release.
func numberColumn(cells *sheet.Table, col int) (arrow.Array, error) {
	if cells.Len() > 0 { // so that a column of names costs no memory here
		if _, err := cells.Float(0, col); err != nil {
			return nil, err
		}
	}
	if err := checkPercents(cells, col); err != nil {
		return nil, err
	}
	if a := integers(cells, col, arrow.PrimitiveTypes.Int64, strconv.ParseInt); a != nil {
		return a, nil
	}
	if a := integers(cells, col, arrow.PrimitiveTypes.Uint64, strconv.ParseUint); a != nil {
		return a, nil
	}
	values := make([]float64, cells.Len())
	for row := range values {
		var err error
		if values[row], err = cells.Float(row, col); err != nil {
			return nil, err
		}
	}
	return column.WrapFloat64s(values), nil
}

// integers returns nil unless a column has values and parse reads them all.
func integers[T int64 | uint64](cells *sheet.Table, col int, t arrow.DataType, parse func(string, int, int) (T, error)) arrow.Array {
	var values []T
	var valid []bool
	for row := range cells.Len() {
		v, err := parse(cells.Cell(row, col), 10, 64)
		if err != nil { // it may be missing, or have group marks
			number, _, bad := cells.Number(row, col)
			if bad == nil && number == "" {
				continue
			}
			v, err = parse(number, 10, 64)
			if bad != nil || err != nil {
				return nil
			}
		}
		if values == nil {
			values, valid = make([]T, cells.Len()), make([]bool, cells.Len())
		}
		values[row], valid[row] = v, true
	}
	if values == nil {
		return nil
	}
	return column.Wrap(t, values, func(row int) bool { return valid[row] })
}

// firstRow returns the first row whose cell in a column passes a test, or -1.
func firstRow(cells *sheet.Table, col int, test func(cell string) bool) int {
	for row := range cells.Len() {
		if test(cells.Cell(row, col)) {
			return row
		}
	}
	return -1
}

func unitOf(cells *sheet.Table, col int) string {
	if firstRow(cells, col, func(cell string) bool { return strings.HasSuffix(cell, "%") }) >= 0 {
		return "%"
	}
	return ""
}

// percentage returns a cell as a plain number with a percent sign, or "" if it has no value.
func percentage(cells *sheet.Table, row, col int) string {
	if number, _, _ := cells.Number(row, col); number != "" {
		return number + "%"
	}
	return ""
}

// checkPercents refuses 0.3 among percentages, as it may mean 30%.
func checkPercents(cells *sheet.Table, col int) error {
	if unitOf(cells, col) == "" {
		return nil
	}
	row := firstRow(cells, col, func(cell string) bool { return !strings.HasSuffix(cell, "%") && strings.ContainsAny(cell, "123456789") })
	if row < 0 {
		return nil
	}
	return cells.Fault(row, col, errors.New("lacks the percent sign that other cells of the column have"))
}

// holdsIDs reports whether a column has whole numbers that would lose digits:
// leading zeros, or more than fit in 64 bits.
func holdsIDs(cells *sheet.Table, col int) bool {
	return firstRow(cells, col, func(cell string) bool {
		if len(cell) < 2 || cell[0] != '0' && len(cell) < 20 || strings.ContainsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }) {
			return false
		}
		_, err := strconv.ParseUint(cell, 10, 64)
		return cell[0] == '0' || err != nil
	}) >= 0
}

// whyText returns why a column that looks numeric is kept as text, or nil. The fault is the
// error that [numberColumn] returned for it.
func whyText(cells *sheet.Table, col int, fault error) error {
	switch {
	case fault != nil && (cells.MostlyNumbers(col) || firstRow(cells, col, isAccountants) >= 0):
		return fault
	case fault != nil:
		return nil
	case cells.MayBeLists(col):
		row := firstRow(cells, col, func(cell string) bool { return strings.Contains(cell, ",") })
		return cells.Fault(row, col, errors.New("may be a list or a fraction; if it is a fraction, save the table with semicolons or with decimal points"))
	}
	const longest = len("10.100") // of a version
	short := make(map[string]bool)
	row := firstRow(cells, col, func(cell string) bool {
		if len(cell) > longest || !strings.Contains(cell, ".") || strings.HasSuffix(strings.TrimRight(cell, "0"), ".") {
			return false
		}
		short[cell] = true
		return short[cell+"0"] || strings.HasSuffix(cell, "0") && short[cell[:len(cell)-1]]
	})
	if row < 0 {
		return nil
	}
	return cells.Fault(row, col, errors.New("differs from an earlier cell only by a last 0, as versions do; if they are numbers, write them alike"))
}

var (
	version        = regexp.MustCompile(`^\d{1,2}(\.\d{1,2})?$`)
	tenthVersion   = regexp.MustCompile(`^\d{1,2}\.[1-9]0$`)
	versionHeading = regexp.MustCompile(`(?i:(^|[^\pL])(versions?|ver|release)($|[^\pL]))|\p{Ll}Version`)
)

// checkVersions returns an error for a cell of a numeric column that may be a version and
// would lose its last 0. That 0 is no padding if a shorter cell has only one decimal.
func checkVersions(cells *sheet.Table, col int) error {
	isOther := func(cell string) bool { return strings.ContainsAny(cell, "0123456789") && !version.MatchString(cell) }
	if firstRow(cells, col, isOther) >= 0 {
		return nil
	}
	row := firstRow(cells, col, tenthVersion.MatchString)
	if row < 0 {
		return nil
	}
	isUnpadded := func(cell string) bool {
		_, decimals, _ := strings.Cut(cell, ".")
		return len(decimals) == 1 && len(cell) != len(cells.Cell(row, col)) // 12.5 and 9.50 both have three digits.
	}
	if firstRow(cells, col, isUnpadded) < 0 && !versionHeading.MatchString(cells.Header[col]) {
		return nil
	}
	return cells.Fault(row, col, errors.New("may be a version, and as a number would lose its last 0"))
}

// isAccountants recognises the negative numbers (12.5) and 12.5-.
func isAccountants(cell string) bool {
	digits, bracketed := strings.CutPrefix(cell, "(")
	rest := strings.TrimLeft(digits, "0123456789.,")
	return len(rest) < len(digits) && (bracketed && rest == ")" || !bracketed && rest == "-")
}

// countsRows reports whether a column is 0, 1, 2, ... or 1, 2, 3, ...
func countsRows(cells *sheet.Table, col int) bool {
	next := 0
	if cells.Len() > 0 && cells.Cell(0, col) == "1" {
		next = 1
	}
	return firstRow(cells, col, func(cell string) bool {
		next++
		return cell != strconv.Itoa(next-1)
	}) < 0
}

func textColumn(mem memory.Allocator, cells *sheet.Table, col int, budget *input.Budget) (arrow.Array, error) {
	const nameBytes = 128 // in the index and the list, as they grow
	var names []string
	index, indices := map[string]int32{"": -1}, make([]int32, cells.Len())
	for row := range indices {
		name := plain.Uncell(cells.Cell(row, col))
		at, ok := index[name]
		if !ok {
			if err := budget.Spend(nameBytes+2*len(name), "distinct texts in a table"); err != nil {
				return nil, diag.At(cells.Place(row, col), err)
			}
			at = int32(len(names))
			index[name], names = at, append(names, name)
		}
		indices[row] = at
	}
	return column.Text(mem, names, indices), nil
}

// stringColumn returns a column without a dictionary, for texts that seldom repeat.
func stringColumn(mem memory.Allocator, rows int, text func(row int) string) arrow.Array {
	b := array.NewStringBuilder(column.Allocator(mem))
	defer b.Release()
	b.Reserve(rows)
	for row := range rows {
		b.Append(text(row))
	}
	return b.NewArray()
}
