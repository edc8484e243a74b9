package wire

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// A Dump is the registers and the top of the stack of the sampled program, as
// --call-graph dwarf records them.
type Dump struct {
	// Registers has a value for each bit of Mask.
	Mask      uint64
	Registers []uint64
	// Narrow says that the program is 32-bit or big-endian, so it cannot be unwound.
	Narrow bool
	Stack  []byte
}

// spareDumps reuses the memory of dumps, each of which is about 100 times the rest of its record.
var spareDumps = sync.Pool{New: func() any { return new(Dump) }}

// A rawDump is a dump that still points into the input buffer.
type rawDump struct {
	abi       uint64 // It is 0 for a thread without user space, such as a kernel thread.
	registers cursor
	stack     []byte
}

// cutDump reads the fields REGS_USER and STACK_USER.
func cutDump(a *Attr, c *cursor) (d rawDump) {
	d.abi = c.u64()
	if d.abi != 0 {
		d.registers = c.words(uint64(bits.OnesCount64(a.registerMask)))
	}
	if size := c.u64(); size != 0 {
		d.stack = c.take(size)
		d.stack = d.stack[:min(c.u64(), uint64(len(d.stack)))] // the rest is padding
	}
	return d
}

func (raw rawDump) copy(a *Attr) *Dump {
	const abi64 = 2
	if raw.abi == 0 {
		return nil
	}
	d := spareDumps.Get().(*Dump)
	d.Mask, d.Narrow = a.registerMask, raw.abi != abi64 || raw.registers.big
	d.Registers, d.Stack = d.Registers[:0], append(d.Stack[:0], raw.stack...)
	for len(raw.registers.b) > 0 {
		d.Registers = append(d.Registers, raw.registers.u64())
	}
	return d
}

func (d *Dump) size() int {
	if d == nil {
		return 0
	}
	return 8*len(d.Registers) + len(d.Stack)
}

// recycle frees the dumps of a batch that has been used.
func recycle(records []Record) {
	for i := range records {
		if d := records[i].Dump; d != nil {
			spareDumps.Put(d)
		}
	}
}

// cutBranches returns the entries of the field BRANCH_STACK, the newest first.
func cutBranches(a *Attr, c *cursor) cursor {
	n := min(c.u64(), 1<<32)
	if a.branchType&branchIndex != 0 {
		c.u64()
	}
	entries := c.words(3 * n)
	if a.branchType&branchCounters != 0 {
		c.words(n)
	}
	return entries
}

// withCalls returns a chain whose callers in the program are the calls that the
// processor's last branch record holds, in place of those found by frame pointers.
func (f *File) withCalls(r *Record, chain, calls cursor) cursor {
	var order binary.AppendByteOrder = binary.LittleEndian
	if f.big {
		order = binary.BigEndian
	}
	words, inProgram := f.scratch[:0], false
	for len(chain.b) > 0 {
		word := chain.u64()
		words = order.AppendUint64(words, word)
		if inProgram {
			break // The interrupted instruction is the only user address that is kept.
		}
		inProgram = word == markerUser
	}
	if !inProgram && r.Mode == User {
		words, inProgram = order.AppendUint64(order.AppendUint64(words, markerUser), r.IP), true
	}
	for inProgram && len(calls.b) > 0 {
		// A chain holds return addresses, which are looked up one byte earlier.
		if from := calls.u64(); from != 0 {
			words = order.AppendUint64(words, from+1)
		}
		calls.words(2) // the target and the flags
	}
	f.scratch = words
	return cursor{b: words, big: f.big}
}
