package otf2

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// undefined is the id that refers to nothing.
const undefined = ^uint32(0)

// Fields are the unread bytes of a record or a chunk. A read that fails gives zero,
// so a caller reads all that it wants and then looks once at what went wrong.
type fields struct {
	data      []byte
	bigEndian bool
	short     bool // A field reaches beyond the data.
	malformed bool // A number has more than eight bytes.
}

func (f *fields) failed() bool { return f.short || f.malformed }

// more reports whether a field follows. Older versions of a record lack its last fields.
func (f *fields) more() bool { return len(f.data) > 0 }

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.data)) {
		f.data, f.short = nil, true
		return nil
	}
	taken := f.data[:n]
	f.data = f.data[n:]
	return taken
}

func (f *fields) byte() byte {
	if len(f.data) == 0 {
		f.short = true
		return 0
	}
	b := f.data[0]
	f.data = f.data[1:]
	return b
}

// full reads a number that is stored in all its eight bytes.
func (f *fields) full() uint64 {
	if len(f.data) < 8 {
		f.data, f.short = nil, true
		return 0
	}
	v := binary.LittleEndian.Uint64(f.data)
	f.data = f.data[8:]
	if f.bigEndian {
		return bits.ReverseBytes64(v)
	}
	return v
}

// number reads a compressed number, which is its length and then its bytes. The length 0xFF stands for all ones.
func (f *fields) number() uint64 {
	// A record's body may be loaded beyond its end, where the rest of its chunk lies.
	if d := f.data; len(d) > 0 && cap(d) > 8 && d[0] <= 8 && int(d[0]) < len(d) && !f.bigEndian {
		f.data = d[1+d[0]:]
		return binary.LittleEndian.Uint64(d[1:9]) & (1<<(8*d[0]) - 1)
	}
	return f.numberByBytes()
}

func (f *fields) numberByBytes() (v uint64) {
	n := f.byte()
	if n == 0xFF {
		return ^uint64(0)
	}
	if n > 8 {
		f.malformed = true
		return 0
	}
	for i, b := range f.take(uint64(n)) {
		if f.bigEndian {
			v = v<<8 | uint64(b)
		} else {
			v |= uint64(b) << (8 * i)
		}
	}
	return v
}

// id reads a number of 32 bits.
func (f *fields) id() uint32 { return uint32(f.number()) }

// count reads the length of a list, each element of which takes at least a byte.
func (f *fields) count() int {
	n := f.number()
	if n > uint64(len(f.data)) {
		f.data, f.short = nil, true
		return 0
	}
	return int(n)
}

// skip passes over a number.
func (f *fields) skip() { f.number() }

// text reads up to a NUL.
func (f *fields) text() []byte {
	text, rest, ended := bytes.Cut(f.data, []byte{0})
	f.data, f.short = rest, f.short || !ended
	return text
}

// body reads the length of a record, and returns its fields.
func (f *fields) body() fields {
	n := uint64(f.byte())
	if n == 0xFF {
		n = f.full()
	}
	return fields{data: f.take(n), bigEndian: f.bigEndian}
}
