package tune

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
	"github.com/perfwarp/perfwarp/query/table"
)

const (
	versionPrefix = "perfwarp tuning runs version "
	version       = "1"
)

// runColumns follow the parameters in a table of runs.
var runColumns = []string{"objective", "failure"}

// WriteRuns writes runs as CSV: a comment with the format's version, then a column
// for each parameter, "objective" and "failure".
func WriteRuns(w io.Writer, space Space, runs []Run) error {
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
		if objectives[i] = r.Objective; r.Failed() {
			objectives[i] = math.NaN()
		}
	}
	columns.Add("objective", "", column.WrapFloat64s(objectives))
	addText("failure", func(r Run) string { return r.Failure })
	rec := columns.Record(nil)
	defer rec.Release()

	if _, err := fmt.Fprintf(w, "# %s%s\n", versionPrefix, version); err != nil {
		return err
	}
	return table.WriteCSV(w, rec)
}

// ReadRunsFile is [ReadRuns] for the file at path.
func ReadRunsFile(ctx context.Context, path string, space Space) ([]Run, error) {
	f, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readRuns(ctx, f, path, space)
}

// ReadRuns reads what [WriteRuns] wrote, also after a spreadsheet saved it. The
// table's parameters must be those of the space, though their bounds may differ.
func ReadRuns(ctx context.Context, r io.Reader, space Space) ([]Run, error) {
	return readRuns(ctx, r, "", space)
}

func readRuns(ctx context.Context, r io.Reader, file string, space Space) ([]Run, error) {
	cells, err := sheet.Read(ctx, r, sheet.Options{Name: file, HasHeader: true})
	if err != nil {
		return nil, err
	}
	if err := checkLayout(cells, space); err != nil {
		return nil, diag.At(diag.Place{File: file}, err)
	}
	runs := make([]Run, cells.Len())
	for row := range runs {
		if runs[row], err = runAt(cells, row, space); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func checkLayout(cells *sheet.Table, space Space) error {
	for _, comment := range cells.Comments {
		if v, ok := strings.CutPrefix(strings.Trim(comment, " \t,;"), versionPrefix); ok && v != version {
			return fmt.Errorf("this table of runs has version %s, which needs a newer perfwarp", v)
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
		} else if name != "failure" {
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
	run.Objective, err = cells.Float(row, cells.Column("objective"))
	return run, err
}
