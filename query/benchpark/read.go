package benchpark

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
	"github.com/perfwarp/perfwarp/query"
)

// ReadOptions adjust [ReadCSV]. The zero value is the default.
type ReadOptions struct {
	Name        string // of the file, in errors
	KeepPartial bool   // drop a last row that is cut short, with a warning
	Limits      perfwarp.Limits
}

// ReadCSV reads what [Table.WriteCSV] or benchpark wrote, also after a
// spreadsheet has saved it another way. Of the comments it keeps the skipped files.
//
// The file may be several that were appended, each with its own comments and
// header. Their columns are matched by name. The metric is the column that the
// first command names, or else the last, and the other headers must have it too.
func ReadCSV(ctx context.Context, r io.Reader, opts ReadOptions) (*Table, error) {
	place := perfwarp.Place{File: opts.Name}
	decoded, err := input.Text(r, opts.Limits)
	if err != nil {
		return nil, diag.At(place, err)
	}
	t := new(Table)
	text, err := input.ReadAll(decoded, input.Small(opts.Limits))
	if err != nil {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	if opts.KeepPartial && errors.Is(err, perfwarp.ErrTruncated) && len(text) > 0 {
		t.Warnings = append(t.Warnings, perfwarp.Warning{Place: place, Message: fmt.Sprintf("the table is partial: %v", err), Count: 1})
	} else if err != nil {
		return nil, diag.At(place, err)
	}
	parts := splitAtHeaders(sheet.UnixLines(text))
	if len(parts) == 0 {
		return nil, input.WrongKind(opts.Name, text[:min(len(text), input.HeadBytes)], "the CSV of a query, with the columns cluster and application_name")
	}
	t.Skipped = skippedIn(text)
	for _, p := range parts {
		if err := t.read(ctx, p, opts); err != nil {
			if e, ok := errors.AsType[*perfwarp.Error](err); ok && e.Line > 0 {
				e.Line += p.linesBefore
			}
			return nil, err
		}
	}
	return t, nil
}

// ReadCSVFile calls [ReadCSV] on the file at path.
func ReadCSVFile(ctx context.Context, path string, opts ReadOptions) (*Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, ReadCSV)
}

// skippedIn returns the files that the comments of a table name as skipped.
func skippedIn(text []byte) (skipped []query.Skip) {
	for line := range bytes.Lines(text) {
		if cause, ok := bytes.CutPrefix(bytes.TrimLeft(line, ` "`), []byte("# "+skippedMark)); ok {
			skipped = append(skipped, query.Skip{Cause: strings.TrimRight(string(cause), "\",; \t\r\n")})
		}
	}
	return skipped
}

// A part is one header with the rows below it. Comments are blank lines there.
type part struct {
	text        []byte
	linesBefore int64
	metric      string // as the command in the comment above it says, or ""
}

var metricFlag = regexp.MustCompile(`benchpark query .*--metric[ =]('[^']*'|[^\s,;"]+)`)

func splitAtHeaders(text []byte) []part {
	var parts []part
	var number int64
	metric := ""    // of the next part
	quoted := false // within a cell that spans lines
	for line := range bytes.Lines(text) {
		if !quoted {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			switch {
			case isComment(line):
				if m := metricFlag.FindSubmatch(line); m != nil {
					metric = strings.Trim(string(m[1]), "'")
				}
				line = []byte("\n")
			case bytes.Contains(bytes.ToLower(line), []byte(leadingColumns[0])) && isHeader(line):
				parts, metric = append(parts, part{linesBefore: number, metric: metric}), ""
			}
		}
		number++
		if len(parts) > 0 {
			last := &parts[len(parts)-1]
			last.text = append(last.text, line...)
			quoted = quoted != (bytes.Count(line, []byte(`"`))%2 == 1)
		}
	}
	return parts
}

// isComment reports whether a line is a comment, even one that a spreadsheet has put in quotes.
func isComment(line []byte) bool {
	line = bytes.TrimLeft(line, " ")
	if bytes.HasPrefix(line, []byte(`"#`)) {
		return bytes.Count(line, []byte(`"`))%2 == 0 && len(roughCells(line)) == 1
	}
	return bytes.HasPrefix(line, []byte("#"))
}

func isHeader(line []byte) bool {
	cells := roughCells(line)
	return slices.ContainsFunc(cells, spelled(leadingColumns[0])) && slices.ContainsFunc(cells, spelled(leadingColumns[1]))
}

// spelled returns a test for a name in any letter case and punctuation.
func spelled(name string) func(string) bool {
	key := sheet.Key(name)
	return func(other string) bool { return sheet.Key(other) == key }
}

// roughCells returns the cells of a line that are not empty, whichever separator it uses.
func roughCells(line []byte) []string {
	var cells []string
	start, quoted := 0, false
	for i := range len(line) + 1 {
		if i == len(line) || !quoted && strings.IndexByte(",;\t", line[i]) >= 0 {
			if cell := bytes.Trim(line[start:i], " \"\r\n"); len(cell) > 0 {
				cells = append(cells, string(cell))
			}
			start = i + 1
		} else if line[i] == '"' {
			quoted = !quoted
		}
	}
	return cells
}

// read appends the rows of a part. An error is placed within the part.
func (t *Table) read(ctx context.Context, p part, opts ReadOptions) error {
	s, err := sheet.Read(ctx, bytes.NewReader(p.text), sheet.Options{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: opts.Limits, HasHeader: true})
	if err == nil {
		err = s.CheckTotals()
	}
	if err != nil {
		return err
	}
	header := make([]string, len(s.Header))
	for i, name := range s.Header {
		header[i] = plain.Uncell(name)
		if k := slices.IndexFunc(leadingColumns, spelled(name)); k >= 0 {
			header[i] = leadingColumns[k]
		}
	}
	metric, err := t.adopt(header, p.metric)
	if err != nil {
		return diag.At(perfwarp.Place{File: opts.Name, Line: 1}, err)
	}
	isText := !s.MostlyNumbers(metric)
	for i := range s.Len() {
		row := Row{Metadata: map[string]string{}, Text: plain.Uncell(s.Cell(i, metric))}
		row.Value, err = s.Float(i, metric)
		switch {
		case err == nil:
		case !isText:
			return err
		case p.metric == "" && metric > len(leadingColumns) && s.MostlyNumbers(metric-1):
			return fmt.Errorf("%w, and no command says that it is the metric; move the metric to the last column", err)
		default:
			row.Value = math.NaN()
		}
		for col, key := range header {
			if text := s.Cell(i, col); text != "" && col != metric {
				row.Metadata[key] = plain.Uncell(text)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	for _, w := range s.Warnings {
		if w.Line > 0 {
			w.Line += p.linesBefore
		}
		t.Warnings = append(t.Warnings, w)
	}
	return nil
}

// maxColumns keeps the matching of names quick.
const maxColumns = 4096

// adopt adds the new columns of a header to t, and returns the index of the metric's column.
func (t *Table) adopt(header []string, named string) (int, error) {
	metric := len(header) - 1
	if metric < len(leadingColumns) {
		return 0, errors.New("the header has no metric after cluster and application_name")
	}
	if t.Columns == nil {
		if header[metric] != named {
			if col := slices.IndexFunc(header, func(name string) bool { return named != "" && strings.EqualFold(name, named) }); col >= 0 {
				metric = col
			}
		}
		if slices.Contains(leadingColumns, header[metric]) {
			return 0, errors.New("the last column is not the metric; move that to the end")
		}
		t.Metric = header[metric]
	}
	if header[metric] != t.Metric {
		metric = slices.Index(header, t.Metric)
		if metric < 0 {
			return 0, fmt.Errorf("this header lacks the metric %q of the first: append only queries of one metric", t.Metric)
		}
	}
	for col, key := range header {
		if col != metric && !slices.Contains(t.Columns, key) {
			t.Columns = append(t.Columns, key)
		}
		if len(t.Columns) > maxColumns {
			return 0, fmt.Errorf("%w: more than %d columns", perfwarp.ErrLimit, maxColumns)
		}
	}
	return metric, nil
}
