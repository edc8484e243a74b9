// Package arrowipc reads and writes Arrow IPC. Arrow's own reader trusts every
// length and offset in a file, so a damaged one could exhaust memory or hand out
// columns that panic when used; this one checks them first.
package arrowipc

import (
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// NewReader returns the batches of an IPC file or stream, gzipped or not. Each
// is bounded by limits.DocumentBytes, and lives in Go's own memory.
func NewReader(r io.Reader, file string, limits perfwarp.Limits) (array.RecordReader, error) {
	br, err := input.Decompress(r, limits)
	if err != nil {
		return nil, diag.Indivisible(perfwarp.Place{File: file}, err)
	}
	m := &messages{r: br, limits: limits.OrDefault(), place: perfwarp.Place{File: file}}
	switch head := input.Head(br); input.Detect(head) {
	case input.ArrowStream:
	case input.ArrowFile: // a stream between a magic number and a footer
		m.framed = true
		for m.offset < 8 || m.padded() {
			if _, err := m.read(8); err != nil {
				return nil, m.explain(err)
			}
		}
	default:
		return nil, input.WrongKind(file, head, input.ArrowFile)
	}
	batches, err := ipc.NewReaderFromMessageReader(m, ipc.WithAllocator(m))
	if err != nil {
		return nil, m.explain(err)
	}
	return column.Stream(batches.Schema(), func() (rec arrow.Record, err error) {
		defer diag.Recover(m.place, &err)
		m.allocated = 0
		if !batches.Next() {
			return nil, m.explain(batches.Err())
		}
		if err := checkRecord(batches.Record()); err != nil {
			return nil, m.explain(err)
		}
		batches.Record().Retain()
		return batches.Record(), nil
	}, batches.Release), nil
}

// Read returns all batches as one record, which limits.DocumentBytes bounds.
func Read(r io.Reader, file string, limits perfwarp.Limits) (rec arrow.Record, err error) {
	place := perfwarp.Place{File: file}
	defer diag.Recover(place, &err)
	batches, err := NewReader(r, file, limits)
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	schema, bound := batches.Schema(), limits.OrDefault().DocumentBytes
	parts := make([][]arrow.Array, schema.NumFields())
	var size, rows int64
	for batches.Next() {
		rec := batches.Record()
		rec.Retain() // left to the garbage collector
		rows += rec.NumRows()
		for i, a := range rec.Columns() {
			parts[i] = append(parts[i], a)
			size += bufferBytes(a.Data())
		}
		if max(size, rows) > bound {
			return nil, diag.At(place, tooLarge(bound))
		}
	}
	if err := batches.Err(); err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, len(parts))
	for i, p := range parts {
		if columns[i], err = concatenate(schema.Field(i).Type, p); err != nil {
			return nil, diag.Errorf(place, "column %q: %w", schema.Field(i).Name, err)
		}
	}
	return array.NewRecord(schema, columns, rows), nil
}

func concatenate(t arrow.DataType, parts []arrow.Array) (arrow.Array, error) {
	switch len(parts) {
	case 0:
		b := array.NewBuilder(memory.DefaultAllocator, t)
		defer b.Release()
		return b.NewArray(), nil
	case 1:
		return parts[0], nil
	}
	return array.Concatenate(parts, memory.DefaultAllocator)
}

func bufferBytes(d arrow.ArrayData) (n int64) {
	for _, b := range d.Buffers() {
		if b != nil {
			n += int64(b.Len())
		}
	}
	for _, child := range d.Children() {
		n += bufferBytes(child)
	}
	return n
}

func tooLarge(bound int64) error {
	return diag.Limit("bytes of Arrow data at once", bound, "Limits.DocumentBytes")
}
