package sheet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options say what the caller knows about a table.
type Options struct {
	Name        string // the name of the file, for use in errors
	KeepPartial bool   // drop a last row that is cut short, with a warning
	// Limits.DocumentBytes limits the size of the text, and an eighth of it limits the
	// number of cells. A sixteenth of Limits.Threads limits the cells in one row.
	Limits perfwarp.Limits
	// HasHeader takes the first row for the header even if it holds numbers.
	HasHeader bool
}

var declaredSeparator = regexp.MustCompile(`^(?i)"?sep=([\t ,;|:])["\t ,;|:]*\n`)

const (
	cutWarning = "the file is cut short: only the rows above this line are read"
	howToSave  = `save it as UTF-8, which a spreadsheet calls "CSV UTF-8"`
)

// Read reads a whole table. A header alone gives a table of no rows.
func Read(ctx context.Context, r io.Reader, opts Options) (*Table, error) {
	opts.Limits = opts.Limits.OrDefault()
	opts.Limits.DocumentBytes = min(opts.Limits.DocumentBytes, math.MaxInt32) // offsets have 32 bits
	p := parser{Table: &Table{file: opts.Name}, opts: opts}
	text, err := p.readText(r)
	if err != nil {
		return nil, err
	}
	if err := p.readHeader(text); err != nil {
		return nil, err
	}
	if err := p.readRows(ctx); err != nil {
		return nil, err
	}
	p.text = unsafe.String(unsafe.SliceData(p.kept), len(p.kept)) // nothing else holds these bytes
	p.settleMarks(p.scanner.csv.Comma)
	p.Warnings = p.warnings.List()
	return p.Table, nil
}

type parser struct {
	*Table
	opts Options
	// kept holds the cells that have been read so far. They overwrite the lines that
	// they came from, which are longer, so a large table is in memory only once.
	kept     []byte
	scanner  *scanner
	warnings diag.Warnings
}

func (p *parser) at(line int) perfwarp.Place { return perfwarp.Place{File: p.file, Line: int64(line)} }

// readText returns the text of a table, with LF at the ends of its lines.
func (p *parser) readText(r io.Reader) ([]byte, error) {
	decoded, err := input.Text(r, p.opts.Limits)
	if err != nil {
		return nil, diag.At(p.at(0), err)
	}
	head := slices.Clone(input.Head(decoded))
	data, err := input.ReadAll(decoded, p.opts.Limits)
	if err != nil {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
		place := p.at(1 + bytes.Count(data, []byte("\n")))
		if !errors.Is(err, perfwarp.ErrTruncated) || !p.opts.KeepPartial || len(data) == 0 {
			return nil, diag.At(place, err)
		}
		p.warnings.Addf(place, cutWarning)
	}
	data = UnixLines(data)
	if len(data) > 128<<20 {
		runtime.GC() // The collector would otherwise size the heap by the copies that reading has made.
	}
	first, _, _ := bytes.Cut(head, []byte("\n"))
	switch kind := input.Detect(first); {
	case kind == input.OtherBinary:
		return nil, diag.At(p.at(0), diag.Formatf("this is not text; if it is a table, %s", howToSave))
	case kind != input.OtherText && kind != input.Empty, input.Detect(head) == input.Empty:
		return nil, input.WrongKind(p.file, head, "a table")
	}
	if utf8.Valid(data) {
		return data, nil
	}
	line := 1 + bytes.Count(data[:bytes.IndexRune(data, utf8.RuneError)], newline)
	return nil, diag.Errorf(p.at(line), "this line is not valid text; %s", howToSave)
}

// UnixLines returns text with LF in the place of each CRLF and each CR.
func UnixLines(text []byte) []byte {
	for _, end := range []string{"\r\n", "\r"} {
		if bytes.Contains(text, []byte(end)) {
			text = bytes.ReplaceAll(text, []byte(end), newline)
		}
	}
	return text
}

// readHeader settles the separator and the header, and leaves the scanner at the first row of data.
func (p *parser) readHeader(text []byte) error {
	separators, line := "\t;, ", 1
	if m := declaredSeparator.FindSubmatch(text); m != nil {
		separators, text, line = string(m[1]), text[len(m[0]):], 2
	}
	var last []byte // the comment that may be the header
	lastLine := 0
	for ; len(text) > 0 && (text[0] == '#' || text[0] == '\n'); line++ {
		var comment []byte
		comment, text, _ = bytes.Cut(text, newline)
		if len(comment) > 0 {
			last, lastLine = comment, line
			p.addComment(string(comment))
		}
	}
	top := sniff(text, line, separators, p.opts.Limits)
	p.scanner = newScanner(text, line, top.sep, p.opts.Limits)
	if len(top.rows) == 0 {
		r, err := p.scanner.next()
		return diag.At(p.at(r.line), cmp.Or(err, diag.Formatf("this holds only comments or empty rows, not a table")))
	}
	i := top.titles()
	for _, title := range top.rows[:i] {
		p.warnings.Addf(p.at(title.line), "skipped the title row %.60q", strings.Join(title.cells, " "))
	}
	first := top.rows[i]
	if !p.opts.HasHeader && top.isData(i) {
		if numbering.MatchString(strings.Join(first.cells, " ")) && last == nil {
			return diag.Errorf(p.at(first.line), "this row may be data, or the numbers that pandas gives to columns; give the columns names")
		}
		return p.headerAbove(first, last, lastLine)
	}
	p.Header = slices.Concat(first.cells, make([]string, first.width-len(first.cells)))
	for { // The sample has read these rows without an error.
		r, _ := p.scanner.next()
		if r.line == first.line {
			return nil
		}
		p.addComment(r.comment)
	}
}

func (p *parser) addComment(line string) {
	const most = 1 << 16
	if line != "" && len(p.Comments) < most {
		p.Comments = append(p.Comments, strings.TrimSpace(line[1:]))
	}
}

// headerAbove names the columns of a table that starts with data. NumPy and gnuplot
// write the names as the last comment.
func (p *parser) headerAbove(first row, comment []byte, line int) error {
	names, _ := p.scanner.split(bytes.TrimLeft(comment[:min(len(comment), 1<<20)], "# "))
	if len(names) > 1 && names[0] == "" {
		names[0] = "#" // the heading of a column that numbers the rows
	}
	numeric := slices.ContainsFunc(names, looksNumeric)
	switch {
	case len(names) == first.width && !numeric:
		p.Header = slices.Clone(names)
	case len(names) == first.width && !bytes.HasPrefix(comment, []byte("# ")):
		return diag.At(p.at(line), errCommentOrRow)
	default:
		p.Header, p.Headless = make([]string, first.width), true
		p.warnings.Addf(p.at(first.line), "the first row holds numbers, so it is read as data and not as a header")
	}
	return nil
}

var errCommentOrRow = errors.New("this line may be a comment or a row; delete it, or put quotes around its first cell")

func (p *parser) readRows(ctx context.Context) error {
	s, width := p.scanner, len(p.Header)
	named := width
	p.stride = width
	for named > 1 && p.Header[named-1] == "" {
		named--
	}
	mostCells := int(p.opts.Limits.DocumentBytes / 8)
	rows := min(bytes.Count(s.rest, newline)+1, len(s.rest)/width+1, mostCells/width)
	p.lines, p.ends = make([]uint32, 0, rows), make([]uint32, 1, 1+rows*width)
	p.kept = s.rest[:0]
	ended := bytes.HasSuffix(s.rest, newline)
	used := named
	defer func() { p.Header = p.Header[:used] }() // A separator at the end of each line does not add a column.
	for n := 0; ; n++ {
		if n%(1<<14) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r, err := s.next()
		last := len(s.rest) == 0 && !ended
		switch {
		case err != nil:
		case len(r.cells) == 0:
			return nil
		case p.skips(r):
			continue
		case strings.HasPrefix(r.comment, "# "):
			err = errCommentOrRow
		case r.width < named || p.Headless && r.width < width || len(r.cells) > width:
			err = p.ragged(r, last)
		case len(p.ends)+width > mostCells+1:
			err = diag.Limit("cells in one table", int64(mostCells), "Limits.DocumentBytes")
		case last:
			p.warnings.Addf(p.at(r.line), "the last line has no line end, so its last cell may be cut short")
		}
		if errors.Is(err, perfwarp.ErrTruncated) && p.opts.KeepPartial {
			p.warnings.Addf(p.at(r.line), cutWarning)
			return nil
		}
		if err != nil {
			return diag.At(p.at(r.line), err)
		}
		p.add(r)
		used = max(used, len(r.cells))
	}
}

func (p *parser) add(r row) {
	for col := range p.stride {
		if col < len(r.cells) {
			p.kept = append(p.kept, r.cells[col]...)
		}
		p.ends = append(p.ends, uint32(len(p.kept)))
	}
	p.lines = append(p.lines, uint32(r.line))
}

// skips reports whether r is not a row of data, and warns if so. A line such as "#pragma
// omp,3" is data if it has as many cells as the table.
func (p *parser) skips(r row) bool {
	prose := strings.HasPrefix(r.comment, "# ") && (p.scanner.csv.Comma == blanks || !r.holdsNumbers())
	switch {
	case r.comment != "" && (r.width != len(p.Header) || prose):
		p.warnings.Addf(p.at(r.line), "skipped the comment %.60q", r.comment)
	case p.Len() == 0 && p.Units == nil && r.isUnits():
		p.Units = slices.Clone(r.cells)
		p.warnings.Addf(p.at(r.line), "skipped a row of units")
	case len(r.cells) > 1 && slices.Equal(r.cells, p.Header) && !r.holdsNumbers():
		p.warnings.Addf(p.at(r.line), "skipped a repetition of the header")
	default:
		return false
	}
	return true
}

// ragged returns the error for a row with the wrong number of cells.
func (p *parser) ragged(r row, last bool) error {
	sep, width := p.scanner.csv.Comma, len(p.Header)
	text := strings.Join(r.cells[:min(len(r.cells), 60)], string(sep))
	problem := fmt.Sprintf("the row %.60q has %d cells, but the table has %d columns", text, r.width, width)
	switch {
	case r.width < width && last:
		return diag.Truncatedf("%s", problem)
	case r.width > width && sep == ',' && width == 1:
		return fmt.Errorf(`%s; if that is a decimal comma, add a first line "sep=;"`, problem)
	case r.width > width && sep == ',':
		return fmt.Errorf("%s; a comma inside a number or a name needs quotes around the cell", problem)
	}
	return errors.New(problem)
}
