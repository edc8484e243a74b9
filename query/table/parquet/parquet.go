// Package parquet writes Arrow records as Parquet, for DuckDB, Spark and their
// like. Call [Write] with a record, or [Copy] with a stream of batches.
//
// It stands apart from package table because Arrow's Parquet writer brings in
// gRPC, which takes long to build.
package parquet

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/perfwarp/perfwarp/internal/arrowipc"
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
//
// Parquet has one kind of text and one of list. A duration is stored as an integer
// of its unit, which readers that know Arrow turn back into a duration.
func Copy(w io.Writer, batches array.RecordReader) error {
	out := &sink{w: w}
	err := parallel.Guard(func() error { return write(out, batches) })()
	return cmp.Or(out.err, err)
}

func write(w io.Writer, batches array.RecordReader) error {
	schema := simpleSchema(batches.Schema(), true)
	if err := arrowipc.CheckNames(schema); err != nil {
		return err
	}
	properties, err := propertiesFor(schema)
	if err != nil {
		return err
	}
	f, err := pqarrow.NewFileWriter(schema, w, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	if err := describe(f, batches.Schema()); err != nil {
		return err
	}
	for batches.Next() {
		rec, err := simplify(batches.Record(), schema)
		if err != nil {
			return err
		}
		err = f.Write(rec)
		rec.Release()
		if err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return err
	}
	return f.Close()
}

// propertiesFor returns how to write a schema, or an error that names the column
// which Parquet cannot hold.
func propertiesFor(s *arrow.Schema) (*parquet.WriterProperties, error) {
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy)}
	for _, field := range s.Fields() {
		stored, err := pqarrow.ToParquet(arrow.NewSchema([]arrow.Field{field}, nil), nil, pqarrow.DefaultWriterProps())
		if err != nil {
			return nil, fmt.Errorf("column %q: Parquet cannot hold the type %s", field.Name, field.Type)
		}
		for i := range stored.NumColumns() {
			if leaf := stored.Column(i); !soundStatistics(leaf) {
				options = append(options, parquet.WithStatsFor(leaf.Path(), false))
			}
		}
	}
	return parquet.NewWriterProperties(options...), nil
}

// soundStatistics reports whether Arrow v17 finds the true least and greatest value of
// a column. It compares unsigned integers as signed ones, and readers skip row groups
// by the result. Decimals are not trusted either.
func soundStatistics(c *schema.Column) bool {
	switch c.PhysicalType() {
	case parquet.Types.Int32, parquet.Types.Int64:
		return c.SortOrder() == schema.SortSIGNED
	case parquet.Types.FixedLenByteArray:
		return false
	}
	return true
}

// describe stores the units and the Arrow types of a schema.
func describe(f *pqarrow.FileWriter, s *arrow.Schema) error {
	types := flight.SerializeSchema(simpleSchema(s, false), memory.DefaultAllocator)
	meta := map[string]string{"ARROW:schema": base64.StdEncoding.EncodeToString(types)}
	for _, field := range s.Fields() {
		unit := column.Unit(field)
		if t, ok := field.Type.(*arrow.DurationType); ok {
			unit = t.Unit.String()
		}
		if unit != "" {
			meta["perfwarp.unit."+field.Name] = unit
		}
	}
	for _, key := range slices.Sorted(maps.Keys(meta)) {
		if err := f.AppendKeyValueMetadata(key, meta[key]); err != nil {
			return err
		}
	}
	return nil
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
