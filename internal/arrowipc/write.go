package arrowipc

import (
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Write writes rec as an IPC file.
func Write(w io.Writer, rec arrow.Record) error {
	columns := make([]arrow.Array, rec.NumCols())
	for i, a := range rec.Columns() {
		columns[i] = array.MakeFromData(unowned(a.Data()))
	}
	one, err := array.NewRecordReader(rec.Schema(), []arrow.Record{array.NewRecord(rec.Schema(), columns, rec.NumRows())})
	if err != nil {
		return err
	}
	return writeFile(w, one)
}

// unowned returns a view of d that holds no reference to its memory, because
// Arrow's file writer never releases the dictionaries that it has seen.
func unowned(d arrow.ArrayData) *array.Data {
	buffers := make([]*memory.Buffer, len(d.Buffers()))
	for i, b := range d.Buffers() {
		if b != nil {
			buffers[i] = memory.NewBufferBytes(b.Bytes())
		}
	}
	if d.DataType().ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(d.DataType(), d.Len(), buffers, d.NullN(), d.Offset(), unowned(d.Dictionary()))
	}
	var children []arrow.ArrayData
	for _, c := range d.Children() {
		children = append(children, unowned(c))
	}
	return array.NewData(d.DataType(), d.Len(), buffers, children, d.NullN(), d.Offset())
}

// WriteBatches writes an IPC file batch by batch. Dictionary columns are expanded to
// plain ones, because a file's dictionary cannot change between batches.
func WriteBatches(w io.Writer, batches array.RecordReader) error {
	batches = column.Expand(batches)
	defer batches.Release()
	return writeFile(w, batches)
}

func writeFile(w io.Writer, batches array.RecordReader) error {
	out := &position{w: w}
	f, err := ipc.NewFileWriter(out, ipc.WithSchema(batches.Schema()))
	if err != nil {
		return err
	}
	for batches.Next() {
		if err := f.Write(batches.Record()); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return err
	}
	if out.n > 0 { // the format asks for the marker, which the file writer leaves out
		if _, err := io.WriteString(out, endMarker); err != nil {
			return err
		}
	}
	return f.Close()
}

// A position lets Arrow's file writer use a plain io.Writer. The only seek that it makes
// asks for the current offset.
type position struct {
	w io.Writer
	n int64
}

func (p *position) Write(b []byte) (int, error) {
	n, err := p.w.Write(b)
	p.n += int64(n)
	return n, err
}

func (p *position) Seek(int64, int) (int64, error) { return p.n, nil }

// CheckNames returns an error if columns share a name. The formats allow that, but
// polars and pyarrow refuse such a file.
func CheckNames(schema *arrow.Schema) error {
	for _, f := range schema.Fields() {
		if n := len(schema.FieldIndices(f.Name)); n > 1 {
			return fmt.Errorf("%d columns are called %q, and other tools would refuse the file; give them different names", n, f.Name)
		}
	}
	return nil
}
