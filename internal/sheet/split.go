package sheet

import (
	"errors"
	"strings"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// blanks is the separator that stands for any run of spaces and tabs.
const blanks = ' '

var errOpenQuote = diag.Truncatedf("a quote opens here and never closes")

// A splitter cuts text into rows of cells. A copy is a bookmark.
type splitter struct {
	rest string
	line int // of the start of rest, from 1
	sep  byte
	most int // cells in one row
}

// A row is one record of the text, which spans lines where a cell is quoted.
type row struct {
	line    int
	cells   []string
	tails   []uint32 // how much text is left at the start of each cell, or of the comment
	comment string   // the whole line, if it starts with "#"; it then has no cells
}

// filled returns the number of cells up to the last that has text.
func (r *row) filled() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// next reads a row into r, whose cells it reuses. There must be text left.
func (s *splitter) next(r *row) error {
	for len(s.rest) > 1 && s.rest[0] == '\n' { // spares each empty line the work of a row
		s.rest, s.line = s.rest[1:], s.line+1
	}
	*r = row{line: s.line, cells: r.cells[:0], tails: r.tails[:0]}
	s.skipSpaces()
	if s.rest != "" && (s.rest[0] == '#' || s.rest[0] == '`' && s.atFence()) {
		r.tails = append(r.tails, uint32(len(s.rest)))
		r.comment = s.until('\n')
		s.endLine()
		return nil
	}
	return s.cells(r)
}

// atFence reports whether the line is Markdown's fence around a pasted table.
func (s splitter) atFence() bool {
	language, ok := strings.CutPrefix(s.until('\n'), "```")
	return ok && !strings.ContainsAny(strings.TrimSpace(language), ",;\t ")
}

func (s *splitter) cells(r *row) error {
	for len(r.cells) < s.most {
		r.tails = append(r.tails, uint32(len(s.rest)))
		cell, err := s.cell()
		if err != nil {
			return err
		}
		r.cells = append(r.cells, cell)
		if s.rest == "" || s.endLine() {
			return nil
		}
		if s.sep != blanks {
			s.rest = s.rest[1:]
			s.skipSpaces()
		}
	}
	return diag.Limit("cells in one row", int64(s.most), "Limits.Threads")
}

// cell reads up to the next separator or line end, or past a run of blanks.
func (s *splitter) cell() (string, error) {
	if s.rest != "" && s.rest[0] == '"' {
		return s.quoted()
	}
	cell := s.until(s.sep)
	if n := len(cell); n > 0 && (cell[n-1] <= ' ' || cell[n-1] == 0xa0 || cell[0] == 0xc2) {
		cell = strings.Trim(cell, " \t\x00\u00a0")
	}
	if s.sep == blanks {
		s.skipSpaces()
	}
	return cell, nil
}

// until reads up to sep or the end of the line.
func (s *splitter) until(sep byte) string {
	text, i := s.rest, 0
	for ; i < len(text); i++ {
		if c := text[i]; c == sep || c <= '\r' && (c == '\n' || c == '\r' || c == '\t' && sep == blanks) {
			break
		}
	}
	s.rest = text[i:]
	return text[:i]
}

func (s *splitter) quoted() (string, error) {
	end := 1
	for {
		i := strings.IndexByte(s.rest[end:], '"')
		if i < 0 {
			return "", errOpenQuote
		}
		if end += i + 1; end == len(s.rest) || s.rest[end] != '"' {
			break
		}
		end++
	}
	start, cell := *s, s.rest[1:end-1]
	s.rest = s.rest[end:]
	breaks := strings.Count(cell, "\n")
	s.line += breaks
	closed := len(s.rest)
	if s.skipSpaces(); s.sep == blanks && len(s.rest) < closed || s.rest == "" || s.rest[0] == s.sep || s.rest[0] == '\n' || s.rest[0] == '\r' {
		return strings.ReplaceAll(strings.ReplaceAll(cell, `""`, `"`), "\r\n", "\n"), nil
	}
	if breaks > 0 {
		return "", errors.New("a quote opens here and closes in the middle of a cell on a later line")
	}
	*s = start // as in `"main" loop`, the quotes are part of the text
	cell = strings.TrimSpace(s.until(s.sep))
	s.skipSpaces()
	return cell, nil
}

func (s *splitter) skipSpaces() {
	for s.rest != "" && (s.rest[0] == ' ' || s.rest[0] == '\t' && s.sep != '\t') {
		s.rest = s.rest[1:]
	}
}

// endLine passes a line end of any convention, and reports whether one is next.
func (s *splitter) endLine() bool {
	if s.rest == "" || s.rest[0] != '\n' && s.rest[0] != '\r' {
		return false
	}
	if strings.HasPrefix(s.rest, "\r\n") {
		s.rest = s.rest[1:]
	}
	s.rest = s.rest[1:]
	s.line++
	return true
}

// split returns the cells of one line, or nil if its quotes are unpaired.
func (s splitter) split(line string) []string {
	var r row
	s.rest = line
	if s.skipSpaces(); s.cells(&r) != nil {
		return nil
	}
	return r.cells
}
