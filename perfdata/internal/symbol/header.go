package symbol

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// checkSectionNames refuses a file whose section names are compressed, since
// elf.NewFile would unpack them whatever their size. No linker writes that.
func checkSectionNames(r io.ReaderAt) error {
	var h [64]byte
	if n, _ := r.ReadAt(h[:], 0); n < len(h) || string(h[:4]) != elf.ELFMAG {
		return errors.New("it is not an ELF file")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if elf.Data(h[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	table, sizes, flagsSize := order.Uint64(h[40:]), h[58:], 8
	if elf.Class(h[elf.EI_CLASS]) == elf.ELFCLASS32 {
		table, sizes, flagsSize = uint64(order.Uint32(h[32:])), h[46:], 4
	}
	entrySize, index := order.Uint16(sizes), order.Uint16(sizes[4:])
	var field [8]byte
	_, _ = r.ReadAt(field[:flagsSize], int64(table)+int64(entrySize)*int64(index)+8) // NewFile reports a failure
	flags := uint64(order.Uint32(field[:]))
	if flagsSize == 8 {
		flags = order.Uint64(field[:])
	}
	if index == uint16(elf.SHN_XINDEX) || index != 0 && elf.SectionFlag(flags)&elf.SHF_COMPRESSED != 0 {
		return errors.New("its section names are not those of a linked file")
	}
	return nil
}

// noteBuildID returns the GNU build id among ELF notes, or "".
func noteBuildID(notes []byte, order binary.ByteOrder) string {
	const buildIDNote = 3
	padded := func(n uint32) uint64 { return (uint64(n) + 3) &^ 3 }
	for len(notes) >= 12 {
		nameSize, size, kind := order.Uint32(notes), order.Uint32(notes[4:]), order.Uint32(notes[8:])
		notes = notes[12:]
		if padded(nameSize)+padded(size) > uint64(len(notes)) {
			break
		}
		if kind == buildIDNote && string(notes[:nameSize]) == "GNU\x00" {
			return string(notes[padded(nameSize):][:size])
		}
		notes = notes[padded(nameSize)+padded(size):]
	}
	return ""
}

// sameID compares a file's build id with a recorded one, which perf cuts or
// pads with zeros to 20 bytes.
func sameID(actual, recorded string) bool {
	const stored = 20
	return strings.TrimRight(actual[:min(len(actual), stored)], "\x00") == strings.TrimRight(recorded, "\x00")
}
