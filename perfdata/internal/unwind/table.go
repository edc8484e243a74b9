package unwind

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
)

// A Table is the call frame information of one section. It is safe for concurrent
// use, and the nil *Table is empty.
type Table struct {
	arch    *Arch
	address uint64 // at which the section is loaded
	data    []byte
	fdes    []fde // by start
}

// An fde, a frame description entry, has the instructions for one function.
type fde struct {
	start, end uint64
	from, to   int // of the instructions in the section
	cie        *cie
}

// A cie, a common information entry, has what many functions share.
type cie struct {
	codeFactor uint64
	dataFactor int64
	returnTo   uint8 // the register of the return address
	encoding   byte  // of the addresses in its FDEs
	augmented  bool  // its FDEs have augmentation data
	signal     bool
	from, to   int // of the instructions in the section
}

// EHFrame indexes a section .eh_frame that is loaded at an address. Damaged
// entries are left out.
func EHFrame(arch *Arch, data []byte, address uint64) *Table {
	t := &Table{arch: arch, address: address, data: data}
	t.index(func(id uint64, at int) (int, bool) { return at - int(id), id != 0 })
	return t
}

// DebugFrame is [EHFrame] for a section .debug_frame.
func DebugFrame(arch *Arch, data []byte) *Table {
	t := &Table{arch: arch, data: data}
	t.index(func(id uint64, _ int) (int, bool) { return int(id), id != math.MaxUint32 && id != math.MaxUint64 })
	return t
}

// index lists the FDEs. The two sections differ in the id that starts an entry:
// cieOf tells from an id and its position whether the entry is an FDE, and where
// its CIE is.
func (t *Table) index(cieOf func(id uint64, at int) (position int, isFDE bool)) {
	cies := make(map[int]*cie)
	for position := 0; position < len(t.data); {
		body, idSize := t.entry(position)
		position = len(body.data)
		if body.done() {
			continue
		}
		at := body.at
		where, isFDE := cieOf(body.fixed(idSize), at)
		if !isFDE || where < 0 || where >= len(t.data) {
			continue
		}
		c, known := cies[where]
		if !known {
			c = t.parseCIE(where)
			cies[where] = c
		}
		if c != nil {
			t.addFDE(&body, c)
		}
	}
	slices.SortStableFunc(t.fdes, func(a, b fde) int { return cmp.Compare(a.start, b.start) })
}

// entry returns a reader that is at the id of an entry and ends with the entry.
func (t *Table) entry(position int) (body reader, idSize uint64) {
	r := reader{data: t.data, at: position}
	length, idSize := r.fixed(4), 4
	if length == math.MaxUint32 {
		length, idSize = r.fixed(8), 8
	}
	size := len(r.bytes(length))
	return reader{data: t.data[:r.at], at: r.at - size}, idSize
}

// parseCIE returns nil for an entry that cannot be used.
func (t *Table) parseCIE(position int) *cie {
	const longest = 1 << 10 // Real entries have about 30 bytes, and every lookup of a rule runs one.
	r, idSize := t.entry(position)
	r.fixed(idSize)
	if len(r.data)-r.at > longest {
		return nil
	}
	version, augmentation := r.fixed(1), r.text()
	if version >= 4 {
		r.bytes(2) // the sizes of an address and a segment
	}
	c := &cie{codeFactor: r.uleb(), dataFactor: r.sleb(), encoding: formAbsolute}
	if version == 1 {
		c.returnTo = t.arch.number(r.fixed(1))
	} else {
		c.returnTo = t.arch.number(r.uleb())
	}
	augmentation, c.augmented = strings.CutPrefix(augmentation, "z")
	if c.augmented {
		c.augment(augmentation, &reader{data: r.bytes(r.uleb())})
	} else if augmentation != "" && augmentation != "S" {
		return nil
	}
	c.signal, c.from, c.to = strings.Contains(augmentation, "S"), r.at, len(r.data)
	if r.bad || c.returnTo == unused || version == 0 || version > 4 {
		return nil
	}
	return c
}

// augment reads the augmentation data, which is mostly for exception handling, to find how
// addresses are encoded.
func (c *cie) augment(letters string, r *reader) {
	for _, letter := range letters {
		switch letter {
		case 'L':
			r.fixed(1)
		case 'P':
			r.pointer(byte(r.fixed(1))&formMask, 0)
		case 'R':
			c.encoding = byte(r.fixed(1))
		}
	}
}

func (t *Table) addFDE(r *reader, c *cie) {
	start := r.pointer(c.encoding, t.address)
	end := start + r.pointer(c.encoding&formMask, 0)
	if c.augmented {
		r.bytes(r.uleb())
	}
	if !r.bad && start != 0 && start < end { // The linker puts discarded code at address 0.
		t.fdes = append(t.fdes, fde{start, end, r.at, len(r.data), c})
	}
}

// Rule returns the rule for an instruction, or nil if there is no valid one.
func (t *Table) Rule(address uint64) *Rule {
	if t == nil {
		return nil
	}
	i := sort.Search(len(t.fdes), func(i int) bool { return t.fdes[i].start > address }) - 1
	if i < 0 || address >= t.fdes[i].end {
		return nil
	}
	f := &t.fdes[i]
	p := program{Table: t, cie: f.cie, location: f.start, target: address}
	if !p.run(f.cie.from, f.cie.to) {
		return nil
	}
	p.initial = p.row
	if !p.run(f.from, f.to) {
		return nil
	}
	return p.rule()
}
