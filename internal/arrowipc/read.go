// Package arrowipc reads and writes Arrow IPC. Arrow's own reader trusts every
// length and offset in a file, so a damaged one could exhaust memory or hand out
// columns that panic when used; this one checks them first.
package arrowipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// endMarker is a message of length 0.
const endMarker = "\xff\xff\xff\xff\x00\x00\x00\x00"

var errNoMessage = errors.New("damaged Arrow data: no message starts here")

// NewReader returns the batches of an IPC file or stream, gzipped or not. Each
// is bounded by limits.DocumentBytes, and lives in Go's own memory.
func NewReader(r io.Reader, file string, limits input.Limits) (array.RecordReader, error) {
	br, err := input.Decompress(r, limits)
	if err != nil {
		return nil, diag.Indivisible(diag.Place{File: file}, err)
	}
	m := &messages{r: br, limits: limits.OrDefault(), place: diag.Place{File: file}}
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
func Read(r io.Reader, file string, limits input.Limits) (rec arrow.Record, err error) {
	place := diag.Place{File: file}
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

// messages feeds Arrow's reader checked messages, and is its bounded allocator.
type messages struct {
	r         *bufio.Reader
	limits    input.Limits
	place     diag.Place // of the current message
	offset    int64
	framed    bool
	allocated int64 // for the current batch
	failure   error // our own, which Arrow would reword
}

func (*messages) Retain()  {}
func (*messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	msg, err := m.next()
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return msg, err
}

func (m *messages) next() (*ipc.Message, error) {
	m.place.Offset = m.offset
	if _, err := m.r.Peek(1); errors.Is(err, io.EOF) && !m.framed {
		return nil, io.EOF // a stream may end without its marker
	}
	prefix, err := m.read(8)
	if err != nil {
		return nil, err
	}
	switch {
	case string(prefix) == endMarker:
		return nil, m.end(0)
	case string(prefix[:4]) == endMarker[:4]:
	case m.framed: // Arrow's Go writer starts the footer with no marker
		return nil, m.end(len(prefix))
	default:
		return nil, errNoMessage
	}
	meta, err := m.read(int64(binary.LittleEndian.Uint32(prefix[4:])))
	if err != nil {
		return nil, err
	}
	bodySize, err := checkMessage(meta)
	if err != nil {
		return nil, err
	}
	body, err := m.read(bodySize)
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)), nil
}

// padded reports whether zeros follow, as some writers align the first message.
func (m *messages) padded() bool {
	next, _ := m.r.Peek(8)
	return m.offset < 64 && bytes.Equal(next, make([]byte, 8))
}

// end returns io.EOF if all that is left is a whole footer, of which some bytes
// may have been taken.
func (m *messages) end(taken int) error {
	if !m.framed {
		return io.EOF
	}
	footer, err := input.ReadAll(m.r, m.limits)
	if err != nil {
		return err
	}
	footer, whole := bytes.CutSuffix(footer, ipc.Magic)
	n := len(footer) - 4 // the footer ends in its own length
	if !whole || n < 0 {
		return diag.Truncatedf("its footer is missing")
	}
	if padding := taken + n - int(binary.LittleEndian.Uint32(footer[n:])); padding < 0 || padding >= 64 {
		return errNoMessage
	}
	return io.EOF
}

// read grows its result as bytes arrive, so a false length allocates nothing.
func (m *messages) read(n int64) ([]byte, error) {
	if n > m.limits.DocumentBytes {
		return nil, tooLarge(m.limits.DocumentBytes)
	}
	data, err := io.ReadAll(io.LimitReader(m.r, n))
	m.offset += int64(len(data))
	if err == nil && int64(len(data)) < n {
		err = diag.Truncatedf("an Arrow message lacks %d bytes", n-int64(len(data)))
	}
	return data, err
}

// Allocate can refuse only by a panic, from which Arrow's reader recovers.
func (m *messages) Allocate(size int) []byte {
	if bound := m.limits.DocumentBytes; size < 0 || int64(size) > bound-m.allocated {
		m.failure = tooLarge(bound)
		panic(m.failure)
	}
	m.allocated += int64(size)
	return memory.NewGoAllocator().Allocate(size)
}

func (m *messages) Reallocate(size int, b []byte) []byte {
	grown := m.Allocate(size)
	copy(grown, b)
	return grown
}

func (*messages) Free([]byte) {}

func (m *messages) explain(err error) error {
	if err == nil {
		return nil
	}
	if m.failure != nil {
		return diag.Indivisible(m.place, m.failure)
	}
	if errors.Is(err, diag.ErrTruncated) {
		return diag.Indivisible(m.place, err)
	}
	return diag.At(m.place, fmt.Errorf("damaged Arrow data: %w", err))
}
