package column

import (
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// TextType is the type of a column of repeated strings.
func TextType() *arrow.DictionaryType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
}

// Text returns a column of [TextType] whose rows are the names at the given indices. A
// negative index is null. The column uses the memory of indices, which must not change
// afterwards.
func Text(mem memory.Allocator, names []string, indices []int32) arrow.Array {
	b := array.NewStringBuilder(Allocator(mem))
	defer b.Release()
	b.AppendValues(names, nil)
	entries := b.NewArray()
	defer entries.Release()
	rows := Wrap(arrow.PrimitiveTypes.Int32, indices, func(i int) bool { return indices[i] >= 0 })
	defer rows.Release()
	return newDictionary(TextType(), rows, entries)
}

// newDictionary returns a dictionary array that many goroutines may read at once. Arrow
// builds the array of entries on its first use, without a lock, so that happens here.
func newDictionary(typ arrow.DataType, indices, entries arrow.Array) *array.Dictionary {
	d := array.NewDictionaryArray(typ, indices, entries)
	d.Dictionary()
	return d
}

// Strings returns values as a column of [TextType]. Valid is as for [Wrap].
func Strings(mem memory.Allocator, values []string, valid func(i int) bool) arrow.Array {
	var names []string
	index := make(map[string]int32)
	indices := make([]int32, len(values))
	for i, v := range values {
		if valid != nil && !valid(i) {
			indices[i] = -1
			continue
		}
		at, ok := index[v]
		if !ok {
			at = int32(len(names))
			index[v], names = at, append(names, v)
		}
		indices[i] = at
	}
	return Text(mem, names, indices)
}

// A Table gathers columns of one length into a record. The zero value is empty.
type Table struct {
	fields  []arrow.Field
	columns []arrow.Array
}

// Add appends a column with an optional unit, and takes over its reference.
func (t *Table) Add(name, unit string, a arrow.Array) { t.AddField(Field(name, a.DataType(), unit), a) }

// AddField is [Table.Add] for a field that exists already.
func (t *Table) AddField(f arrow.Field, a arrow.Array) {
	t.fields, t.columns = append(t.fields, f), append(t.columns, a)
}

// Borrow appends column i of rec. The caller keeps its own reference.
func (t *Table) Borrow(rec arrow.Record, i int) {
	rec.Column(i).Retain()
	t.AddField(rec.Schema().Field(i), rec.Column(i))
}

// Record returns the columns under a schema with the given metadata, which may
// be nil, and empties t.
func (t *Table) Record(metadata map[string]string) arrow.Record {
	defer t.Release()
	meta := arrow.MetadataFrom(metadata)
	rows := 0
	if len(t.columns) > 0 {
		rows = t.columns[0].Len()
	}
	return array.NewRecord(arrow.NewSchema(t.fields, &meta), t.columns, int64(rows))
}

// Release drops the columns that no record has taken.
func (t *Table) Release() {
	for _, a := range t.columns {
		a.Release()
	}
	*t = Table{}
}

// Stream returns a reader of the records that next yields, up to a nil record
// or an error. Its last release calls done, unless that is nil.
func Stream(schema *arrow.Schema, next func() (arrow.Record, error), done func()) array.RecordReader {
	s := &stream{schema: schema, next: next, done: done}
	s.refs.Store(1)
	return s
}

type stream struct {
	refs   atomic.Int64
	schema *arrow.Schema
	next   func() (arrow.Record, error) // nil after the end
	done   func()
	record arrow.Record
	err    error
}

func (s *stream) Schema() *arrow.Schema { return s.schema }
func (s *stream) Record() arrow.Record  { return s.record }
func (s *stream) Err() error            { return s.err }
func (s *stream) Retain()               { s.refs.Add(1) }

func (s *stream) Release() {
	if s.refs.Add(-1) != 0 {
		return
	}
	s.drop()
	s.next = nil
	if s.done != nil {
		s.done()
	}
}

func (s *stream) Next() bool {
	s.drop()
	if s.next == nil {
		return false
	}
	s.record, s.err = s.next()
	if s.record == nil || s.err != nil {
		s.drop()
		s.next = nil
	}
	return s.record != nil
}

func (s *stream) drop() {
	if s.record != nil {
		s.record.Release()
		s.record = nil
	}
}
