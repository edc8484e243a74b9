package symbol

import (
	"bufio"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// An object is an open ELF file.
type object struct {
	*elf.File
	source io.ReaderAt
	size   int64 // of the file
	limit  int64 // One section may have this many bytes, and all together twice as many.
	loaded int64
}

func (s *Store) object(r io.ReaderAt, size int64) (*object, error) {
	if size == 0 { // Files in /proc look empty, and reading them can have side effects.
		return nil, errors.New("it is empty")
	}
	parsed, err := parseELF(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("it is cut short: %w", err)
	}
	return &object{File: parsed, source: r, size: size, limit: s.Limits.OrDefault().DocumentBytes}, err
}

// headerBudget bounds what elf.NewFile may read. It copies a name for each
// section, so its memory is quadratic in that. Linked files need a few kB.
const headerBudget = 128 << 10

type budgetReader struct {
	io.ReaderAt
	left int64
}

func (r *budgetReader) ReadAt(b []byte, offset int64) (int, error) {
	r.left -= int64(len(b))
	if r.left < 0 {
		return 0, errors.New("its ELF headers are too large")
	}
	return r.ReaderAt.ReadAt(b, offset)
}

func parseELF(r io.ReaderAt) (*elf.File, error) {
	if err := checkSectionNames(r); err != nil {
		return nil, err
	}
	budget := &budgetReader{r, headerBudget}
	f, err := elf.NewFile(budget)
	budget.left = math.MaxInt64
	return f, err
}

// section returns the content of a section, or nil if s is nil.
func (o *object) section(s *elf.Section) ([]byte, error) {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	content := o.open(s) // This also sets the size of an old-style compressed section.
	switch {
	case s.Size > uint64(o.limit):
		return nil, diag.Limit("bytes in an ELF section", o.limit, "Limits.DocumentBytes")
	case (o.loaded+int64(s.Size))/2 > o.limit:
		return nil, diag.Limit("bytes in the sections of an ELF file", 2*o.limit, "Limits.DocumentBytes")
	case s.Offset > uint64(o.size) || s.FileSize > uint64(o.size)-s.Offset:
		return nil, errors.New("it is cut short")
	}
	o.loaded += int64(s.Size)
	data := make([]byte, s.Size, s.Size+1) // a table of names gets one more NUL
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, err
	}
	return data, nil
}

// open is s.Open, with a faster zlib: inflating the C library's debug information
// is much of the work for a short recording.
func (o *object) open(s *elf.Section) io.Reader {
	const headerBytes = 24
	if s.Flags&elf.SHF_COMPRESSED != 0 && o.Class == elf.ELFCLASS64 {
		packed := io.NewSectionReader(o.source, int64(s.Offset)+headerBytes, int64(s.FileSize)-headerBytes)
		if r, err := zlib.NewReader(bufio.NewReaderSize(packed, 64<<10)); err == nil {
			return r
		}
	}
	return s.Open()
}

// debugSection returns a section of DWARF, such as "line", or nil.
func (o *object) debugSection(name string) *elf.Section {
	return cmp.Or(o.Section(".debug_"+name), o.Section(".zdebug_"+name))
}

func (o *object) linked(s *elf.Section) *elf.Section {
	if int(s.Link) >= len(o.Sections) {
		return nil
	}
	return o.Sections[s.Link]
}

// buildID returns the GNU build id, or "".
func (o *object) buildID() string {
	const maxNotes = 64 << 10
	for _, s := range o.Sections {
		if s.Type != elf.SHT_NOTE || s.Size > maxNotes {
			continue
		}
		notes, _ := o.section(s)
		if id := noteBuildID(notes, o.ByteOrder); id != "" {
			return id
		}
	}
	return ""
}

// An entry is one element of a symbol table.
type entry struct {
	name        uint32
	info        byte
	section     elf.SectionIndex
	value, size uint64
}

// entries is a symbol table in its stored form. Package debug/elf would copy every name, although
// a profile needs only a few.
type entries struct {
	*object
	data []byte
}

func (e entries) entrySize() int {
	if e.Class == elf.ELFCLASS32 {
		return elf.Sym32Size
	}
	return elf.Sym64Size
}

func (e entries) len() int { return len(e.data) / e.entrySize() }

func (e entries) at(i int) entry {
	b, o := e.data[i*e.entrySize():], e.ByteOrder
	if e.Class == elf.ELFCLASS32 {
		return entry{o.Uint32(b), b[12], elf.SectionIndex(o.Uint16(b[14:])), uint64(o.Uint32(b[4:])), uint64(o.Uint32(b[8:]))}
	}
	return entry{o.Uint32(b), b[4], elf.SectionIndex(o.Uint16(b[6:])), o.Uint64(b[8:]), o.Uint64(b[16:])}
}

// symbols returns the entries of a table, and an empty Table with their names.
func (o *object) symbols(s *elf.Section) (entries, *Table, error) {
	if s == nil {
		return entries{object: o}, new(Table), nil
	}
	data, err1 := o.section(s)
	text, err2 := o.section(o.linked(s))
	return entries{o, data}, &Table{text: append(text, 0)}, cmp.Or(err1, err2)
}

var bindingRanks = [16]int32{elf.STB_WEAK: -1, elf.STB_GLOBAL: 1}

// functions returns the code symbols of a table. The caller calls finish on the result.
func (o *object) functions(kind elf.SectionType) (*Table, error) {
	all, t, err := o.symbols(o.SectionByType(kind))
	t.symbols = make([]symbol, 0, all.len())
	for i := range all.len() {
		e := all.at(i)
		if !o.isCode(e, t) {
			continue
		}
		if o.Machine == elf.EM_ARM {
			e.value &^= 1 // marks Thumb code
		}
		t.symbols = append(t.symbols, symbol{e.value, e.value + e.size, e.name, bindingRanks[elf.ST_BIND(e.info)]})
	}
	return t, err
}

func (o *object) isCode(e entry, t *Table) bool {
	if e.name == 0 || int(e.name) >= len(t.text) || e.section == elf.SHN_UNDEF || int(e.section) >= len(o.Sections) {
		return false
	}
	switch elf.ST_TYPE(e.info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC:
		return true
	case elf.STT_NOTYPE: // a label in assembly, but not Arm's and RISC-V's "$x" or ".L1"
		first := t.text[e.name]
		return o.Sections[e.section].Flags&elf.SHF_EXECINSTR != 0 && first != '$' && first != '.'
	}
	return false
}

// pltLayouts has the bytes before the first slot of the procedure linkage
// table, and those of a slot.
var pltLayouts = map[elf.Machine]struct{ header, slot uint64 }{
	elf.EM_X86_64: {16, 16}, elf.EM_386: {16, 16}, elf.EM_ARM: {20, 12},
	elf.EM_AARCH64: {32, 16}, elf.EM_RISCV: {32, 16}, elf.EM_LOONGARCH: {32, 16}, elf.EM_S390: {32, 32},
}

// addPLT names each slot of the procedure linkage table "function@plt".
func (o *object) addPLT(t *Table) error {
	layout, known := pltLayouts[o.Machine]
	plt, relocations := o.Section(".plt"), cmp.Or(o.Section(".rela.plt"), o.Section(".rel.plt"))
	if !known || plt == nil || relocations == nil {
		return nil
	}
	if second := o.Section(".plt.sec"); second != nil { // With indirect branch tracking, calls go to this section.
		plt, layout.header = second, 0
	}
	targets, err1 := o.slotTargets(relocations)
	dynamic, names, err2 := o.symbols(o.linked(relocations))
	for slot, target := range targets {
		offset := layout.header + uint64(slot)*layout.slot
		if offset >= plt.Size || int64(len(t.text)) > o.limit {
			break
		}
		var name []byte // It stays empty for a function that is chosen at run time.
		if target < uint64(dynamic.len()) {
			name = names.nameAt(dynamic.at(int(target)).name)
		}
		t.add(plt.Addr+offset, layout.slot, slices.Concat(name, []byte("@plt")), 0)
	}
	return cmp.Or(err1, err2)
}

// slotTargets returns the dynamic symbol of each slot. Slots are in the order
// of their places in the global offset table.
func (o *object) slotTargets(s *elf.Section) ([]uint64, error) {
	data, err := o.section(s)
	words, width := 2, 8
	if s.Type == elf.SHT_RELA {
		words = 3
	}
	if o.Class == elf.ELFCLASS32 {
		width = 4
	}
	type relocation struct{ place, target uint64 }
	var all []relocation
	for order := o.ByteOrder; len(data) >= words*width; data = data[words*width:] {
		if width == 4 {
			all = append(all, relocation{uint64(order.Uint32(data)), uint64(elf.R_SYM32(order.Uint32(data[4:])))})
		} else {
			all = append(all, relocation{order.Uint64(data), uint64(elf.R_SYM64(order.Uint64(data[8:])))})
		}
	}
	slices.SortStableFunc(all, func(a, b relocation) int { return cmp.Compare(a.place, b.place) })
	targets := make([]uint64, len(all))
	for i, r := range all {
		targets[i] = r.target
	}
	return targets, err
}
