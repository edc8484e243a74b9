package parquet

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// simpleType returns the type that holds the values of t in a form that Arrow's writer
// knows. Views become plain text or bytes, and every kind of list the plain one.
// Durations become integers if asked.
func simpleType(t arrow.DataType, integers bool) arrow.DataType {
	field := func(f arrow.Field) arrow.Field {
		f.Type = simpleType(f.Type, integers)
		return f
	}
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.DurationType:
		if integers {
			return arrow.PrimitiveTypes.Int64
		}
	case *arrow.DictionaryType: // The writer builds dictionaries of its own.
		return simpleType(t.ValueType, integers)
	case *arrow.MapType:
		return arrow.MapOf(simpleType(t.KeyType(), integers), simpleType(t.ItemType(), integers))
	case arrow.ListLikeType:
		return arrow.ListOfField(field(t.ElemField()))
	case *arrow.StructType:
		fields := t.Fields()
		for i := range fields {
			fields[i] = field(fields[i])
		}
		return arrow.StructOf(fields...)
	}
	return t
}

func simpleSchema(schema *arrow.Schema, integers bool) *arrow.Schema {
	fields, meta := schema.Fields(), schema.Metadata()
	for i, f := range fields {
		fields[i].Type = simpleType(f.Type, integers)
	}
	return arrow.NewSchema(fields, &meta)
}

// simplify returns rec in its simple schema with integers. What it builds lives in
// Go's own memory.
func simplify(rec arrow.Record, schema *arrow.Schema) (arrow.Record, error) {
	columns := make([]arrow.Array, rec.NumCols())
	for i, a := range rec.Columns() {
		t := schema.Field(i).Type
		columns[i] = a
		if arrow.TypeEqual(a.DataType(), t) {
			continue
		}
		b := array.NewBuilder(memory.NewGoAllocator(), t)
		b.Reserve(a.Len())
		for row := range a.Len() {
			if err := appendValue(b, a, row); err != nil {
				return nil, fmt.Errorf("column %q: %w", rec.ColumnName(i), err)
			}
		}
		columns[i] = b.NewArray()
	}
	return array.NewRecord(schema, columns, rec.NumRows()), nil
}

var errTooLong = errors.New("a batch holds more than 2 GiB of text")

// appendValue appends one value of a to a builder of its simple type.
func appendValue(b array.Builder, a arrow.Array, row int) error {
	if a.IsNull(row) || a.DataType().ID() == arrow.NULL {
		b.AppendNull()
		return nil
	}
	switch a := a.(type) {
	case *array.Dictionary:
		return appendValue(b, a.Dictionary(), a.GetValueIndex(row))
	case *array.Duration:
		b.(*array.Int64Builder).Append(int64(a.Value(row)))
	case *array.Timestamp:
		b.(*array.TimestampBuilder).Append(a.Value(row))
	case *array.Float64:
		b.(*array.Float64Builder).Append(a.Value(row))
	case *array.String, *array.StringView, *array.LargeString:
		text := b.(array.StringLikeBuilder)
		text.Append(a.ValueStr(row))
		if text.(interface{ DataLen() int }).DataLen() > math.MaxInt32 {
			return errTooLong
		}
	case array.ListLike:
		values, list := a.ListValues(), b.(array.ListLikeBuilder)
		list.Append(true)
		for i, end := a.ValueOffsets(row); i < end; i++ {
			if err := appendValue(list.ValueBuilder(), values, int(i)); err != nil {
				return err
			}
		}
	case *array.Struct:
		fields := b.(*array.StructBuilder)
		fields.Append(true)
		for i := range a.NumField() {
			if err := appendValue(fields.FieldBuilder(i), a.Field(i), row); err != nil {
				return err
			}
		}
	default: // The text of any other value is exact.
		return b.AppendValueFromString(a.ValueStr(row))
	}
	return nil
}
