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
	// Slot is a small number that tells the chain from most others.
	Slot int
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

// A chainTable interns chains by their bytes. The leaf is kept apart because it
// varies with every sample while its callers repeat.
type chainTable struct {
	known map[string]*Chain
	bytes int
}

// chainTableBytes bounds the table, which starts over when it is full.
const chainTableBytes = 32 << 20

// split fills the leaf, callers and cookie of r from the words of a chain. It
// overwrites one byte of them, to have the key in one piece.
func (t *chainTable) split(r *Record, c cursor) {
	if n := uint64(len(c.b)); n >= 16 {
		if end := c.at(n - 16); end.u64() == markerDeferred {
			r.Cookie, c.b = end.u64(), c.b[:n-16]
			r.HasLeaf = r.HasLeaf && r.Mode != User // the deferred chain starts with it
		}
	}
	for mode := r.Mode; len(c.b) >= 8; {
		key := c.b[7:]
		word := c.u64()
		if word >= firstMarker {
			mode = modeOf(word)
			continue
		}
		if r.Leaf, r.Mode, r.HasLeaf = word, mode, true; len(c.b) > 0 {
			key[0] = byte(mode)
			r.Callers = t.intern(key, c.big)
		}
		return
	}
}

func (t *chainTable) intern(key []byte, big bool) *Chain {
	if c := t.known[string(key)]; c != nil {
		return c
	}
	const overhead = 96 // of a Chain and its entry
	if t.bytes += len(key) + overhead; t.known == nil || t.bytes > chainTableBytes {
		t.known, t.bytes = make(map[string]*Chain), 0
	}
	c := &Chain{Slot: len(t.known), raw: string(key), big: big}
	t.known[c.raw] = c
	return c
}
