package unwind

import "debug/elf"

// An Arch is a processor whose stacks can be unwound. Its registers go by their
// numbers in DWARF.
type Arch struct {
	machine elf.Machine
	sp, fp  uint8
	// link is the register in which a call leaves the return address. It is pc if a call pushes
	// that address on the stack.
	link uint8
	// recorded gives the register for each bit of perf's register mask, or unused.
	recorded []uint8
	// addressMask clears the pointer authentication code that arm64 may put in a return address.
	addressMask uint64
}

const (
	pc        = 32 // the number that this package gives the program counter
	registers = 33
	unused    = 0xff
	wordSize  = 8
)

// The architectures.
var (
	AMD64 = &Arch{
		machine: elf.EM_X86_64, sp: 7, fp: 6, link: pc, addressMask: 1<<64 - 1,
		recorded: []uint8{
			0, 3, 2, 1, 4, 5, 6, 7, pc, // ax, bx, cx, dx, si, di, bp, sp, ip
			unused, unused, unused, unused, unused, unused, unused, // the flags and segments
			8, 9, 10, 11, 12, 13, 14, 15,
		},
	}
	ARM64 = &Arch{
		machine: elf.EM_AARCH64, sp: 31, fp: 29, link: 30, addressMask: 1<<48 - 1,
		recorded: []uint8{
			0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
			16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, pc,
		},
	}
)

// ForMachine returns the architecture of a binary, or nil.
func ForMachine(m elf.Machine) *Arch {
	switch m {
	case AMD64.machine:
		return AMD64
	case ARM64.machine:
		return ARM64
	}
	return nil
}

// ForRecording returns the architecture that a recording names, or nil. The file
// of a killed recorder names none, but the registers that perf asks for tell it.
func ForRecording(name string, registerMask uint64) *Arch {
	const amd64Mask, arm64Mask = 0xff0fff, 1<<33 - 1
	switch {
	case name == "x86_64", name == "" && registerMask == amd64Mask:
		return AMD64
	case name == "aarch64", name == "arm64", name == "" && registerMask&arm64Mask == arm64Mask && registerMask>>33&1 == 0:
		return ARM64
	}
	return nil
}

// number returns this package's number for a register of DWARF, or unused.
func (a *Arch) number(dwarf uint64) uint8 {
	const amd64PC = 16
	switch {
	case a == AMD64 && dwarf == amd64PC:
		return pc
	case a == AMD64 && dwarf > amd64PC, dwarf >= registers:
		return unused
	}
	return uint8(dwarf)
}
