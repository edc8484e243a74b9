package plain

import (
	"regexp"
	"strconv"
	"strings"
)

// AppendCSV appends s as one cell of a CSV file, and escapes whatever a terminal or a
// spreadsheet would act on. Unlike encoding/csv, it also quotes other separators,
// comment marks and outer blanks, for the sake of readers that guess the dialect.
func AppendCSV(b []byte, s string) []byte {
	s = Text(s)
	if strings.TrimRight(s, "0123456789.,%") != "-" { // A dash, or a negative number in any spelling, is not a formula.
		s = Cell(s)
	}
	if !strings.ContainsAny(s, ",;\t\"\n") && !strings.HasPrefix(s, "#") && strings.TrimSpace(s) == s {
		return append(b, s...)
	}
	b = append(b, '"')
	b = append(b, strings.ReplaceAll(s, `"`, `""`)...)
	return append(b, '"')
}

// Row returns some cells as one line of a CSV file; see [AppendCSV].
func Row(cells ...string) string {
	var b []byte
	for i, cell := range cells {
		if i > 0 {
			b = append(b, ',')
		}
		b = AppendCSV(b, cell)
	}
	return string(b) + "\n"
}

// Cell returns s with an apostrophe before it if a spreadsheet would take it
// for a formula. A number stays as it is. [Uncell] is its inverse.
func Cell(s string) string {
	if formula(strings.TrimLeft(s, "'")) {
		return "'" + s
	}
	return s
}

// liveCell finds where a reader that knows no comments would see a cell start
// with a formula or a quote.
var liveCell = regexp.MustCompile(`([,;] *)(["=+\-@])`)

// Comment returns s as a whole comment line of a CSV file. An apostrophe keeps any
// part of it from opening a formula or a quoted cell in a spreadsheet.
func Comment(s string) string { return "# " + liveCell.ReplaceAllString(Line(s), "$1'$2") + "\n" }

// Uncell removes the apostrophe that [Cell] added.
func Uncell(s string) string {
	if strings.HasPrefix(s, "'") && formula(strings.TrimLeft(s, "'")) {
		return s[1:]
	}
	return s
}

func formula(s string) bool {
	if s == "" {
		return false
	}
	if s[0] == '\t' || s[0] == '\r' {
		return true
	}
	s = strings.TrimLeft(s, " ")
	if s == "" || !strings.ContainsRune("=+-@", rune(s[0])) {
		return false
	}
	_, err := strconv.ParseFloat(s, 64)
	return err != nil
}
