package column

import (
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// Expand returns batches with each dictionary column replaced by its values.
func Expand(batches array.RecordReader) array.RecordReader {
	fields, meta := batches.Schema().Fields(), batches.Schema().Metadata()
	for i, f := range fields {
		if t, ok := f.Type.(*arrow.DictionaryType); ok {
			fields[i].Type = t.ValueType
		}
	}
	schema := arrow.NewSchema(fields, &meta)
	batches.Retain()
	return Stream(schema, func() (arrow.Record, error) {
		if !batches.Next() {
			return nil, batches.Err()
		}
		rec := batches.Record()
		var table Table
		defer table.Release()
		for i, a := range rec.Columns() {
			d, ok := a.(*array.Dictionary)
			if !ok {
				table.Borrow(rec, i)
				continue
			}
			values, err := expand(d)
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", fields[i].Name, err)
			}
			table.AddField(fields[i], values)
		}
		return array.NewRecord(schema, table.columns, rec.NumRows()), nil
	}, batches.Release)
}

func expand(d *array.Dictionary) (arrow.Array, error) {
	entries := d.Dictionary()
	b := array.NewBuilder(memory.DefaultAllocator, entries.DataType())
	defer b.Release()
	b.Reserve(d.Len())
	text, isText := b.(*array.StringBuilder)
	for i := range d.Len() {
		switch {
		case d.IsNull(i) || entries.IsNull(d.GetValueIndex(i)):
			b.AppendNull()
		case isText: // AppendValueFromString would take the text "(null)" for null
			text.Append(entries.ValueStr(d.GetValueIndex(i)))
		default:
			if err := b.AppendValueFromString(entries.ValueStr(d.GetValueIndex(i))); err != nil {
				return nil, err
			}
		}
	}
	return b.NewArray(), nil
}
