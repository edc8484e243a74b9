package table

import (
	"context"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// WriteCSV writes rec as CSV with a header and LF endings.
//
// A null is an empty cell, and a float is the shortest text that reads back the
// same. A duration reads "1.5 s". A time stamp is in ISO 8601, and in UTC if it has a
// zone. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
// [Read] removes; control characters other than tab and newline become Go escapes.
func WriteCSV(w io.Writer, rec arrow.Record) error { return NewCSVWriter(w).Write(rec) }

// CopyCSV is [WriteCSV] for a table of any size, batch by batch.
func CopyCSV(w io.Writer, batches array.RecordReader) error {
	c := NewCSVWriter(w)
	if err := c.header(batches.Schema()); err != nil {
		return err
	}
	for batches.Next() {
		if err := c.rows(batches.Record()); err != nil {
			return err
		}
	}
	return batches.Err()
}

// A CSVWriter is [WriteCSV] for a table that comes in batches. It buffers nothing
// between them, so it needs no closing.
type CSVWriter struct {
	w     io.Writer
	begun bool
	// Blocks of rows are formatted on all cores, while those of the round before
	// are written. Arrow's own writer makes a string for each cell, and is several
	// times slower (BenchmarkWriteCSV).
	formatted, next [roundBlocks][]byte
}

const (
	blockRows   = 1024
	roundBlocks = 8
)

// NewCSVWriter returns a writer that has written nothing yet.
func NewCSVWriter(w io.Writer) *CSVWriter { return &CSVWriter{w: w} }

// ContinueCSV returns a writer for rows that follow those of another, so it writes no header.
func ContinueCSV(w io.Writer) *CSVWriter { return &CSVWriter{w: w, begun: true} }

// Write writes the rows of rec, and before the first batch its header.
func (c *CSVWriter) Write(rec arrow.Record) error {
	if !c.begun {
		if err := c.header(rec.Schema()); err != nil {
			return err
		}
	}
	return c.rows(rec)
}

func (c *CSVWriter) header(schema *arrow.Schema) error {
	c.begun = true
	var line []byte
	for i, f := range schema.Fields() {
		if i > 0 {
			line = append(line, ',')
		}
		line = plain.AppendCSV(line, f.Name)
	}
	_, err := c.w.Write(append(line, '\n'))
	return err
}

func (c *CSVWriter) rows(rec arrow.Record) error {
	cells := make([]appender, rec.NumCols())
	for i, a := range rec.Columns() {
		cells[i] = appenderFor(a)
	}
	var ready [][]byte
	for first, n := 0, int(rec.NumRows()); first < n; first += roundBlocks * blockRows {
		blocks := c.next[:min(roundBlocks, (n-first+blockRows-1)/blockRows)]
		err := parallel.Each(context.Background(), 1+len(blocks), func(task int) error {
			if task == 0 {
				return c.write(ready)
			}
			lo := first + (task-1)*blockRows
			blocks[task-1] = appendRows(blocks[task-1][:0], cells, lo, min(n, lo+blockRows))
			return nil
		})
		if err != nil {
			return err
		}
		c.formatted, c.next = c.next, c.formatted
		ready = c.formatted[:len(blocks)]
	}
	return c.write(ready)
}

func (c *CSVWriter) write(blocks [][]byte) error {
	for _, b := range blocks {
		if _, err := c.w.Write(b); err != nil {
			return err
		}
	}
	return nil
}

func appendRows(b []byte, cells []appender, lo, hi int) []byte {
	for row := lo; row < hi; row++ {
		start := len(b)
		for i, cell := range cells {
			if i > 0 {
				b = append(b, ',')
			}
			b = cell(b, row)
		}
		if len(b) == start { // readers skip a blank line
			b = append(b, `""`...)
		}
		b = append(b, '\n')
	}
	return b
}

// An appender appends one column's cell in a row.
type appender func(b []byte, row int) []byte

func appenderFor(a arrow.Array) appender {
	value := valueAppender(a)
	if a.NullN() == 0 {
		return value
	}
	return func(b []byte, row int) []byte {
		if a.IsNull(row) {
			return b
		}
		return value(b, row)
	}
}

func valueAppender(a arrow.Array) appender {
	if a.Len() == a.NullN() {
		return func(b []byte, _ int) []byte { return b }
	}
	switch a := a.(type) {
	case *array.Int64:
		return signed(a.Int64Values())
	case *array.Int8, *array.Int16, *array.Int32, *array.Uint8, *array.Uint16, *array.Uint32:
		values, _ := column.Values[int64](a) // all of these are numeric
		return signed(values)
	case *array.Uint64:
		return func(b []byte, row int) []byte { return strconv.AppendUint(b, a.Value(row), 10) }
	case *array.Float64:
		return func(b []byte, row int) []byte { return appendFloat(b, a.Value(row), 64) }
	case *array.Float32:
		return func(b []byte, row int) []byte { return appendFloat(b, float64(a.Value(row)), 32) }
	case *array.Duration:
		return seconds(a)
	case *array.Timestamp:
		return dates(a)
	case *array.Dictionary:
		entry := appenderFor(a.Dictionary())
		return func(b []byte, row int) []byte { return entry(b, a.GetValueIndex(row)) }
	}
	return func(b []byte, row int) []byte { return plain.AppendCSV(b, a.ValueStr(row)) }
}

func signed(values []int64) appender {
	return func(b []byte, row int) []byte { return strconv.AppendInt(b, values[row], 10) }
}

func seconds(a *array.Duration) appender {
	perSecond := int64(time.Second / a.DataType().(*arrow.DurationType).Unit.Multiplier())
	return func(b []byte, row int) []byte {
		exact := big.NewRat(int64(a.Value(row)), perSecond)
		decimals, _ := exact.FloatPrec()
		return append(append(b, exact.FloatString(decimals)...), " s"...)
	}
}

func dates(a *array.Timestamp) appender {
	t, layout := a.DataType().(*arrow.TimestampType), time.RFC3339Nano
	if t.TimeZone == "" {
		layout = strings.TrimSuffix(layout, "Z07:00")
	}
	return func(b []byte, row int) []byte { return a.Value(row).ToTime(t.Unit).AppendFormat(b, layout) }
}

func appendFloat(b []byte, v float64, bits int) []byte {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e18) {
		return strconv.AppendFloat(b, v, 'g', -1, bits)
	}
	if n := int64(v); float64(n) == v && n != 0 && math.Abs(v) < 1<<53 && bits == 64 {
		return strconv.AppendInt(b, n, 10) // counters are mostly whole, and this is quicker
	}
	return strconv.AppendFloat(b, v, 'f', -1, bits)
}
