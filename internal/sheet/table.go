package sheet

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Table is a rectangle of text cells under a header. Rows and columns count
// from 0. It is safe for concurrent use.
type Table struct {
	Header   []string // "" for a column without a name
	Headless bool     // whether the file has no header
	Units    []string // the row of units below the header, without empty cells at its end; or nil
	Comments []string // the "#" lines above the header, without the "#"
	Warnings []perfwarp.Warning

	file   string
	stride int      // cells stored for each row
	text   string   // the cells, row by row
	ends   []uint32 // cell i is text[ends[i]:ends[i+1]]
	lines  []uint32 // the line number of each row
	marks  []mark   // the decimal mark of each column
}

// Len returns the number of rows below the header.
func (t *Table) Len() int { return len(t.lines) }

// Cell returns the text of a cell, without its quotes or the spaces outside them. The
// text shares the table's memory, so clone it if it must outlive a large table.
func (t *Table) Cell(row, col int) string {
	i := row*t.stride + col
	return t.text[t.ends[i]:t.ends[i+1]]
}

// Place returns where a cell stands in the file.
func (t *Table) Place(row, col int) perfwarp.Place {
	return perfwarp.Place{File: t.file, Line: int64(t.lines[row]), Column: col + 1}
}

// Fault returns an error that quotes a cell and its column. The text of cause completes
// the sentence, as in "is not a number".
func (t *Table) Fault(row, col int, cause error) error {
	return diag.Errorf(t.Place(row, col), "%.60q in column %.60q %w", t.Cell(row, col), t.Header[col], cause)
}

// Column returns the index of the first of the names that is in the header, or -1. An
// exact match is preferred to one that has only the same [Key].
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		col, key := slices.Index(t.Header, name), Key(name)
		if col < 0 && key != "" {
			col = slices.IndexFunc(t.Header, func(have string) bool { return Key(have) == key })
		}
		if col >= 0 {
			return col
		}
	}
	return -1
}

var totalLabel = regexp.MustCompile(`^(?i)(grand )?(total[es]?|totaal|sum(a|me)?|somme|gesamt):?$`)

// CheckTotals returns an error if the first or last row is labelled as a total and its
// numbers are the sums of the other rows. Only the user can tell whether such a row is
// data.
func (t *Table) CheckTotals() error {
	for _, row := range []int{0, t.Len() - 1} {
		for col := 0; col < len(t.Header) && t.Len() > 2; col++ {
			if label := t.Cell(row, col); totalLabel.MatchString(label) && t.holdsSums(row, Key(label) == "sum") {
				return t.Fault(row, col, errors.New("labels a row that holds the sums of the others; delete the row, or rename it if it is data"))
			}
		}
	}
	return nil
}

// holdsSums reports whether some number in a row is the sum of the rest of its column.
// If each is set, all the numbers in the row must be.
func (t *Table) holdsSums(row int, each bool) (found bool) {
	for col := range t.Header {
		stated, err := t.Float(row, col)
		if err != nil || math.IsNaN(stated) || stated == 0 {
			continue
		}
		sum := -stated
		for other := range t.Len() {
			if v, _ := t.Float(other, col); !math.IsNaN(v) {
				sum += v
			}
		}
		if math.Abs(stated-sum) <= 0.005*math.Abs(stated) { // the parts may each be rounded
			found = true
		} else if each {
			return false
		}
	}
	return found
}

// Key returns the letters and digits of a label in lower case, so that
// "Run_Setup" and "RUN SETUP" have one key.
func Key(label string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, label)
}
