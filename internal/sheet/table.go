package sheet

import (
	"strings"
	"unicode"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// A Table is a rectangle of text cells under a header. Rows and columns count
// from 0. It is safe for concurrent use.
type Table struct {
	Header   []string // a column without a name is called column1, column2, ...
	Headless bool     // the file has no header
	Comments []string // the "#" lines above the first row, without the "#"
	Warnings []diag.Warning

	file   string
	text   string // below the header, as it is in the file
	sep    byte
	tails  []uint32 // cell i starts tails[i] bytes before the end of text
	lines  []uint32 // of each row
	stride int      // cells stored for each row
	shift  int      // leading cells of each row that are hidden
	marks  []mark   // of each stored column
}

// Len returns the number of rows below the header.
func (t *Table) Len() int { return len(t.lines) }

// Cell returns the text of a cell, without its quotes or the spaces outside
// them. It shares the table's memory, so clone what outlives a large table.
func (t *Table) Cell(row, col int) string {
	s := splitter{rest: t.text[len(t.text)-int(t.tails[row*t.stride+t.shift+col]):], sep: t.sep}
	cell, _ := s.cell() // it was read once before
	return cell
}

// Place returns where a cell stands in the file.
func (t *Table) Place(row, col int) diag.Place {
	return diag.Place{File: t.file, Line: int64(t.lines[row]), Column: t.shift + col + 1}
}

// Column returns the column with the first of the names that the header has,
// or -1. An exact match goes before one by [Key].
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		loose, key := -1, Key(name)
		for col, have := range t.Header {
			if have == name {
				return col
			}
			if loose < 0 && key != "" && Key(have) == key {
				loose = col
			}
		}
		if loose >= 0 {
			return loose
		}
	}
	return -1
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
