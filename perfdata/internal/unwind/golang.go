package unwind

import "sort"

// A GoTable gives rules from the table that the Go runtime keeps for its own
// tracebacks, which a stripped binary still has. Package debug/gosym reads its
// names and lines, but not the sizes of its frames. The nil *GoTable is empty.
type GoTable struct {
	arch *Arch
	data []byte
	text uint64 // the address from which functions are counted

	quantum, count uint64
	// These are positions in data.
	names, values, functions, flagField uint64
}

// The first word of the table, by the release of Go that brought its layout.
const (
	go118 = 0xfffffff0
	go120 = 0xfffffff1
)

// NewGoTable reads the header of a section .gopclntab, given the address of
// runtime.text. It returns nil for a layout that it does not know.
func NewGoTable(arch *Arch, data []byte, text uint64) *GoTable {
	t := &GoTable{arch: arch, data: data, text: text}
	t.quantum, t.count = t.field(6, 1), t.field(8, 8)
	t.names, t.values, t.functions = t.field(32, 8), t.field(56, 8), t.field(64, 8)
	t.flagField = map[uint64]uint64{go118: 37, go120: 41}[t.field(0, 4)]
	if t.flagField == 0 || t.field(7, 1) != wordSize || t.count > uint64(len(data))/8 {
		return nil
	}
	return t
}

func (t *GoTable) from(position uint64) *reader {
	r := &reader{data: t.data}
	r.bytes(position)
	return r
}

func (t *GoTable) field(position, size uint64) uint64 { return t.from(position).fixed(size) }

// Rule returns the rule for an instruction, or nil if there is no valid one.
func (t *GoTable) Rule(address uint64) *Rule {
	const nameField, sizesField, topFrame, switchesStacks = 4, 16, 1, 2
	if t == nil {
		return nil
	}
	// The list has an entry for each function, and one for the end of the last.
	start := func(i int) uint64 { return t.text + t.field(t.functions+8*uint64(i), 4) }
	i := sort.Search(int(t.count)+1, func(i int) bool { return start(i) > address }) - 1
	if i < 0 || i == int(t.count) {
		return nil
	}
	function := t.functions + t.field(t.functions+8*uint64(i)+4, 4)
	switch flags := t.field(function+t.flagField, 1); {
	case flags&topFrame != 0:
		return Entry
	case flags&switchesStacks != 0:
		if t.from(t.names+t.field(function+nameField, 4)).text() == "runtime.mcall" {
			// The thread has left a goroutine's stack for the scheduler's.
			return Entry
		}
		return nil
	}
	size, ok := t.frameSize(t.field(function+sizesField, 4), address-start(i))
	if !ok {
		return nil
	}
	r := t.arch.frameless(size)
	r.HidesCaller = size == 0
	if size > 0 && t.arch == ARM64 {
		r.saved = []place{{kind: atOffset, register: t.arch.link, offset: -size}}
	}
	return r
}

// frameSize returns the size of a function's frame at an offset in its code. The table is a list
// of pairs: a change in the size, and the length of the code to which the new size applies.
func (t *GoTable) frameSize(table, offset uint64) (size int64, ok bool) {
	r := t.from(t.values + table)
	size = -1
	for end := uint64(0); table != 0; {
		change := r.uleb()
		if r.bad || change == 0 && end > 0 {
			break
		}
		size += int64(change>>1) ^ -int64(change&1)
		end += r.uleb() * t.quantum
		if offset < end {
			return size, size >= 0
		}
	}
	return 0, false
}
