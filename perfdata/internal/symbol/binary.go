package symbol

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"sync"

	"github.com/perfwarp/perfwarp/perfdata/internal/unwind"
)

// A Binary is what is known of an executable or a library. It is safe for
// concurrent use, and holds no open file.
//
// Its addresses are those that the linker gave; see [Binary.Address].
type Binary struct {
	id       string
	segments []elf.ProgHeader
	entry    uint64

	symbols   *Table
	goSymbols *gosym.Table // of a stripped Go program

	goFrames             *unwind.GoTable
	ehFrame, debugFrames *unwind.Table

	mu     sync.Mutex
	debug  *debugInfo
	damage error
}

// A Place is a position in the source of one function.
type Place struct {
	// Name is the function's, as the linker has it, or "".
	Name string
	File string
	Line int
	// First and Last are the lines of File that the function spans, or 0.
	First, Last int
	// HasDebugInfo says of an outermost function that DWARF describes it.
	HasDebugInfo bool
}

// Address turns an offset in the file into the address that the linker gave it.
func (b *Binary) Address(offset uint64) (address uint64, ok bool) {
	for _, s := range b.segments {
		if offset >= s.Off && offset-s.Off < s.Filesz {
			return offset - s.Off + s.Vaddr, true
		}
	}
	return 0, false
}

// Places returns the function that holds an instruction, followed by the functions inlined there,
// from outermost to innermost. The last has the line of the instruction, and each other one the
// line of its call.
func (b *Binary) Places(address uint64) []Place {
	b.mu.Lock()
	defer b.mu.Unlock()
	places, err := b.debug.places(address)
	b.damaged(err)
	places[0].Name = cmp.Or(b.symbols.Name(address), places[0].Name)
	if places[0].Name == "" && b.goSymbols != nil {
		b.damaged(goPlace(b.goSymbols, address, &places[0]))
	}
	return places
}

// Rule returns the rule for unwinding from an instruction to its caller, or nil.
func (b *Binary) Rule(address uint64) *unwind.Rule {
	const entryBytes = 128 // The entry function of the dynamic loader is shorter than this.
	r := cmp.Or(b.goFrames.Rule(address), b.ehFrame.Rule(address), b.debugFrames.Rule(address))
	if r == nil && b.entry != 0 && address-b.entry < entryBytes {
		return unwind.Entry
	}
	return r
}

// Damage returns the first error so far that made a part of the binary unusable.
func (b *Binary) Damage() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.damage
}

func (b *Binary) damaged(err error) { b.damage = cmp.Or(b.damage, err) }

// load reads the binary that was found at a location. If one part of it is damaged, the other
// parts are still used.
func (s *Store) load(main *object, at location) *Binary {
	b := &Binary{id: main.buildID(), entry: main.Entry}
	for _, p := range main.Progs {
		if p.Type == elf.PT_LOAD {
			b.segments = append(b.segments, p.ProgHeader)
		}
	}
	debug := main
	if main.SectionByType(elf.SHT_SYMTAB) == nil || main.debugSection("info") == nil {
		if separate, f := s.debugFile(main, at); separate != nil {
			defer f.Close()
			debug = separate
		}
	}
	b.damaged(s.loadSymbols(b, main, debug))
	b.damaged(b.loadFrames(main, debug))
	b.damaged(b.loadGo(main))
	if (s.Lines || s.Inlined) && debug.debugSection("info") != nil {
		info, err := s.loadDebugInfo(debug, at, b.symbols)
		b.debug = info
		b.damaged(err)
	}
	return b
}

// loadSymbols reads the most complete symbol table that the binary or its debug file has.
func (s *Store) loadSymbols(b *Binary, main, debug *object) (err error) {
	switch {
	case main.SectionByType(elf.SHT_SYMTAB) != nil:
		b.symbols, err = main.functions(elf.SHT_SYMTAB)
	case debug.SectionByType(elf.SHT_SYMTAB) != nil:
		b.symbols, err = debug.functions(elf.SHT_SYMTAB)
	default:
		b.symbols, err = main.functions(elf.SHT_DYNSYM)
		err = cmp.Or(err, s.addMiniDebugInfo(b.symbols, main))
	}
	err = cmp.Or(err, main.addPLT(b.symbols))
	b.symbols.finish()
	return err
}

func (b *Binary) loadFrames(main, debug *object) error {
	arch := main.arch()
	if arch == nil {
		return nil
	}
	debugFrames, err := debug.section(debug.debugSection("frame"))
	if debugFrames == nil && debug != main {
		debugFrames, err = main.section(main.debugSection("frame"))
	}
	b.debugFrames = unwind.DebugFrame(arch, debugFrames)
	s := main.Section(".eh_frame")
	if s == nil {
		return err
	}
	ehFrame, ehErr := main.section(s)
	b.ehFrame = unwind.EHFrame(arch, ehFrame, s.Addr)
	return cmp.Or(ehErr, err)
}

// arch returns nil unless the object's code can be unwound.
func (o *object) arch() *unwind.Arch {
	if o.Class != elf.ELFCLASS64 || o.Data != elf.ELFDATA2LSB {
		return nil
	}
	return unwind.ForMachine(o.Machine)
}
