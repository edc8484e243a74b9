package paraver

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"

	"github.com/perfwarp/perfwarp/internal/column"
)

// defaultRows is the size of a batch unless the caller chooses one.
const defaultRows = 64 << 10

// Batches returns the remaining records as a table, in batches of at most the
// given number of rows, or 65,536 for 0. Call it in place of Scan. The caller
// releases the result, and closes r afterwards.
//
// [Options.Kinds] must be a single kind, which chooses the table. Applications,
// tasks and threads count from 1, and times keep the trace's unit. All tables
// start with the int32 columns application, task, thread and cpu, and go on with:
//
//	State       begin, end int64; state uint32; state_name text
//	Events      time int64; type uint32; value decimal(20,0); type_name, value_name text
//	Message     logical_send, physical_send int64; receiver_application, receiver_task,
//	            receiver_thread, receiver_cpu int32; logical_receive, physical_receive, bytes, tag int64
//	Collective  time, communicator, sent, received, operation, root int64
//
// Each event is a row. Its value is a decimal since values span -2^63 to 2^64-1.
// Text is dictionary-encoded, and null where the .pcf has no name.
func (r *Reader) Batches(rows int) array.RecordReader {
	kind := r.source.opts.Kinds
	if rows <= 0 {
		rows = defaultRows
	}
	t := &recordTable{reader: r, kind: kind}
	empty := t.flush()
	defer empty.Release()
	return column.Stream(empty.Schema(), func() (arrow.Record, error) {
		if kind != State && kind != Events && kind != Message && kind != Collective {
			return nil, fmt.Errorf("paraver: a table holds one kind of record, but Options.Kinds is %d", kind)
		}
		t.fill(rows)
		if len(t.cpus) == 0 {
			return nil, r.Err()
		}
		return t.flush(), nil
	}, nil)
}

// A recordTable gathers the rows of a batch.
type recordTable struct {
	reader  *Reader
	kind    Kind
	pending []Event // These events of the current record did not fit in the last batch.

	threads, cpus []int32
	times, ends   []int64
	states        []uint32
	events        []Event
	transfers     []Transfer
	operations    []Operation
}

func (t *recordTable) fill(rows int) {
	rec := t.reader.Record()
	for len(t.cpus) < rows && (len(t.pending) > 0 || t.reader.Scan()) {
		t.threads, t.cpus, t.times = append(t.threads, int32(rec.Thread)), append(t.cpus, int32(rec.CPU)), append(t.times, rec.Time)
		switch t.kind {
		case State:
			t.ends, t.states = append(t.ends, rec.End), append(t.states, rec.State)
		case Events:
			if len(t.pending) == 0 {
				t.pending = rec.Events
			}
			t.events, t.pending = append(t.events, t.pending[0]), t.pending[1:]
		case Message:
			t.transfers = append(t.transfers, *rec.Transfer)
		case Collective:
			t.operations = append(t.operations, *rec.Operation)
		}
	}
}

// flush returns the rows so far, and empties the table.
func (t *recordTable) flush() arrow.Record {
	var out column.Table
	unit := t.reader.Header().unitName()
	t.addThreads(&out, "", t.threads, t.cpus)
	switch t.kind {
	case State:
		out.Add("begin", unit, int64s(t.times))
		out.Add("end", unit, int64s(t.ends))
		out.Add("state", "", column.Wrap(arrow.PrimitiveTypes.Uint32, t.states, nil))
		out.Add("state_name", "", t.names(each(t.states, t.reader.PCF().StateName)))
	case Events:
		out.Add("time", unit, int64s(t.times))
		t.addEvents(&out)
	case Message:
		out.Add("logical_send", unit, int64s(t.times))
		t.addTransfers(&out, unit)
	case Collective:
		out.Add("time", unit, int64s(t.times))
		t.addOperations(&out)
	}
	// The record owns the slices that it wraps. The others are reused.
	*t = recordTable{
		reader: t.reader, kind: t.kind, pending: t.pending,
		threads: t.threads[:0], events: t.events[:0], transfers: t.transfers[:0], operations: t.operations[:0],
	}
	return out.Record(nil)
}

func (t *recordTable) addThreads(out *column.Table, prefix string, threads, cpus []int32) {
	all := t.reader.Header().Threads
	out.Add(prefix+"application", "", int32s(each(threads, func(i int32) int32 { return all[i].Application })))
	out.Add(prefix+"task", "", int32s(each(threads, func(i int32) int32 { return all[i].Task })))
	out.Add(prefix+"thread", "", int32s(each(threads, func(i int32) int32 { return all[i].Thread })))
	out.Add(prefix+"cpu", "", int32s(cpus))
}

func (t *recordTable) addEvents(out *column.Table) {
	pcf := t.reader.PCF()
	values := each(t.events, func(e Event) decimal128.Num {
		if e.Negative {
			return decimal128.FromI64(int64(e.Value))
		}
		return decimal128.FromU64(e.Value)
	})
	out.Add("type", "", column.Wrap(arrow.PrimitiveTypes.Uint32, each(t.events, func(e Event) uint32 { return e.Type }), nil))
	out.Add("value", "", column.Wrap(&arrow.Decimal128Type{Precision: 20}, values, nil))
	out.Add("type_name", "", t.names(each(t.events, func(e Event) string { return pcf.TypeName(e.Type) })))
	out.Add("value_name", "", t.names(each(t.events, func(e Event) string { return pcf.ValueName(e.Type, e.Value) })))
}

func (t *recordTable) addTransfers(out *column.Table, unit string) {
	add := func(name, unit string, get func(Transfer) int64) { out.Add(name, unit, int64s(each(t.transfers, get))) }
	add("physical_send", unit, func(m Transfer) int64 { return m.PhysicalSend })
	t.addThreads(out, "receiver_",
		each(t.transfers, func(m Transfer) int32 { return int32(m.Receiver) }),
		each(t.transfers, func(m Transfer) int32 { return int32(m.ReceiverCPU) }))
	add("logical_receive", unit, func(m Transfer) int64 { return m.LogicalReceive })
	add("physical_receive", unit, func(m Transfer) int64 { return m.PhysicalReceive })
	add("bytes", "bytes", func(m Transfer) int64 { return m.Bytes })
	add("tag", "", func(m Transfer) int64 { return m.Tag })
}

func (t *recordTable) addOperations(out *column.Table) {
	add := func(name, unit string, get func(Operation) int64) {
		out.Add(name, unit, int64s(each(t.operations, get)))
	}
	add("communicator", "", func(o Operation) int64 { return o.Communicator })
	add("sent", "bytes", func(o Operation) int64 { return o.Sent })
	add("received", "bytes", func(o Operation) int64 { return o.Received })
	add("operation", "", func(o Operation) int64 { return o.ID })
	add("root", "", func(o Operation) int64 { return o.Root })
}

func (t *recordTable) names(values []string) arrow.Array {
	return column.Strings(t.reader.source.opts.Allocator, values, func(i int) bool { return values[i] != "" })
}

func int32s(values []int32) arrow.Array { return column.Wrap(arrow.PrimitiveTypes.Int32, values, nil) }
func int64s(values []int64) arrow.Array { return column.Wrap(arrow.PrimitiveTypes.Int64, values, nil) }

// each returns the result of get for every item.
func each[T, V any](items []T, get func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = get(item)
	}
	return values
}
