package sheet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// Options say what the caller knows about a table. The zero value guesses.
type Options struct {
	Name        string // of the file, in errors
	KeepPartial bool   // drop a last row that is cut short, with a warning
	// Limits bound the text by DocumentBytes, its cells by an eighth of that,
	// and the cells of one row by a sixteenth of Threads.
	Limits input.Limits
	// HasHeader takes the first row for the header even if it holds numbers.
	HasHeader bool
	// DropTotals drops a first or last row that is labelled as a total and
	// holds the sum of a column. Otherwise it stays, and [Table.IsTotal] tells.
	DropTotals bool
}

// ReadFile is [Read] for the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// Read reads a whole table. A header alone gives a table of no rows.
func Read(ctx context.Context, r io.Reader, opts Options) (*Table, error) {
	opts.Limits = opts.Limits.OrDefault()
	opts.Limits.DocumentBytes = min(opts.Limits.DocumentBytes, math.MaxInt32) // offsets have 32 bits
	p := parser{opts: opts, table: &Table{file: opts.Name}}
	text, err := readText(r, opts)
	if err := p.keepWholeLines(text, err); err != nil {
		return nil, err
	}
	body, err := p.readHeader(splitter{rest: text, line: 1, most: max(opts.Limits.Threads/16, min(opts.Limits.Threads, 1024))})
	if err != nil {
		return nil, err
	}
	if err := p.readRows(ctx, body); err != nil {
		return nil, err
	}
	p.table.settleMarks(body.sep)
	p.tidy()
	p.table.Warnings = p.warnings.List()
	return p.table, nil
}

func readText(r io.Reader, opts Options) (string, error) {
	br, err := input.Text(r, opts.Limits)
	if err != nil {
		return "", err
	}
	head := slices.Clone(input.Head(br))
	if kind := input.Detect(head); kind != input.OtherText && !startsTable(head, kind) {
		if _, err := br.Peek(1); err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		return "", input.WrongKind(opts.Name, head, "a table")
	}
	data, err := input.ReadUTF8(input.Sized{Reader: br, Size: input.SizeOf(r)}, opts.Limits)
	return unsafe.String(unsafe.SliceData(data), len(data)), err //nolint:gosec // nothing else holds data
}

// keepWholeLines decides on the error that ended text, such as a cut in its gzip stream.
func (p *parser) keepWholeLines(text string, err error) error {
	if !errors.Is(err, diag.ErrTruncated) {
		return diag.At(p.at(0), err)
	}
	place := p.at(1 + strings.Count(text, "\n"))
	if !p.opts.KeepPartial || text == "" {
		return diag.At(place, err)
	}
	p.warnings.Addf(place, cutWarning)
	return nil
}

const cutWarning = "the file is cut short: only the rows above this line are read"

// startsTable reports whether a text only seems to be of another kind because
// of its first column's name, such as "event_type", or of NULs that pad a cell.
func startsTable(head []byte, kind input.Kind) bool {
	first, _, _ := strings.Cut(string(head), "\n")
	doubtful := kind == input.ParaverPCF || kind == input.ParaverRow || kind == input.Parquet || kind == input.OtherBinary
	control := func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' }
	return doubtful && strings.ContainsAny(first, ",;\t") && !strings.ContainsFunc(first, control)
}

type parser struct {
	opts     Options
	table    *Table
	warnings diag.Warnings
}

func (p *parser) at(line int) diag.Place { return diag.Place{File: p.opts.Name, Line: int64(line)} }

// readHeader settles the separator and the header, and returns the text below.
func (p *parser) readHeader(s splitter) (splitter, error) {
	t, top := p.table, sniff(s)
	if len(top.rows) == 0 {
		if s = top.marks[0]; s.rest != "" {
			return s, diag.At(p.at(s.line), s.next(new(row)))
		}
		return s, diag.At(p.at(0), diag.Formatf("this holds only comments or empty rows, not a table"))
	}
	i := top.headerRow()
	for _, title := range top.rows[:i] {
		p.warnings.Addf(p.at(title.line), "skipped the title row %.60q", strings.Join(title.cells[:title.filled()], " "))
	}
	first, body := top.rows[i], top.marks[i]
	s.sep = body.sep
	t.Comments = commentsAbove(s, first.line)
	if top.isData(i) && !p.opts.HasHeader {
		if t.Header = commentedHeader(s, t.Comments, len(first.cells)); t.Header == nil {
			t.Header, t.Headless = make([]string, len(first.cells)), true
			p.warnings.Addf(p.at(first.line), "the first row holds numbers, so it is read as data and not as a header")
		}
		return body, nil
	}
	t.Header = first.cells
	if i+1 < len(top.rows) && top.isUnitsRow(i+1) {
		i++
		p.warnings.Addf(p.at(top.rows[i].line), "skipped a row of units")
	}
	if i+1 < len(top.rows) && top.width == len(first.cells)+1 && top.width > 2 && top.countsRows(i+1) {
		t.Header = slices.Insert(t.Header, 0, "") // R leaves the index out of the header
	}
	body = top.marks[i]
	return body, body.next(new(row))
}

// countsRows reports whether the first cells from row i on are 1, 2, 3, ...
func (p *sample) countsRows(i int) bool {
	for n, r := range p.rows[i:] {
		if r.cells[0] != strconv.Itoa(n+1) {
			return false
		}
	}
	return len(p.rows)-i > 1
}

func commentsAbove(s splitter, line int) []string {
	var comments []string
	for s.line < line && len(comments) < s.most {
		if text, ok := strings.CutPrefix(strings.TrimSpace(s.until('\n')), "#"); ok {
			comments = append(comments, strings.Clone(strings.TrimSpace(text)))
		}
		if !s.endLine() {
			break
		}
	}
	return comments
}

// commentedHeader returns the last comment as a header, as NumPy and gnuplot
// users write it, if it has a word for each column.
func commentedHeader(s splitter, comments []string, width int) []string {
	if len(comments) == 0 {
		return nil
	}
	cells := s.split(comments[len(comments)-1])
	if len(cells) != width || slices.ContainsFunc(cells, looksNumeric) {
		return nil
	}
	return cells
}

func (p *parser) readRows(ctx context.Context, s splitter) error {
	t := p.table
	t.stride = len(t.Header)
	named := max((&row{cells: t.Header}).filled(), 1)
	if t.Headless {
		named = t.stride
	}
	mostCells := int(p.opts.Limits.DocumentBytes / 8)
	rows := min(strings.Count(s.rest, "\n")+1, len(s.rest)/t.stride+1, mostCells/t.stride)
	t.text, t.sep, t.lines, t.tails = s.rest, s.sep, make([]uint32, 0, rows), make([]uint32, 0, rows*t.stride)
	ended := strings.HasSuffix(s.rest, "\n") || strings.HasSuffix(s.rest, "\r")
	var r row
	for n := 0; s.rest != ""; n++ {
		if n%(1<<14) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		err := s.next(&r)
		if err == nil && !p.isRow(&r, s) {
			continue
		}
		last := s.rest == "" && !ended
		if err == nil && (len(r.cells) < named || r.filled() > t.stride) {
			err = p.ragged(&r, s.sep, last)
		}
		if errors.Is(err, diag.ErrTruncated) && p.opts.KeepPartial {
			p.warnings.Addf(p.at(r.line), cutWarning)
			break
		}
		if err == nil && len(t.tails)+t.stride > mostCells {
			err = diag.Limit("cells in one table", int64(mostCells), "Limits.DocumentBytes")
		}
		if err != nil {
			return diag.At(p.at(r.line), err)
		}
		if last {
			p.warnings.Addf(p.at(r.line), "the last line has no line end, so its last cell may be cut short")
		}
		t.add(&r)
	}
	return nil
}

func (t *Table) add(r *row) {
	t.tails = append(t.tails, r.tails[:min(len(r.tails), t.stride)]...)
	for range t.stride - len(r.tails) {
		t.tails = append(t.tails, 0)
	}
	t.lines = append(t.lines, uint32(r.line))
}

// isRow reports whether r is data. A line such as "#pragma omp,3" is, if it has
// the table's width; it then gets its cells.
func (p *parser) isRow(r *row, s splitter) bool {
	t := p.table
	if r.comment == "" {
		if len(r.cells) > 1 && slices.Equal(r.cells, t.Header) && r.filled() > 0 && !slices.ContainsFunc(r.cells, looksNumeric) {
			p.warnings.Addf(p.at(r.line), "skipped a repetition of the header")
			return false
		}
		return r.filled() > 0
	}
	if len(r.comment) > 1 && unicode.IsLetter(rune(r.comment[1])) && s.sep != blanks {
		if cells := s.split(r.comment); len(cells) == t.stride && (t.stride > 1 || isMissing(cells[0])) {
			s.rest = t.text[len(t.text)-int(r.tails[0]):]
			r.tails = r.tails[:0]
			return s.cells(r) == nil
		}
	}
	p.warnings.Addf(p.at(r.line), "skipped the comment %.60q", r.comment)
	return false
}

func (p *parser) ragged(r *row, sep byte, last bool) error {
	width := p.table.stride
	text := strings.Join(r.cells[:min(len(r.cells), 60)], string(sep))
	problem := fmt.Sprintf("the row %.60q has %d cells, but the table has %d columns", text, len(r.cells), width)
	switch {
	case len(r.cells) < width && last:
		return diag.Truncatedf("%s", problem)
	case len(r.cells) > width && sep == ',' && width == 1:
		return fmt.Errorf(`%s; if that is a decimal comma, add a first line "sep=;"`, problem)
	case len(r.cells) > width && sep == ',':
		return fmt.Errorf("%s; a comma inside a number or a name needs quotes around the cell", problem)
	}
	return errors.New(problem)
}
