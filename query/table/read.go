package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

// Options adjust [Read]. The zero value is the default.
type Options struct {
	Name string   // of the file, in errors
	Text []string // columns that stay text though they look like numbers, such as the version 7.20
	// KeepAmbiguous keeps a column as text if a number in it reads two ways, as 1,234
	// may. The error then comes from [Table.RequireNumbers], if the column is needed.
	KeepAmbiguous bool
	// KeepTotals reads a row of totals as any other, with a warning in place of the error.
	KeepTotals  bool
	KeepPartial bool // drop a last row of text that is cut short, with a warning
	Limits      perfwarp.Limits
	Allocator   memory.Allocator
}

// A Table is a record that was read from a file. Release it when done.
type Table struct {
	arrow.Record
	Warnings []perfwarp.Warning

	file    string
	cells   *sheet.Table // nil for Arrow IPC
	record  *revisable   // the same as Record
	origins []origin     // of each column
}

// An origin says where a column came from.
type origin struct {
	col     int   // in the table's cells
	index   bool  // pandas wrote it as its index
	whyText error // why it is text though it looks numeric
	// versions says that it has numbers, and is text only to keep a last 0.
	versions bool
}

// ReadFile calls [Read] on the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// Read reads a whole table from Arrow IPC or delimited text, gzipped or not.
//
// Text may be parted by commas, tabs, semicolons or blanks, and have decimal
// commas, grouped thousands and percent signs. Titles and comments are skipped
// with a warning. A row of totals, or a number that reads two ways, is an error.
// Without a header, the columns are column1, column2 and so on.
//
// A column is int64, uint64 or float64 if that keeps what its cells say, and
// otherwise dictionary-encoded text, as are the ids 007 and 008, or the versions 3.9
// and 3.10. An empty cell is null, as is NaN or n/a among numbers.
//
// An index without a name, as pandas writes it, becomes the last column, which is
// text and is called __index_level_0__. If it only counts the rows it is left out.
func Read(ctx context.Context, r io.Reader, opts Options) (*Table, error) {
	br, err := input.Decompress(r, opts.Limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	if kind := input.Detect(input.Head(br)); kind == input.ArrowFile || kind == input.ArrowStream {
		rec, err := arrowipc.Read(br, opts.Name, opts.Limits)
		if err != nil {
			return nil, err
		}
		return fromArrow(rec, opts), nil
	}
	cells, err := sheet.Read(ctx, br, sheet.Options{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: opts.Limits})
	if err != nil {
		return nil, err
	}
	return fromCells(ctx, cells, opts)
}

// unnamedIndex matches what pyarrow calls an index without a name, and what pandas
// calls one that it has read back from CSV.
var unnamedIndex = regexp.MustCompile(`^(__index_level_\d+__|Unnamed: 0(\.\d+)?)$`)

// fromArrow wraps a record as a table, which then owns it.
func fromArrow(rec arrow.Record, opts Options) *Table {
	var pandas struct {
		Index []any `json:"index_columns"` // names, or descriptions of ranges
	}
	metadata, _ := rec.Schema().Metadata().GetValue("pandas")
	_ = json.Unmarshal([]byte(metadata), &pandas) // most files have none
	record := &revisable{Record: rec}
	t := &Table{Record: record, record: record, file: opts.Name, origins: make([]origin, rec.NumCols())}
	for i, f := range t.Schema().Fields() {
		t.origins[i].index = unnamedIndex.MatchString(f.Name) || slices.Contains(pandas.Index, any(f.Name))
		if a := t.Column(i); unnamedIndex.MatchString(f.Name) && column.Numeric(f.Type) {
			record.replace(i, "", stringColumn(opts.Allocator, a.Len(), func(row int) string { return a.ValueStr(row) }))
		}
	}
	return t
}

func fromCells(ctx context.Context, cells *sheet.Table, opts Options) (*Table, error) {
	t := &Table{Warnings: cells.Warnings, file: opts.Name, cells: cells}
	if err := cells.CheckTotals(); err != nil && opts.KeepTotals {
		t.warn(err, "kept: ")
	} else if err != nil {
		return nil, err
	}
	var columns column.Table
	defer columns.Release()
	budget := input.NewBudget(opts.Limits)
	_ = budget.Spend(6*cells.Len()*len(cells.Header), "cells") // which have a limit of their own
	for i, name := range t.arrange() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		o := &t.origins[i]
		numbers, fault := numberColumn(cells, o.col)
		if !o.index && !slices.Contains(opts.Text, name) {
			if errors.Is(fault, sheet.ErrAmbiguous) && !opts.KeepAmbiguous {
				return nil, fault
			}
			o.whyText = whyText(cells, o.col, fault)
			if o.whyText != nil {
				t.warn(o.whyText, "the column stays text: ")
			} else if fault == nil && !holdsIDs(cells, o.col) {
				err := checkVersions(cells, o.col)
				if err == nil {
					columns.Add(name, unitOf(cells, o.col), numbers)
					continue
				}
				o.versions = true
				t.warn(err, "the column is text unless numbers are needed: ")
			}
		}
		text, err := textColumn(opts.Allocator, cells, o.col, &budget)
		if err != nil {
			return nil, err
		}
		columns.Add(name, "", text)
	}
	t.record = &revisable{Record: columns.Record(nil)}
	t.Record = t.record
	return t, nil
}

// arrange chooses the columns of the record, and returns their names. An index
// goes last, as in pyarrow, so that the others keep their numbers.
func (t *Table) arrange() (names []string) {
	header := t.cells.Header
	var indexNames []string
	var indices []origin
	for col, name := range header {
		leading := name == "" && len(names) == 0 && !t.cells.Headless && col < len(header)-1
		switch {
		case !unnamedIndex.MatchString(name) && (!leading || !t.cells.MostlyNumbers(col)):
			names = append(names, cmp.Or(plain.Uncell(name), "column"+strconv.Itoa(len(names)+1)))
			t.origins = append(t.origins, origin{col: col})
		case countsRows(t.cells, col) && len(header) > 1:
			t.Warnings = append(t.Warnings, perfwarp.Warning{Place: perfwarp.Place{File: t.file}, Message: "skipped an index that only counts the rows", Count: 1})
		default:
			indexNames = append(indexNames, fmt.Sprintf("__index_level_%d__", len(indices)))
			indices = append(indices, origin{col: col, index: true})
		}
	}
	t.origins = append(t.origins, indices...)
	return append(names, indexNames...)
}

func (t *Table) warn(err error, outcome string) {
	if e, ok := errors.AsType[*perfwarp.Error](err); ok {
		t.Warnings = append(t.Warnings, perfwarp.Warning{Place: e.Place, Message: outcome + e.Err.Error(), Count: 1})
	}
}

// A revisable is a record that can change the type of a column while it is held,
// as by a deferred Release.
type revisable struct {
	arrow.Record
	retained atomic.Int64 // beyond the first reference
}

func (r *revisable) Retain() { r.retained.Add(1) }

func (r *revisable) Release() {
	if r.retained.Add(-1) == -1 {
		r.Record.Release()
	}
}

// replace makes a the column i, and takes it over.
func (r *revisable) replace(i int, unit string, a arrow.Array) {
	var columns column.Table
	for k, f := range r.Schema().Fields() {
		if k == i {
			columns.Add(f.Name, unit, a)
		} else {
			columns.Borrow(r.Record, k)
		}
	}
	old := r.Record
	r.Record = columns.Record(old.Schema().Metadata().ToMap())
	old.Release()
}
