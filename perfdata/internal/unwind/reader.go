package unwind

import (
	"bytes"
	"encoding/binary"
)

// A reader takes little-endian fields from bytes. Past the end it gives zeros and
// sets bad, so that a parser checks once.
type reader struct {
	data []byte
	at   int
	bad  bool
}

func (r *reader) done() bool { return r.at >= len(r.data) }

func (r *reader) fail() { r.at, r.bad = len(r.data), true }

func (r *reader) bytes(n uint64) []byte {
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at]
}

// fixed reads an unsigned number of at most 8 bytes.
func (r *reader) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], r.bytes(size))
	return binary.LittleEndian.Uint64(word[:])
}

// signed is fixed for a number in two's complement.
func (r *reader) signed(size uint64) int64 {
	spare := 64 - 8*size
	return int64(r.fixed(size)<<spare) >> spare
}

func (r *reader) uleb() uint64 {
	v, n := binary.Uvarint(r.data[r.at:])
	if n <= 0 {
		r.fail()
		return 0
	}
	r.at += n
	return v
}

func (r *reader) sleb() int64 {
	var v int64
	for shift := 0; ; shift += 7 {
		b := r.fixed(1)
		v |= int64(b&0x7f) << shift
		switch {
		case b&0x80 != 0:
		case b&0x40 != 0:
			return v | -1<<(shift+7)
		default:
			return v
		}
	}
}

func (r *reader) text() string {
	text := r.bytes(uint64(bytes.IndexByte(r.data[r.at:], 0)))
	r.bytes(1)
	return string(text)
}

// The encodings of a pointer in .eh_frame: its form, and what it is relative to.
const (
	formMask     = 0x0f
	formAbsolute = 0x00
	formULEB     = 0x01
	formSLEB     = 0x09
	formSigned   = 0x08
	relativeMask = 0x70
	relativeToPC = 0x10
)

// pointer reads an encoded pointer from data that is loaded at an address.
func (r *reader) pointer(encoding byte, address uint64) uint64 {
	var base uint64
	switch encoding & relativeMask {
	case 0:
	case relativeToPC:
		base = address + uint64(r.at)
	default:
		r.fail()
	}
	form := encoding & formMask
	size := [8]uint64{0: 8, 2: 2, 3: 4, 4: 8}[form&^formSigned]
	switch {
	case form == formULEB:
		return base + r.uleb()
	case form == formSLEB:
		return base + uint64(r.sleb())
	case size == 0:
		r.fail()
		return 0
	case form&formSigned != 0:
		return base + uint64(r.signed(size))
	}
	return base + r.fixed(size)
}
