package arrowipc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// endMarker is a message of length 0.
const endMarker = "\xff\xff\xff\xff\x00\x00\x00\x00"

var errNoMessage = errors.New("damaged Arrow data: no message starts here")

// messages checks each message before it hands it to Arrow's reader. It is also that
// reader's allocator, so that it can limit the memory.
type messages struct {
	r         *bufio.Reader
	limits    perfwarp.Limits
	place     perfwarp.Place // where the current message starts
	offset    int64
	framed    bool  // whether the input is a file, with a footer, and not a stream
	allocated int64 // the bytes allocated for the current batch
	failure   error // our own error, kept because Arrow would reword it

	awaited   int            // dictionaries of the schema that have not come yet
	held      []*ipc.Message // batches that came before them
	heldBytes int64
	ended     bool
}

func (*messages) Retain()  {}
func (*messages) Release() {}

func (m *messages) Message() (*ipc.Message, error) {
	msg, err := m.inOrder()
	if err != nil && !errors.Is(err, io.EOF) {
		m.failure = err
	}
	return msg, err
}

// inOrder returns the next message in the order of a stream, with dictionaries first. In
// a file, the dictionaries may follow the batches that use them, as they do in the files
// that polars writes.
func (m *messages) inOrder() (*ipc.Message, error) {
	for !m.ended && (m.awaited > 0 || len(m.held) == 0) {
		start := m.offset
		msg, err := m.next()
		switch {
		case errors.Is(err, io.EOF):
			m.ended = true
		case err != nil:
			return nil, err
		case msg.Type() == ipc.MessageDictionaryBatch:
			m.awaited--
			return msg, nil
		case msg.Type() != ipc.MessageRecordBatch || !m.framed || m.awaited <= 0:
			return msg, nil
		default:
			m.heldBytes += m.offset - start
			if m.heldBytes > m.limits.DocumentBytes {
				return nil, tooLarge(m.limits.DocumentBytes)
			}
			m.held = append(m.held, msg)
		}
	}
	if len(m.held) == 0 {
		return nil, io.EOF
	}
	msg := m.held[0]
	m.held[0], m.held = nil, m.held[1:]
	return msg, nil
}

func (m *messages) next() (*ipc.Message, error) {
	m.place.Offset = m.offset
	if _, err := m.r.Peek(1); errors.Is(err, io.EOF) && !m.framed {
		return nil, io.EOF // a stream may end without its marker
	}
	if start, _ := m.r.Peek(4); m.framed && m.offset == 8 && string(start) != endMarker[:4] {
		return m.bareSchema()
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
	return m.withBody(meta)
}

// bareSchema reads a first message that has neither a marker nor a length, as polars
// writes it. Readers that start from the footer never notice this. The message ends at
// the marker of the next one, which cannot occur in a schema's offsets or UTF-8 text.
func (m *messages) bareSchema() (*ipc.Message, error) {
	var meta []byte
	for {
		next, _ := m.r.Peek(8)
		if bytes.HasPrefix(next, []byte(endMarker[:4])) && len(next) == 8 && next[4]%8 == 0 {
			return m.withBody(meta)
		}
		b, err := m.r.ReadByte()
		if errors.Is(err, io.EOF) {
			err = diag.Truncatedf("it ends within its schema")
		}
		m.offset++
		if m.offset > m.limits.DocumentBytes {
			err = tooLarge(m.limits.DocumentBytes)
		}
		if err != nil {
			return nil, err
		}
		meta = append(meta, b)
	}
}

func (m *messages) withBody(meta []byte) (*ipc.Message, error) {
	bodySize, dictionaries, err := checkMessage(meta)
	m.awaited += dictionaries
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

// end returns io.EOF if the rest of the input is a complete footer. The caller has
// already read the first taken bytes of it.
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

// Allocate implements memory.Allocator. That interface can refuse only by a panic, from
// which Arrow's reader recovers.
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

// explain adds the place to an error, and restores our own error if that was the cause.
func (m *messages) explain(err error) error {
	if err == nil {
		return nil
	}
	if m.failure != nil {
		return diag.Indivisible(m.place, m.failure)
	}
	if errors.Is(err, perfwarp.ErrTruncated) {
		return diag.Indivisible(m.place, err)
	}
	return diag.At(m.place, fmt.Errorf("damaged Arrow data: %w", err))
}
