package wire

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/perfwarp/perfwarp/internal/input"
)

// A cursor reads the fields of a structure. Past the end it gives zeros and
// sets short, so that a decoder checks once.
type cursor struct {
	b     []byte
	big   bool // big-endian
	short bool
}

func (c *cursor) u64() uint64 {
	if len(c.b) < 8 {
		c.b, c.short = nil, true
		return 0
	}
	v := binary.LittleEndian.Uint64(c.b)
	c.b = c.b[8:]
	if c.big {
		return bits.ReverseBytes64(v)
	}
	return v
}

func (c *cursor) u32() uint32 {
	if len(c.b) < 4 {
		c.b, c.short = nil, true
		return 0
	}
	v := binary.LittleEndian.Uint32(c.b)
	c.b = c.b[4:]
	if c.big {
		return bits.ReverseBytes32(v)
	}
	return v
}

func (c *cursor) u16() uint16 {
	b := c.take(2)
	switch {
	case b == nil:
		return 0
	case c.big:
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (c *cursor) i32() int32 { return int32(c.u32()) }

// take returns the next n bytes, or nil.
func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.b)) {
		c.b, c.short = nil, true
		return nil
	}
	b := c.b[:n]
	c.b = c.b[n:]
	return b
}

// words returns a cursor over the next n 64-bit values.
func (c *cursor) words(n uint64) cursor { return c.sub(8 * min(n, 1<<32)) }

// sub returns a cursor over the next n bytes.
func (c *cursor) sub(n uint64) cursor {
	b := c.take(n)
	return cursor{b: b, big: c.big, short: c.short}
}

// at returns a cursor that starts offset bytes further on.
func (c cursor) at(offset uint64) *cursor {
	c.take(offset)
	return &c
}

// name reads text up to a NUL or the end.
func (c *cursor) name() string {
	text, rest, _ := bytes.Cut(c.b, []byte{0})
	c.b = rest
	return input.String(text)
}

// text reads a length, and that many bytes of padded text.
func (c *cursor) text() string {
	padded := c.sub(uint64(c.u32()))
	return padded.name()
}
