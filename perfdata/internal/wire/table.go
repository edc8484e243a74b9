package wire

import (
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"
)

// A chainTable interns chains by their bytes.
//
// This is the hot spot of reading, and cache misses set its speed. The table therefore uses open
// addressing, and treats chains as equal if 96 bits of their hashes are. A Go map would take four
// cache misses in a row; see BenchmarkFold in package perfdata.
type chainTable struct {
	entries    []chainEntry // The length is a power of two, and at most half are in use.
	chains     []*Chain     // by slot
	bytes      int
	multiplier uint64 // It is random and odd, so that no input can make entries cluster.
	big        bool

	packed []byte // scratch
}

type chainEntry struct {
	low  uint64
	high uint32
	slot int32 // This is the slot plus 1, or 0 in a free entry.
}

// chainTableBytes bounds the table, which starts over when it is full.
const chainTableBytes = 32 << 20

// intern sets the callers of r.
func (t *chainTable) intern(r *Record, callers []byte) {
	if callers == nil {
		return
	}
	if t.entries == nil || t.bytes > chainTableBytes {
		t.entries, t.chains, t.bytes, t.multiplier = make([]chainEntry, 1024), nil, 0, rand.Uint64()|1
	}
	r.Slot = t.slot(xxh3.Hash128(callers), callers)
	r.Callers = t.chains[r.Slot]
}

func (t *chainTable) slot(hash xxh3.Uint128, raw []byte) int32 {
	e := t.find(hash.Lo, uint32(hash.Hi))
	if e.slot != 0 {
		return e.slot - 1
	}
	const overhead = 256 // A chain takes about this many more bytes, here and in the resolver.
	t.packed = pack(t.packed[:0], raw, t.big)
	t.chains, t.bytes = append(t.chains, &Chain{slices.Clone(t.packed)}), t.bytes+len(t.packed)+overhead
	*e = chainEntry{hash.Lo, uint32(hash.Hi), int32(len(t.chains))}
	if 2*len(t.chains) > len(t.entries) {
		t.grow()
	}
	return int32(len(t.chains) - 1)
}

func (t *chainTable) home(low uint64) int { return int(low*t.multiplier>>40) & (len(t.entries) - 1) }

// find returns the entry with a hash, or the free one where it belongs.
func (t *chainTable) find(low uint64, high uint32) *chainEntry {
	for i := t.home(low); ; i = (i + 1) & (len(t.entries) - 1) {
		if e := &t.entries[i]; e.low == low && e.high == high || e.slot == 0 {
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
