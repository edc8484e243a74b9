package arrowipc

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	flatbuffers "github.com/google/flatbuffers/go"
)

var errMetadata = errors.New("damaged Arrow metadata")

// These are the slots, in the tables of Arrow's Message.fbs and Schema.fbs, that lead to
// a length by which Arrow's reader allocates memory.
const (
	messageKind, messageHeader, messageBodySize = 1, 2, 3
	schemaFields, schemaMetadata                = 1, 2
	fieldName, fieldKind, fieldDictionary       = 0, 2, 4
	fieldChildren, fieldMetadata                = 5, 6
	dictionaryBatch                             = 1
	batchVariadicCounts                         = 4

	kindSchema, kindDictionary, kindBatch = 1, 2, 3
	kindUnion                             = 14

	maxFieldDepth = 64
)

// checkMessage checks that the metadata of a message describes no more fields and text
// than its size can hold. It returns the size of the body that follows and, for a
// schema, the number of dictionaries.
func checkMessage(meta []byte) (bodySize int64, dictionaries int, err error) {
	defer func() {
		if recover() != nil { // The flatbuffers package panics on an offset that is out of range.
			err = errMetadata
		}
	}()
	w := walk{budget: 16 * len(meta)}
	message := table{flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}}
	header := message.child(messageHeader)
	switch message.GetByteSlot(slot(messageKind), 0) {
	case kindSchema:
		w.fields(header, schemaFields, 0)
		w.pairs(header, schemaMetadata)
	case kindDictionary:
		w.batch(header.child(dictionaryBatch))
	case kindBatch:
		w.batch(header)
	default:
		return 0, 0, errMetadata
	}
	bodySize = message.GetInt64Slot(slot(messageBodySize), 0)
	if bodySize < 0 || w.budget < 0 {
		return 0, 0, errMetadata
	}
	return bodySize, w.dictionaries, w.err
}

type table struct{ flatbuffers.Table }

func slot(i int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*i) }

func (t table) at(offset flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(offset)}}
}

func (t table) child(i int) table { return t.at(t.Pos + flatbuffers.UOffsetT(t.Offset(slot(i)))) }

func (t table) vector(i int) (start flatbuffers.UOffsetT, n int) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(i)))
	if offset == 0 {
		return 0, 0
	}
	return t.Vector(offset), t.VectorLen(offset)
}

// A walk visits the tables of a message within a budget. It needs one because tables can
// point at the same table many times over.
type walk struct {
	budget       int
	dictionaries int
	err          error
}

func (w *walk) spend(n int) bool {
	if n < 0 || n > w.budget {
		w.budget = -1
		return false
	}
	w.budget -= n
	return true
}

func (w *walk) tables(t table, i int, visit func(table)) {
	start, n := t.vector(i)
	for k := 0; k < n && w.spend(64); k++ {
		visit(t.at(start + flatbuffers.UOffsetT(4*k)))
	}
}

func (w *walk) text(t table, i int) {
	_, n := t.vector(i)
	w.spend(n)
}

func (w *walk) pairs(t table, i int) {
	w.tables(t, i, func(pair table) { w.text(pair, 0); w.text(pair, 1) })
}

func (w *walk) fields(t table, i, depth int) {
	w.tables(t, i, func(field table) {
		if field.GetByteSlot(slot(fieldKind), 0) == kindUnion || depth > maxFieldDepth {
			w.err = errors.New("a column is a union or is nested too deeply, which is not supported")
			return
		}
		if field.Offset(slot(fieldDictionary)) != 0 {
			w.dictionaries++
		}
		w.text(field, fieldName)
		w.pairs(field, fieldMetadata)
		w.fields(field, fieldChildren, depth+1)
	})
}

func (w *walk) batch(t table) {
	start, n := t.vector(batchVariadicCounts)
	for k := 0; k < n && w.spend(8); k++ {
		w.spend(int(t.GetInt64(start + flatbuffers.UOffsetT(8*k))))
	}
}

// checkRecord returns an error unless every value of rec can be read.
func checkRecord(rec arrow.Record) error {
	for i, a := range rec.Columns() {
		if int64(a.Len()) != rec.NumRows() || !readable(a) {
			return fmt.Errorf("column %q is inconsistent, or its type %s is not supported", rec.ColumnName(i), a.DataType())
		}
	}
	if rec.NumRows() < 0 {
		return errMetadata
	}
	return nil
}

// readable reports whether every value of a can be read. It reads them as a user would,
// so it may panic instead, and the caller must recover.
func readable(a arrow.Array) bool {
	n, buffers := a.Len(), a.Data().Buffers()
	if n <= 0 || a.DataType().ID() == arrow.NULL {
		return n >= 0
	}
	if bits := len(a.NullBitmapBytes()); a.NullN() != 0 && bits == 0 || bits > 0 && bits < (n-1)/8+1 {
		return false
	}
	switch a := a.(type) {
	case *array.Dictionary:
		size := a.Dictionary().Len()
		return readable(a.Indices()) && readable(a.Dictionary()) &&
			all(a, func(i int) bool { return a.IsNull(i) || uint(a.GetValueIndex(i)) < uint(size) })
	case interface{ Value(int) string }:
		return all(a.(arrow.Array), func(i int) bool { _ = a.Value(i); return true })
	case interface{ Value(int) []byte }:
		return all(a.(arrow.Array), func(i int) bool { _ = a.Value(i); return true })
	case array.ListLike:
		size := int64(a.ListValues().Len())
		return readable(a.ListValues()) && all(a, func(i int) bool {
			lo, hi := a.ValueOffsets(i)
			return 0 <= lo && lo <= hi && hi <= size
		})
	case *array.Struct:
		for i := range a.NumField() {
			if a.Field(i).Len() < n || !readable(a.Field(i)) {
				return false
			}
		}
		return true
	case array.ExtensionArray:
		return readable(a.Storage())
	}
	t, fixed := a.DataType().(arrow.FixedWidthDataType)
	return fixed && 8*buffers[1].Len()/t.BitWidth() >= n
}

func all(a arrow.Array, ok func(i int) bool) bool {
	for i := range a.Len() {
		if !ok(i) {
			return false
		}
	}
	return true
}
