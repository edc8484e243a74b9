package wire

import (
	"encoding/binary"
	"math/bits"
)

// Values from firstMarker up are not addresses: they set the mode of what follows.
const (
	firstMarker       = 1<<64 - 4095
	markerHypervisor  = 1<<64 - 32
	markerKernel      = 1<<64 - 128
	markerUser        = 1<<64 - 512
	markerDeferred    = 1<<64 - 640
	markerGuestKernel = 1<<64 - 2176
	markerGuestUser   = 1<<64 - 2560
)

func modeOf(marker uint64) Mode {
	switch marker {
	case markerKernel:
		return Kernel
	case markerUser, markerDeferred:
		return User
	case markerHypervisor:
		return Hypervisor
	case markerGuestKernel:
		return GuestKernel
	case markerGuestUser:
		return GuestUser
	}
	return UnknownMode
}

// A Chain is a call chain without its leaf. Samples with equal callers mostly
// share one Chain, so that it is resolved once.
type Chain struct {
	// raw is the leaf's mode in one byte, and then the words as in the file.
	raw string
	big bool
}

// An Address is one entry of a call chain.
type Address struct {
	Value uint64
	Mode  Mode
	// Return says that the address follows a call. The first one of each mode
	// does not: the code was interrupted there.
	Return bool
}

// AppendTo appends the addresses to dst, the innermost first.
func (c *Chain) AppendTo(dst []Address) []Address {
	next := Address{Mode: Mode(c.raw[0]), Return: true}
	for rest := c.raw[1:]; len(rest) >= 8; rest = rest[8:] {
		if next.Value = binary.LittleEndian.Uint64([]byte(rest[:8])); c.big {
			next.Value = bits.ReverseBytes64(next.Value)
		}
		if next.Value >= firstMarker {
			next = Address{Mode: modeOf(next.Value)}
			continue
		}
		dst = append(dst, next)
		next.Return = true
	}
	return dst
}

// splitChain fills the leaf and cookie of r from the words of a chain, and
// returns the bytes of its [Chain], or nil. The leaf is kept apart because it
// varies with every sample while its callers repeat. One byte of the words is
// overwritten, to have the result in one piece.
func splitChain(r *Record, c cursor) (callers []byte) {
	if n := uint64(len(c.b)); n >= 16 {
		if end := c.at(n - 16); end.u64() == markerDeferred {
			r.Cookie, c.b = end.u64(), c.b[:n-16]
			r.HasLeaf = r.HasLeaf && r.Mode != User // the deferred chain starts with it
		}
	}
	for mode := r.Mode; len(c.b) >= 8; {
		callers = c.b[7:]
		word := c.u64()
		if word >= firstMarker {
			mode = modeOf(word)
			continue
		}
		if r.Leaf, r.Mode, r.HasLeaf = word, mode, true; len(c.b) == 0 {
			break
		}
		callers[0] = byte(mode)
		return callers
	}
	return nil
}
