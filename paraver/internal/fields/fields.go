// Package fields converts lines of colon-separated decimal numbers, the loop in
// which reading a trace spends its time. It is several times as fast as strconv.
package fields

import (
	"encoding/binary"
	"math/bits"
)

// Padding is how many bytes past a line's end [Line] may load.
const Padding = 64

var powers = [8]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// Line converts the numbers from text[at] on into dst, and returns how many
// there were and where the next line starts. It returns 0, 0 unless the line is
// plain: numbers of 1 to 15 digits between single colons, up to LF or CRLF.
//
// The text must end in LF and [Padding] more bytes, and dst must have room for a
// number in every two bytes of the line. Neither need be checked.
func Line(dst []uint64, text []byte, at int) (n, next int) { return line(dst, text, at) }

// portable is [Line] on any machine, eight digits at a time.
func portable(dst []uint64, text []byte, at int) (n, next int) {
	const zeros = 0x3030303030303030
	for {
		window := (*[17]byte)(text[at : at+17])
		word := binary.LittleEndian.Uint64(window[:]) ^ zeros
		var value uint64
		var length int
		if stop := nonDigits(word); stop != 0 {
			if length = bits.TrailingZeros64(stop) >> 3; length == 0 {
				return 0, 0
			}
			value = convert(word << (-uint(length) * 8 & 63))
		} else if value, length = convert(word), 8; window[8] != ':' {
			word = binary.LittleEndian.Uint64(window[8:]) ^ zeros
			more := bits.TrailingZeros64(nonDigits(word)) >> 3
			if more == 8 {
				return 0, 0
			}
			value = value*powers[more&7] + convert(word<<8<<(uint(7-more)*8&63))
			length += more
		}
		dst[n] = value
		n++
		at += length + 1
		switch end := window[length&15]; {
		case end == ':':
		case end == '\n':
			return n, at
		case end == '\r' && text[at] == '\n':
			return n, at + 1
		default:
			return 0, 0
		}
	}
}

// nonDigits returns a word whose lowest set bit is in the first byte above 9.
func nonDigits(word uint64) uint64 {
	return (word + 0x0606060606060606 | word) & 0xf0f0f0f0f0f0f0f0
}

// convert joins eight digits, the first in the lowest byte, by pairs.
func convert(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
