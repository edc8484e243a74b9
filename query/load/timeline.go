package load

import (
	"cmp"
	"iter"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/column"
)

// A slicer hands slices to emit until that returns false.
type slicer func(emit func(trace.Slice) bool) error

// timeline returns the slices within the window as batches.
func (s *source) timeline(slices slicer) array.RecordReader {
	const batchRows = 1 << 13
	from, to := int64(s.From), cmp.Or(int64(s.To), math.MaxInt64)
	next, stop := iter.Pull2(func(yield func(arrow.Record, error) bool) {
		var rows []trace.Slice
		wanted := true
		err := slices(func(s trace.Slice) bool {
			if !wanted || s.Begin >= to || s.End <= from && s.Begin < from {
				return wanted
			}
			s.Begin, s.End = max(s.Begin, from), min(s.End, to)
			rows = append(rows, s)
			if len(rows) == batchRows {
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

func sliceRecord(rows []trace.Slice) arrow.Record {
	n := len(rows)
	processes, tracks, names := make([]string, n), make([]string, n), make([]string, n)
	begins, durations, outs, ins := make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n)
	for i, s := range rows {
		processes[i], tracks[i], names[i], begins[i], durations[i] = s.Process, s.Track, s.Name, s.Begin, s.End-s.Begin
		outs[i], ins[i] = s.FlowOut, s.FlowIn
	}
	var t column.Table
	t.Add("process", "", column.Strings(nil, processes, nil))
	t.Add("track", "", column.Strings(nil, tracks, nil))
	t.Add("name", "", column.Strings(nil, names, nil))
	t.Add("begin", "ns", column.Wrap(arrow.PrimitiveTypes.Int64, begins, nil))
	t.Add("duration", "ns", column.Wrap(arrow.PrimitiveTypes.Int64, durations, nil))
	addFlows(&t, "flow_out", outs)
	addFlows(&t, "flow_in", ins)
	return t.Record(nil)
}

// addFlows adds a column that is null for the slices that have no arrow.
func addFlows(t *column.Table, name string, flows []int64) {
	field := arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
	t.AddField(field, column.Wrap(field.Type, flows, func(row int) bool { return flows[row] != 0 }))
}
