// Package parquet writes Arrow records as Parquet, for DuckDB, Spark and their
// like. Call [Write] with a record, or [Copy] with a stream of batches.
//
// It stands apart from package table because Arrow's Parquet writer brings in
// gRPC, which takes long to build.
package parquet

import (
	"cmp"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/parallel"
)

// Write writes rec as [Copy] does.
func Write(w io.Writer, rec arrow.Record) error {
	one, err := array.NewRecordReader(rec.Schema(), []arrow.Record{rec})
	if err != nil {
		return err
	}
	defer one.Release()
	return Copy(w, one)
}

// Copy writes a file with a row group for each batch, compressed with Snappy. The
// file's metadata is that of the schema, and the unit of each column that has one
// under "perfwarp.unit." and its name. It does not close w.
func Copy(w io.Writer, batches array.RecordReader) error {
	batches = column.Expand(batches) // the writer builds dictionaries of its own
	defer batches.Release()
	out := &sink{w: w}
	err := parallel.Guard(func() error { return write(out, batches) })()
	return cmp.Or(out.err, err)
}

func write(w io.Writer, batches array.RecordReader) error {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	f, err := pqarrow.NewFileWriter(batches.Schema(), w, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	if err != nil {
		return err
	}
	for _, field := range batches.Schema().Fields() {
		if unit := column.Unit(field); unit != "" {
			if err := f.AppendKeyValueMetadata("perfwarp.unit."+field.Name, unit); err != nil {
				return err
			}
		}
	}
	for batches.Next() {
		if err := f.Write(batches.Record()); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return err
	}
	return f.Close()
}

// A sink hides Close from the writer, and keeps the error that it may drop or panic on.
type sink struct {
	w   io.Writer
	err error
}

func (s *sink) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.w.Write(p)
	}
	return n, s.err
}
