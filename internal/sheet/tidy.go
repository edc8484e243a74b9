package sheet

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// tidy hides the rows and columns that are not data, and names the columns.
func (p *parser) tidy() {
	t := p.table
	for n := len(t.Header); n > 1 && t.Header[n-1] == "" && t.isBlank(n-1); n-- {
		t.Header = t.Header[:n-1]
	}
	if p.opts.DropTotals {
		p.dropTotal()
	}
	if !t.Headless && len(t.Header) > 1 && (t.Header[0] == "" || t.Header[0] == "Unnamed: 0") && t.Kind(0) == Integer {
		p.warnings.Addf(p.at(0), "skipped the first column, an index without a name")
		t.Header, t.shift = t.Header[1:], 1
	}
	for col, name := range t.Header {
		if t.Header[col] = strings.Clone(strings.TrimSpace(name)); t.Header[col] == "" {
			t.Header[col] = "column" + strconv.Itoa(col+1)
		}
	}
}

func (t *Table) isBlank(col int) bool {
	for row := range t.Len() {
		if t.Cell(row, col) != "" {
			return false
		}
	}
	return true
}

func (p *parser) dropTotal() {
	switch t, last := p.table, p.table.Len()-1; {
	case last < 1:
	case t.IsTotal(last):
		p.warnings.Addf(p.at(int(t.lines[last])), "skipped a row of totals")
		t.lines = t.lines[:last]
	case t.IsTotal(0):
		p.warnings.Addf(p.at(int(t.lines[0])), "skipped a row of totals")
		t.lines, t.tails = t.lines[1:], t.tails[t.stride:]
	case t.totalLabel(last) >= 0:
		p.warnings.Addf(p.at(int(t.lines[last])), "the last row is labelled as a total but is not the sum of the others, so it is kept")
	}
}

var totalWords = []string{"total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "totaal", "somme", "suma"}

// totalLabel returns the column in which a row is labelled as a total, or -1.
func (t *Table) totalLabel(row int) int {
	for col := range t.Header {
		if slices.Contains(totalWords, Key(t.Cell(row, col))) {
			return col
		}
	}
	return -1
}

// IsTotal reports whether a row is labelled as a total, and either has that
// label in a column of numbers or holds the sum of some column's other rows.
func (t *Table) IsTotal(row int) bool {
	label := t.totalLabel(row)
	if label < 0 {
		return false
	}
	for col := range t.Header {
		sum, ok := t.sumWithout(row, col)
		if !ok {
			continue
		}
		// The parts may each be rounded.
		if stated, err := t.Float(row, col); col == label || err == nil && math.Abs(stated-sum) <= 0.005*math.Abs(sum) {
			return true
		}
	}
	return false
}

func (t *Table) sumWithout(skip, col int) (sum float64, ok bool) {
	for row := range t.Len() {
		if row == skip {
			continue
		}
		v, err := t.number(row, col)
		if err != nil {
			return 0, false
		}
		if !math.IsNaN(v) {
			sum, ok = sum+v, true
		}
	}
	return sum, ok
}
