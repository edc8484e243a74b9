// Package symbol describes code addresses, from ELF files, kallsyms and the files of
// JIT compilers. A recording can name any file, so none is trusted.
package symbol

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/internal/input"
)

// A Table maps addresses to names. The nil *Table is empty.
type Table struct {
	symbols []symbol // by start, each start once
	text    []byte   // the names, each ended by a NUL
}

type symbol struct {
	start, end uint64 // end is start if the size is unknown
	name       uint32 // position in text
	rank       int32  // the highest wins among symbols with one start
}

// maxName bounds a name, in bytes. Templates reach some tens of thousands.
const maxName = 1 << 16

func (t *Table) add(start, size uint64, name []byte, rank int) {
	t.symbols = append(t.symbols, symbol{start, start + size, uint32(len(t.text)), int32(rank)})
	t.text = append(append(t.text, name...), 0)
}

// addAll adds the symbols of a table that is not yet finished.
func (t *Table) addAll(more *Table) {
	for _, s := range more.symbols {
		s.name += uint32(len(t.text))
		t.symbols = append(t.symbols, s)
	}
	t.text = append(t.text, more.text...)
}

func (t *Table) nameAt(position uint32) []byte {
	rest := t.text[min(uint64(position), uint64(len(t.text))):]
	name, _, _ := bytes.Cut(rest[:min(len(rest), maxName)], []byte{0})
	return name
}

// finish sorts the symbols, chooses among aliases, and stretches a symbol of
// unknown size to the next one, as perf does.
func (t *Table) finish() {
	slices.SortFunc(t.symbols, func(a, b symbol) int {
		if a.start != b.start { // spares the other comparisons
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.end, b.end))
	})
	kept := t.symbols[:0]
	for _, s := range t.symbols {
		if last := len(kept) - 1; last < 0 || kept[last].start != s.start {
			kept = append(kept, s)
		} else if t.better(s, kept[last]) {
			kept[last] = s
		}
	}
	const page, longest = 4096, 1 << 20 // a larger gap is not one function
	for i, s := range kept {
		switch {
		case s.end != s.start:
		case i+1 < len(kept) && kept[i+1].start-s.start <= longest:
			kept[i].end = kept[i+1].start
		default:
			kept[i].end = min(s.start, math.MaxUint64-page) + page
		}
	}
	t.symbols = kept
}

// better reports whether a is the better of two names for one address. It prefers a known size,
// then a high rank, few leading underscores and a long name.
func (t *Table) better(a, b symbol) bool {
	if sized := a.end != a.start; sized != (b.end != b.start) {
		return sized
	}
	if a.rank != b.rank {
		return a.rank > b.rank
	}
	x, y := t.nameAt(a.name), t.nameAt(b.name)
	underscores := func(name []byte) int { return len(name) - len(bytes.TrimLeft(name, "_")) }
	return cmp.Or(cmp.Compare(underscores(y), underscores(x)), cmp.Compare(len(x), len(y))) > 0
}

// find returns the number of the symbol that holds an address.
func (t *Table) find(address uint64) (symbol int, ok bool) {
	if t == nil {
		return 0, false
	}
	after := sort.Search(len(t.symbols), func(i int) bool { return t.symbols[i].start > address })
	const nested = 4 // a function may hold smaller symbols
	for i := after - 1; i >= max(0, after-nested); i-- {
		if address < t.symbols[i].end {
			return i, true
		}
	}
	return 0, false
}

// Name returns the name of the symbol that holds an address, or "".
func (t *Table) Name(address uint64) string {
	i, ok := t.find(address)
	if !ok {
		return ""
	}
	return input.String(t.nameAt(t.symbols[i].name))
}
