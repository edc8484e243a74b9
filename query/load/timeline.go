package load

import (
	"iter"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A slice is a row of a timeline, in nanoseconds.
type slice struct {
	process, track, name string
	begin, end           int64
}

// A slicer hands slices to emit until that returns false.
type slicer func(emit func(slice) bool) error

// timeline returns the slices as batches.
func timeline(slices slicer) array.RecordReader {
	const batchRows = 1 << 15
	next, stop := iter.Pull2(func(yield func(arrow.Record, error) bool) {
		var rows []slice
		wanted := true
		err := slices(func(s slice) bool {
			if rows = append(rows, s); len(rows) == batchRows && wanted {
				wanted, rows = yield(sliceRecord(rows), nil), rows[:0]
			}
			return wanted
		})
		switch {
		case !wanted:
		case err != nil:
			yield(nil, err)
		case len(rows) > 0:
			yield(sliceRecord(rows), nil)
		}
	})
	empty := sliceRecord(nil)
	defer empty.Release()
	return column.Stream(empty.Schema(), func() (arrow.Record, error) {
		rec, err, _ := next()
		return rec, err
	}, stop)
}

func sliceRecord(rows []slice) arrow.Record {
	n := len(rows)
	processes, tracks, names := make([]string, n), make([]string, n), make([]string, n)
	begins, durations := make([]int64, n), make([]int64, n)
	for i, s := range rows {
		processes[i], tracks[i], names[i], begins[i], durations[i] = s.process, s.track, s.name, s.begin, s.end-s.begin
	}
	var t column.Table
	t.Add("process", "", column.Strings(nil, processes, nil))
	t.Add("track", "", column.Strings(nil, tracks, nil))
	t.Add("name", "", column.Strings(nil, names, nil))
	t.Add("begin", "ns", column.Wrap(arrow.PrimitiveTypes.Int64, begins, nil))
	t.Add("duration", "ns", column.Wrap(arrow.PrimitiveTypes.Int64, durations, nil))
	return t.Record(nil)
}
