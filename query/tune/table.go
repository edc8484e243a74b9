package tune

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
	"github.com/perfwarp/perfwarp/query/table"
)

const (
	versionPrefix = "perfwarp tuning runs version "
	version       = 2
)

const repeatColumn = "tune.repeat"

// runColumns follow the parameters in a table of runs.
var runColumns = []string{"objective", "failure", repeatColumn}

// WriteRuns is [Table.Write] for runs of an unknown origin.
func WriteRuns(w io.Writer, space Space, runs []Run) error {
	return (&Table{Runs: runs}).Write(w, space)
}

// Write writes the runs as CSV. Comments give the format's version, the origin and
// the space. There is a column for each parameter, "objective", "failure", and
// "tune.repeat", which is "yes" or empty. Version 1 lacks that column and has only
// the first comment.
func (t *Table) Write(w io.Writer, space Space) error {
	runs := t.Runs
	var columns column.Table
	addText := func(name string, cell func(Run) string) {
		cells := make([]string, len(runs))
		for i, r := range runs {
			cells[i] = cell(r)
		}
		columns.Add(name, "", column.Strings(nil, cells, nil))
	}
	for _, p := range space {
		addText(p.name, func(r Run) string { return r.Setting[p.name] })
	}
	objectives := make([]float64, len(runs))
	for i, r := range runs {
		objectives[i] = r.Objective
		if r.Failed() {
			objectives[i] = math.NaN()
		}
	}
	columns.Add("objective", "", column.WrapFloat64s(objectives))
	addText("failure", func(r Run) string { return r.Failure })
	addText(repeatColumn, func(r Run) string { return map[bool]string{true: "yes"}[r.Repeat] })
	rec := columns.Record(nil)
	defer rec.Release()

	comments := plain.Comment(versionPrefix+strconv.Itoa(version)) + t.Origin.comments()
	for _, p := range space {
		comments += plain.Comment("parameter " + p.String())
	}
	if _, err := io.WriteString(w, comments); err != nil {
		return err
	}
	return table.WriteCSV(w, rec)
}

// ReadOptions adjust the reading of a table of runs. The zero value is the default.
type ReadOptions struct {
	Name        string // of the file, in errors
	KeepPartial bool   // drop a last row that is cut short, with a warning
	Limits      perfwarp.Limits
}

// A Table is the runs that a file holds.
type Table struct {
	Runs     []Run
	Origin   Origin
	Warnings []perfwarp.Warning
}

// ReadRunsFile is [ReadRuns] for the file at path.
func ReadRunsFile(ctx context.Context, path string, space Space, opts ReadOptions) (*Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, func(ctx context.Context, r io.Reader, opts ReadOptions) (*Table, error) {
		return ReadRuns(ctx, r, space, opts)
	})
}

// ReadRuns reads what [WriteRuns] wrote, also after a spreadsheet saved it. The
// table's parameters must be those of the space, though their bounds may differ.
func ReadRuns(ctx context.Context, r io.Reader, space Space, opts ReadOptions) (*Table, error) {
	cells, err := sheet.Read(ctx, r, sheet.Options{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: input.Small(opts.Limits), HasHeader: true})
	if err != nil {
		return nil, err
	}
	if err := checkLayout(cells, space); err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	runs := make([]Run, cells.Len())
	for row := range runs {
		if runs[row], err = runAt(cells, row, space); err != nil {
			return nil, err
		}
	}
	return &Table{runs, originIn(cells.Comments), cells.Warnings}, nil
}

func checkLayout(cells *sheet.Table, space Space) error {
	for _, comment := range cells.Comments {
		if v, ok := strings.CutPrefix(strings.Trim(comment, " \t,;"), versionPrefix); ok {
			if _, err := diag.Version("table of runs", v, version); err != nil {
				return err
			}
		}
	}
	want := slices.Clone(runColumns)
	for _, p := range space {
		want = append(want, plain.Cell(p.name))
	}
	known := make([]bool, len(cells.Header))
	for _, name := range want {
		if col := cells.Column(name); col >= 0 {
			known[col] = true
		} else if name != "failure" && name != repeatColumn {
			return fmt.Errorf("the table of runs has no column %q", name)
		}
	}
	if col := slices.Index(known, false); col >= 0 { // writing the runs back would lose it
		return fmt.Errorf("the table of runs has a column %q, which is no parameter", cells.Header[col])
	}
	return nil
}

func runAt(cells *sheet.Table, row int, space Space) (run Run, err error) {
	run.Setting = make(Setting, len(space))
	for _, p := range space {
		col := cells.Column(plain.Cell(p.name))
		text := plain.Uncell(cells.Cell(row, col))
		if p.choices == nil && text != "" {
			v, err := cells.Float(row, col)
			if err != nil {
				return run, err
			}
			text = formatNumber(v)
		}
		run.Setting[p.name] = text
	}
	if col := cells.Column("failure"); col >= 0 {
		run.Failure = plain.Uncell(cells.Cell(row, col))
	}
	if col := cells.Column(repeatColumn); col >= 0 {
		run.Repeat = cells.Cell(row, col) != ""
	}
	run.Objective, err = cells.Float(row, cells.Column("objective"))
	return run, err
}
