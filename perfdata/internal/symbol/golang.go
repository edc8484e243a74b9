package symbol

import (
	"cmp"
	"debug/elf"
	"debug/gosym"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/perfdata/internal/unwind"
)

// loadGo reads the table that every Go program carries for its own tracebacks.
func (b *Binary) loadGo(main *object) (err error) {
	defer diag.Recover(perfwarp.Place{}, &err)
	data, err := main.section(cmp.Or(main.Section(".gopclntab"), main.Section(".data.rel.ro.gopclntab")))
	const headerBytes = 72
	if len(data) < headerBytes || main.Class != elf.ELFCLASS64 {
		return err
	}
	text, functions := main.goText(data), main.ByteOrder.Uint64(data[8:])
	if text == 0 || functions > uint64(len(data))/8 { // gosym trusts the count
		return nil
	}
	if arch := main.arch(); arch != nil {
		b.goFrames = unwind.NewGoTable(arch, data, text)
	}
	if main.SectionByType(elf.SHT_SYMTAB) == nil {
		b.goSymbols, err = gosym.NewTable(nil, gosym.NewLineTable(data, text))
	}
	return err
}

// goText returns the address from which the table counts, or 0 if it is unknown.
func (o *object) goText(table []byte) uint64 {
	const inTable, inModule = 3 * 8, 22 * 8 // The address is in the table up to Go 1.25, and in the module data since.
	start := o.ByteOrder.Uint64(table[inTable:])
	if module, _ := o.section(o.Section(".go.module")); start == 0 && len(module) >= inModule+8 {
		start = o.ByteOrder.Uint64(module[inModule:])
	}
	text := o.Section(".text")
	switch {
	case text == nil:
		return 0
	case o.Section(".init") == nil: // Go's own linker puts no other code first
		return text.Addr
	case start-text.Addr < text.Size:
		return start
	}
	return 0
}

func goPlace(t *gosym.Table, address uint64, p *Place) (err error) {
	defer diag.Recover(perfwarp.Place{}, &err)
	if file, line, function := t.PCToLine(address); function != nil {
		p.Name = function.Name
		if line > 0 {
			p.File, p.Line = file, line
		}
	}
	return nil
}

// IsGoSignalReturn reports whether an address is in the code that Go's signal handlers return
// to. The kernel makes its first instruction their return address, so no call precedes that.
// Unlike the C library, Go does not mark this code in its call frame information.
func (b *Binary) IsGoSignalReturn(address uint64) bool {
	if b.goFrames == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p := Place{Name: b.symbols.Name(address)}
	if p.Name == "" && b.goSymbols != nil {
		b.damaged(goPlace(b.goSymbols, address, &p))
	}
	return strings.HasPrefix(p.Name, "runtime.sigreturn")
}
