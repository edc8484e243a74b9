package column

import (
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Take returns the given rows of a, with null for a negative row. Arrow's compute
// package does the same, but takes long to build and knows no dictionaries.
func Take(mem memory.Allocator, a arrow.Array, rows []int) (arrow.Array, error) {
	mem = Allocator(mem)
	if d, ok := a.(*array.Dictionary); ok {
		indices, err := Take(mem, d.Indices(), rows)
		if err != nil {
			return nil, err
		}
		defer indices.Release()
		return newDictionary(d.DataType(), indices, d.Dictionary()), nil
	}
	if t, ok := a.DataType().(arrow.FixedWidthDataType); ok && a.Len() > 0 {
		switch t.BitWidth() {
		case 32:
			return takeWords[uint32](a, rows), nil
		case 64:
			return takeWords[uint64](a, rows), nil
		}
	}
	return takeRuns(mem, a, rows)
}

func takeWords[T uint32 | uint64](a arrow.Array, rows []int) arrow.Array {
	from, to := arrow.GetValues[T](a.Data(), 1), make([]T, len(rows))
	for i, row := range rows {
		if row >= 0 {
			to[i] = from[row]
		}
	}
	return Wrap(a.DataType(), to, func(i int) bool { return rows[i] >= 0 && a.IsValid(rows[i]) })
}

// takeRuns works for any type, by concatenating slices of consecutive rows.
func takeRuns(mem memory.Allocator, a arrow.Array, rows []int) (arrow.Array, error) {
	b := array.NewBuilder(mem, a.DataType())
	defer b.Release()
	runs := []arrow.Array{b.NewArray()}
	for lo, hi := 0, 0; lo < len(rows); lo = hi {
		if rows[lo] < 0 {
			for ; hi < len(rows) && rows[hi] < 0; hi++ {
				b.AppendNull()
			}
			runs = append(runs, b.NewArray())
			continue
		}
		for hi < len(rows) && rows[hi] == rows[lo]+hi-lo {
			hi++
		}
		runs = append(runs, array.NewSlice(a, int64(rows[lo]), int64(rows[hi-1]+1)))
	}
	defer func() {
		for _, run := range runs {
			run.Release()
		}
	}()
	if len(rows) == 0 {
		runs[0].Retain()
		return runs[0], nil
	}
	return array.Concatenate(runs[1:], mem)
}
