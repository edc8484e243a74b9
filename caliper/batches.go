package caliper

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// batchCells bounds the rows times the columns of one batch.
const batchCells = 1 << 20

var pathField = arrow.Field{Name: "path", Type: arrow.ListOf(arrow.BinaryTypes.String)}

// Batches returns all records as a table, a row for each, in batches of at most
// the given number of rows. For 0, a batch has about a million cells. Call it in
// place of Scan. The caller releases the result, and closes r afterwards.
//
//	path       list<string>  the [Record.Path]; empty outside all regions
//	ATTRIBUTE  its type      the innermost value, or null
//
// There is a column for each attribute that a record uses, under its
// [Attribute.Column] (or its name, where that is taken) and with its unit. The
// type is int64, uint64 (addresses too), float64, bool, or a dictionary of
// strings. The schema's metadata holds the globals.
//
// A file declares attributes as it goes, so the schema takes a first pass. That
// reads a regular file from [Open] twice, and holds any other input in memory, up
// to Limits.DocumentBytes. If that pass fails there are no batches, and both r
// and the result have its error.
func (r *Reader) Batches(rows int) array.RecordReader {
	firstPass, err := r.firstPass()
	if err != nil {
		r.decoder.fail(err)
		return column.Stream(arrow.NewSchema([]arrow.Field{pathField}, nil), func() (arrow.Record, error) { return nil, r.Err() }, nil)
	}
	if rows <= 0 {
		rows = math.MaxInt
	}
	b := newBatcher(r, firstPass)
	return column.Stream(b.builder.Schema(), func() (arrow.Record, error) { return b.next(rows) }, b.builder.Release)
}

// firstPass returns another reader that has read all of r's input.
func (r *Reader) firstPass() (*Reader, error) {
	d := &r.decoder
	if d.lines.Place().Line > 0 || d.json != nil && d.json.number > 0 {
		return nil, errors.New("caliper: Batches after Scan")
	}
	firstPass, err := r.again()
	if err != nil {
		return nil, err
	}
	for firstPass.Scan() {
		// Scanning gathers the attributes.
	}
	return firstPass, firstPass.Err()
}

// again returns another reader at the start of r's input.
func (r *Reader) again() (*Reader, error) {
	d := &r.decoder
	if d.json != nil {
		other := &Reader{decoder: decoder{ctx: d.ctx, opts: d.opts}, seen: map[string]bool{}}
		other.decoder.table.reset(d.limits)
		other.decoder.lines.Reset(nil, d.opts.Name, d.limits)
		return other, other.decoder.startDocument(d.json.document)
	}
	var again io.Reader
	if r.file != nil && regularSize(r.file) > 0 {
		again = io.NewSectionReader(r.file, 0, math.MaxInt64)
	} else {
		text, err := input.ReadAll(d.text, d.limits)
		if err != nil && !errors.Is(err, ErrTruncated) {
			return nil, diag.At(d.place(), err)
		}
		replay := func() io.Reader { return io.MultiReader(bytes.NewReader(text), d.text) } // which repeats its error
		again = replay()
		d.lines.Reset(replay(), d.opts.Name, d.limits)
	}
	opts := d.opts
	opts.Progress = nil
	return NewReader(d.ctx, again, opts)
}

type batcher struct {
	reader  *Reader
	builder *array.RecordBuilder
	columns map[string]int // by the name of the attribute
	row     []Entry        // by column
}

func newBatcher(r, firstPass *Reader) *batcher {
	b := &batcher{reader: r, columns: map[string]int{}}
	fields := []arrow.Field{pathField}
	taken := map[string]bool{"path": true}
	for _, a := range firstPass.used {
		name := a.Column()
		if taken[name] {
			name = a.Name
		}
		for taken[name] {
			name += "'"
		}
		if a.Name == "path" && a.Properties&Nested != 0 {
			continue // as json-split calls the regions
		}
		taken[name], b.columns[a.Name] = true, len(fields)
		fields = append(fields, column.Field(name, arrowType(a.Type), a.unit()))
	}
	globals := arrow.MetadataFrom(metadata(firstPass.Globals()))
	b.builder = array.NewRecordBuilder(column.Allocator(r.decoder.opts.Allocator), arrow.NewSchema(fields, &globals))
	b.row = make([]Entry, len(fields))
	return b
}

func arrowType(t Type) arrow.DataType {
	switch t {
	case Int:
		return arrow.PrimitiveTypes.Int64
	case Uint, Address:
		return arrow.PrimitiveTypes.Uint64
	case Double:
		return arrow.PrimitiveTypes.Float64
	case Bool:
		return arrow.FixedWidthTypes.Boolean
	}
	return column.TextType()
}

func (b *batcher) next(rows int) (arrow.Record, error) {
	cells := 0
	for ; rows > 0 && cells < batchCells && b.reader.Scan(); rows-- {
		record := b.reader.Record()
		if err := b.appendRow(record); err != nil {
			b.reader.decoder.fail(err)
		}
		cells += len(b.row) + len(record)
	}
	if err := b.reader.Err(); err != nil || cells == 0 {
		return nil, err
	}
	return b.builder.NewRecord(), nil
}

func (b *batcher) appendRow(record Record) error {
	path := b.builder.Field(0).(*array.ListBuilder)
	path.Append(true)
	clear(b.row)
	for _, e := range record {
		if e.Attribute.Properties&Nested != 0 {
			path.ValueBuilder().(*array.StringBuilder).Append(e.Text)
		}
		b.row[b.columns[e.Attribute.Name]] = e
	}
	for i := 1; i < len(b.row); i++ {
		if e := b.row[i]; !appendValue(b.builder.Field(i), e) {
			return notANumber(e.Attribute, e.Text)
		}
	}
	return nil
}

// appendValue reports whether the entry fits the column.
func appendValue(to array.Builder, e Entry) bool {
	text, isText := to.(*array.BinaryDictionaryBuilder)
	if e.Attribute == nil || !isText && strings.TrimSpace(e.Text) == "" {
		to.AppendNull()
		return true
	}
	switch to := to.(type) {
	case *array.Int64Builder:
		v, ok := e.Int()
		to.Append(v)
		return ok
	case *array.Uint64Builder:
		v, ok := e.Uint()
		to.Append(v)
		return ok
	case *array.Float64Builder:
		to.Append(e.Float())
		return true
	case *array.BooleanBuilder:
		v, err := strconv.ParseBool(strings.TrimSpace(e.Text))
		to.Append(v)
		return err == nil
	}
	return text.AppendString(e.Text) == nil
}
