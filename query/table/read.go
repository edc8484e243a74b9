package table

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/sheet"
)

type (
	// An Error says where a file is bad, and why.
	Error = diag.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = diag.Warning
	// Limits bound what a file may make the reader do.
	Limits = input.Limits
)

// The kinds of bad input, for [errors.Is].
var (
	ErrTruncated = diag.ErrTruncated // the file ends early; see [Options.KeepPartial]
	ErrLimit     = diag.ErrLimit     // the file exceeds one of the [Limits]
	ErrFormat    = diag.ErrFormat    // the file is no table
)

// Options adjust [Read]. The zero value is the default.
type Options struct {
	Name        string   // of the file, in errors
	Text        []string // columns that stay text though they look like numbers, such as the version 7.20
	KeepPartial bool     // drop a last row of text that is cut short, with a warning
	Limits      Limits
	Allocator   memory.Allocator
}

// A Table is a record that was read from a file. Release it when done.
type Table struct {
	arrow.Record
	Warnings []Warning

	file   string
	faults map[string]fault // why a column is not numeric
}

type fault struct {
	err   error
	stray bool // most of the column is numbers
}

// ReadFile is [Read] for the file at path.
func ReadFile(ctx context.Context, path string, opts Options) (*Table, error) {
	opts.Name = cmp.Or(opts.Name, path)
	return input.ReadFile(ctx, path, opts, Read)
}

// Read reads a whole table from Arrow IPC or delimited text, gzipped or not.
//
// Text may be parted by commas, tabs, semicolons or blanks, and have decimal
// commas, grouped thousands and percent signs. Titles, comments, an unnamed index
// column and a row of totals are skipped with a warning. Without a header, the
// columns are column1, column2 and so on. A column is int64, uint64 or float64
// if all its cells allow that, and otherwise dictionary-encoded text. An empty
// cell is null, as is NaN or n/a among numbers.
func Read(ctx context.Context, r io.Reader, opts Options) (*Table, error) {
	br, err := input.Decompress(r, opts.Limits)
	if err != nil {
		return nil, diag.At(diag.Place{File: opts.Name}, err)
	}
	if kind := input.Detect(input.Head(br)); kind == input.ArrowFile || kind == input.ArrowStream {
		rec, err := arrowipc.Read(br, opts.Name, opts.Limits)
		if err != nil {
			return nil, err
		}
		return &Table{Record: rec, file: opts.Name}, nil
	}
	cells, err := sheet.Read(ctx, input.Sized{Reader: br, Size: input.SizeOf(r)}, sheet.Options{Name: opts.Name, KeepPartial: opts.KeepPartial, Limits: opts.Limits, DropTotals: true})
	if err != nil {
		return nil, err
	}
	return fromCells(ctx, cells, opts)
}

func fromCells(ctx context.Context, cells *sheet.Table, opts Options) (*Table, error) {
	t := &Table{Warnings: cells.Warnings, file: opts.Name, faults: make(map[string]fault)}
	var columns column.Table
	defer columns.Release()
	budget := input.NewBudget(opts.Limits)
	_ = budget.Spend(6*cells.Len()*len(cells.Header), "cells") // which have a limit of their own
	for col, name := range cells.Header {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		name = plain.Uncell(name)
		kind := cells.Kind(col)
		if kind == sheet.Mixed || kind == sheet.Text {
			t.faults[name] = fault{firstWord(cells, col), kind == sheet.Mixed && !slices.Contains(opts.Text, name)}
		}
		if t.faults[name].err != nil || slices.Contains(opts.Text, name) {
			text, err := textColumn(opts.Allocator, cells, col, &budget)
			if err != nil {
				return nil, err
			}
			columns.Add(name, "", text)
			continue
		}
		numbers, err := numberColumn(cells, col, kind)
		if err != nil {
			return nil, err
		}
		unit := ""
		if cells.Percent(col) {
			unit = "%"
		}
		columns.Add(name, unit, numbers)
	}
	t.Record = columns.Record(nil)
	return t, nil
}

// firstWord returns the error of a column's first cell that is no number.
func firstWord(cells *sheet.Table, col int) (err error) {
	for row := 0; row < cells.Len() && err == nil; row++ {
		_, err = cells.Float(row, col)
	}
	return err
}

func textColumn(mem memory.Allocator, cells *sheet.Table, col int, budget *input.Budget) (arrow.Array, error) {
	const nameBytes = 128 // in the index and the list, as they grow
	var names []string
	index, indices := map[string]int32{"": -1}, make([]int32, cells.Len())
	for row := range indices {
		name := plain.Uncell(cells.Cell(row, col))
		at, ok := index[name]
		if !ok {
			if err := budget.Spend(nameBytes+2*len(name), "distinct texts in a table"); err != nil {
				return nil, diag.At(cells.Place(row, col), err)
			}
			at = int32(len(names))
			index[name], names = at, append(names, name)
		}
		indices[row] = at
	}
	return column.Text(mem, names, indices), nil
}

func numberColumn(cells *sheet.Table, col int, kind sheet.Kind) (arrow.Array, error) {
	if kind == sheet.Integer {
		values, valid := make([]int64, cells.Len()), make([]bool, cells.Len())
		for row := range values {
			values[row], valid[row] = cells.Int(row, col)
		}
		return column.Wrap(arrow.PrimitiveTypes.Int64, values, func(row int) bool { return valid[row] }), nil
	}
	if kind == sheet.Real && isUnsigned(cells, col) {
		return unsignedColumn(cells, col), nil
	}
	values, err := cells.Floats(col)
	if err != nil {
		return nil, err
	}
	return column.WrapFloat64s(values), nil
}

func isUnsigned(cells *sheet.Table, col int) bool {
	for row := range cells.Len() {
		if cell := cells.Cell(row, col); cell != "" {
			if _, err := strconv.ParseUint(cell, 10, 64); err != nil {
				return false
			}
		}
	}
	return true
}

// unsignedColumn keeps all the bits of integers above 2^63.
func unsignedColumn(cells *sheet.Table, col int) arrow.Array {
	values := make([]uint64, cells.Len())
	for row := range values {
		values[row], _ = strconv.ParseUint(cells.Cell(row, col), 10, 64) // an empty cell is null
	}
	return column.Wrap(arrow.PrimitiveTypes.Uint64, values, func(row int) bool { return cells.Cell(row, col) != "" })
}

// ColumnNamed returns the name of the column that a person means: by that name,
// else in any letter case or by its number from 1. The error lists the choices.
func (t *Table) ColumnNamed(given string) (string, error) {
	if t.Schema().HasField(given) {
		return given, nil
	}
	for i, f := range t.Schema().Fields() {
		if strings.EqualFold(f.Name, given) || strconv.Itoa(i+1) == given {
			return f.Name, nil
		}
	}
	return "", t.noColumn(given)
}

func (t *Table) noColumn(name string) error {
	var all []string
	for _, f := range t.Schema().Fields() {
		all = append(all, f.Name)
	}
	return diag.Errorf(diag.Place{File: t.file}, "no column is called %q; there are %q", name, all)
}

// RequireNumbers returns an [*Error] unless the named columns exist and are
// numeric. It gives the line and column of the first cell that is no number.
// With no names, it checks the columns that hold mostly numbers.
func (t *Table) RequireNumbers(names ...string) error {
	for _, f := range t.Schema().Fields() {
		if len(names) == 0 && t.faults[f.Name].stray {
			return t.faults[f.Name].err
		}
	}
	for _, name := range names {
		switch a := column.Named(t, name); {
		case a == nil:
			return t.noColumn(name)
		case t.faults[name].err != nil:
			return t.faults[name].err
		case !column.Numeric(a.DataType()):
			return diag.Errorf(diag.Place{File: t.file}, "column %q holds %s, not numbers", name, a.DataType())
		}
	}
	return nil
}
