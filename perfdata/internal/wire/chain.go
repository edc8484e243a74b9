package wire

import "encoding/binary"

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
	// packed holds the leaf's mode in one byte, followed by the difference between each address
	// and the previous one as a varint. Callers lie near each other, so this takes about a third
	// of the space.
	packed []byte
}

// pack appends the packed form of what [splitChain] returns.
func pack(dst, callers []byte, big bool) []byte {
	dst = append(dst, callers[0])
	var last uint64
	for c := (cursor{b: callers[1:], big: big}); len(c.b) >= 8; {
		word := c.u64()
		dst, last = binary.AppendVarint(dst, int64(word-last)), word
	}
	return dst
}

// An Address is one entry of a call chain.
type Address struct {
	Value uint64
	Mode  Mode
	// Return says that this is a return address. The first address of each mode is not: the code
	// was interrupted there.
	Return bool
}

// AppendTo appends the addresses to dst, the innermost first.
func (c *Chain) AppendTo(dst []Address) []Address {
	next := Address{Mode: Mode(c.packed[0]), Return: true}
	for rest := c.packed[1:]; len(rest) > 0; {
		step, n := binary.Varint(rest)
		next.Value, rest = next.Value+uint64(step), rest[n:]
		if next.Value >= firstMarker {
			next.Mode, next.Return = modeOf(next.Value), false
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
			r.HasLeaf = r.HasLeaf && r.Mode != User // In user mode, the deferred chain supplies the leaf.
		}
	}
	for mode := r.Mode; len(c.b) >= 8; {
		callers = c.b[7:]
		word := c.u64()
		if word >= firstMarker {
			mode = modeOf(word)
			continue
		}
		r.Leaf, r.Mode, r.HasLeaf = word, mode, true
		if len(c.b) == 0 {
			break
		}
		callers[0] = byte(mode)
		return callers
	}
	return nil
}
