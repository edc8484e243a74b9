package wire

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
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

// A chainTable interns chains by their bytes. The leaf is kept apart because it
// varies with every sample while its callers repeat.
//
// The table is the hot spot of reading, and cache misses set its speed. So it is
// open-addressed, and takes 96 equal bits of hash for equal bytes: one miss for
// a sample where a map has four. See BenchmarkFold in package perfdata.
type chainTable struct {
	entries []chainEntry // a power of two of them, at most half in use
	chains  []*Chain     // by slot
	bytes   int
	scatter uint64 // random and odd, so that no input makes entries cluster
}

type chainEntry struct {
	low  uint64
	high uint32
	slot int32 // plus 1; 0 in a free entry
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
			r.Slot = t.intern(key, c.big)
			r.Callers = t.chains[r.Slot]
		}
		return
	}
}

func (t *chainTable) intern(key []byte, big bool) (slot int32) {
	if t.entries == nil || t.bytes > chainTableBytes {
		*t = chainTable{entries: make([]chainEntry, 1024), scatter: rand.Uint64() | 1}
	}
	hash := xxh3.Hash128(key)
	e := t.find(hash.Lo, uint32(hash.Hi))
	if e.slot != 0 {
		return e.slot - 1
	}
	const overhead = 256 // of a chain, here and where it is resolved
	t.chains, t.bytes = append(t.chains, &Chain{raw: string(key), big: big}), t.bytes+len(key)+overhead
	*e = chainEntry{hash.Lo, uint32(hash.Hi), int32(len(t.chains))}
	if 2*len(t.chains) > len(t.entries) {
		t.grow()
	}
	return int32(len(t.chains) - 1)
}

// find returns the entry with a hash, or the free one where it belongs.
func (t *chainTable) find(low uint64, high uint32) *chainEntry {
	for i := low * t.scatter >> 40; ; i++ {
		e := &t.entries[i&uint64(len(t.entries)-1)]
		if e.low == low && e.high == high || e.slot == 0 {
			return e
		}
	}
}

func (t *chainTable) grow() {
	old := t.entries
	t.entries = make([]chainEntry, 2*len(old))
	for _, e := range old {
		if e.slot != 0 {
			*t.find(e.low, e.high) = e
		}
	}
}
