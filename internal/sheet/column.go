package sheet

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Kind says what the cells of a column hold, the missing ones aside.
type Kind int

// The kinds of column.
const (
	Empty   Kind = iota // no value at all
	Integer             // numbers that [Table.Int] reads
	Real                // numbers; [Table.Floats] still fails if one reads two ways
	Mixed               // mostly numbers; [Table.Floats] names the first that is not
	Text
)

// Kind returns the kind of a column.
func (t *Table) Kind(col int) Kind {
	numbers, words, whole := 0, 0, true
	const decisive = 1 << 16 // a lead of so many words spares the rest of a long column
	for row := 0; row < t.Len() && 2*words <= t.Len() && words-numbers < decisive; row++ {
		if whole {
			if _, ok := t.Int(row, col); ok {
				numbers++
				continue
			}
		}
		switch v, err := t.number(row, col); {
		case errors.Is(err, errNotNumber):
			words++
		case !math.IsNaN(v):
			numbers, whole = numbers+1, false
		}
	}
	switch {
	case words > 0 && words >= numbers:
		return Text
	case words > 0:
		return Mixed
	case numbers == 0:
		return Empty
	case whole:
		return Integer
	}
	return Real
}

// Float returns the number in a cell, or NaN if it is empty or says that it has
// no value, as "n/a", "NaN" and "#DIV/0!" do. "12.5%" is 12.5.
func (t *Table) Float(row, col int) (float64, error) {
	v, err := t.number(row, col)
	if err != nil {
		return 0, diag.Errorf(t.Place(row, col), "%.60q in column %.60q %w", t.Cell(row, col), t.Header[col], err)
	}
	return v, nil
}

// Floats returns [Table.Float] of each cell in a column.
func (t *Table) Floats(col int) ([]float64, error) {
	values := make([]float64, t.Len())
	for row := range values {
		var err error
		if values[row], err = t.Float(row, col); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Int returns the number in a cell with all its bits, if it is written without
// a fraction or an exponent and fits.
func (t *Table) Int(row, col int) (int64, bool) {
	cell, m := t.Cell(row, col), t.marks[t.shift+col]
	if !isBare(cell, comma) {
		if _, err := parse(cell, m); err != nil {
			return 0, false
		}
		cell = bare(cell, m)
	}
	v, err := strconv.ParseInt(cell, 10, 64)
	return v, err == nil
}

// Percent reports whether a cell of the column ends in a percent sign.
func (t *Table) Percent(col int) bool {
	for row := range t.Len() {
		if strings.HasSuffix(t.Cell(row, col), "%") {
			return true
		}
	}
	return false
}

func (t *Table) number(row, col int) (float64, error) {
	return parse(t.Cell(row, col), t.marks[t.shift+col])
}

// settleMarks gives each column the decimal mark that one of its own numbers
// proves, or else the one that the other columns agree on, or else the usual
// one for the separator. What is left is either, under which "1,234" is an error.
func (t *Table) settleMarks(sep byte) {
	t.marks = make([]mark, t.stride)
	doubts := make([]string, t.stride)
	var proven mark
	for col := range t.marks {
		t.marks[col], doubts[col] = t.provenMark(col)
		proven |= t.marks[col]
	}
	for col, m := range t.marks {
		switch pointed := strings.Contains(doubts[col], "."); {
		case m != 0:
		case doubts[col] == "", sep == ',' && pointed:
			t.marks[col] = point
		case proven == point, proven == comma:
			t.marks[col] = proven
		case sep == ',', sep != ';' && pointed:
			t.marks[col] = point
		default:
			t.marks[col] = either
		}
	}
}

// provenMark returns the mark of the first cell in a column that is a number
// under only one. Failing that, it returns a cell that reads two ways.
func (t *Table) provenMark(col int) (m mark, doubt string) {
	for row := range t.Len() {
		cell := t.Cell(row, col)
		if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
			continue
		}
		switch m := marksOf(cell); {
		case m == point, m == comma:
			return m, ""
		case m == either && !strings.Contains(doubt, ","):
			doubt = cell
		}
	}
	return 0, doubt
}
