package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// blanks is the separator that stands for any run of spaces and tabs.
const blanks = ' '

var newline = []byte("\n")

// A row is one record of the text. It spans lines where a quoted cell does.
type row struct {
	line    int
	cells   []string // without the empty cells at the end
	width   int      // the number of cells, including those empty ones
	comment string   // the whole line, if it starts with "#"
}

// A scanner yields the rows of a text that are not empty. It gives encoding/csv
// one line at a time, so that a stray quote cannot swallow the rows below it.
type scanner struct {
	rest    []byte
	line    int // the number of the line at which rest starts, from 1
	most    int // the limit on the cells in one row
	longest int // the limit on the bytes in one line

	buf    []byte // the line that csv reads
	source bytes.Reader
	csv    *csv.Reader
}

func newScanner(text []byte, line int, sep rune, limits perfwarp.Limits) *scanner {
	s := &scanner{rest: text, line: line, most: max(limits.Threads/16, min(limits.Threads, 1024)), longest: limits.LineBytes}
	s.csv = csv.NewReader(&s.source)
	s.csv.Comma, s.csv.TrimLeadingSpace = sep, sep != '\t'
	s.csv.FieldsPerRecord, s.csv.LazyQuotes, s.csv.ReuseRecord = -1, true, true
	return s
}

// next returns the next row, whose cells are valid until the next call. At the end
// of the text it returns a row without cells.
func (s *scanner) next() (r row, err error) {
	for len(r.cells) == 0 && err == nil {
		for ; len(s.rest) > 0 && (s.rest[0] == '\n' || s.rest[0] == ' '); s.rest = s.rest[1:] {
			if s.rest[0] == '\n' {
				s.line++
			}
		}
		line, rest, _ := bytes.Cut(s.rest, newline)
		r = row{line: s.line}
		switch {
		case len(line) == 0:
			return r, nil
		case len(line) > s.most && bytes.Count(line, []byte{byte(s.csv.Comma)}) >= s.most:
			return r, diag.Limit("cells in one row", int64(s.most), "Limits.Threads")
		case len(line) > s.longest:
			return r, diag.Limit("bytes in one line", int64(s.longest), "Limits.LineBytes")
		case line[0] == '#':
			r.comment = string(line)
		}
		cells, open := s.split(line)
		if open && r.comment == "" {
			cells, err = s.splitLines()
		} else {
			s.rest, s.line = rest, s.line+1
		}
		r.cells, r.width = cells, len(cells)
		for len(r.cells) > 0 && r.cells[len(r.cells)-1] == "" {
			r.cells = r.cells[:len(r.cells)-1]
		}
	}
	return r, err
}

// split returns the cells of one line, without the spaces outside their quotes,
// and whether the last has a quote that is still open.
func (s *scanner) split(line []byte) (cells []string, open bool) {
	if s.csv.Comma == blanks {
		line = bytes.ReplaceAll(line, []byte("\t"), []byte(" "))
	}
	s.buf = append(append(s.buf[:0], bytes.TrimRight(line, " ")...), '\n')
	s.source.Reset(s.buf)
	cells, _ = s.csv.Read() // with lazy quotes, only an empty line fails
	open = len(cells) > 0 && strings.HasSuffix(cells[len(cells)-1], "\n")
	for i, cell := range cells {
		if n := len(cell); n == 0 || int8(cell[0]) > ' ' && int8(cell[n-1]) > ' ' {
			continue // both ends are visible ASCII
		}
		if _, column := s.csv.FieldPos(i); s.buf[column-1] != '"' {
			cells[i] = strings.TrimFunc(cell, isPadding)
		}
	}
	return cells, open
}

func isPadding(r rune) bool { return r == ' ' || r == '\t' || r == 0 || r == '\u00a0' }

// splitLines reads a row in which a quoted cell spans lines. Its quotes must follow RFC
// 4180 strictly.
func (s *scanner) splitLines() ([]string, error) {
	strict := csv.NewReader(bytes.NewReader(s.rest))
	strict.Comma, strict.TrimLeadingSpace = s.csv.Comma, s.csv.TrimLeadingSpace
	cells, err := strict.Read()
	read := s.rest[:strict.InputOffset()]
	s.rest, s.line = s.rest[len(read):], s.line+bytes.Count(read, newline)
	switch {
	case err != nil && len(s.rest) == 0 && bytes.Count(read, []byte(`"`))%2 == 1:
		return nil, diag.Truncatedf("a quote opens here and never closes")
	case err != nil:
		return nil, errors.New("a quote opens a cell here but does not close at its end; quote the whole cell, and double the quotes within it")
	}
	return cells, nil
}

func (r row) holdsNumbers() bool { return slices.ContainsFunc(r.cells, looksNumeric) }
