// Package perftest makes perf recordings for tests and benchmarks: small ones
// record by record, large simulated ones from a seed, and real ones of programs
// that it builds.
package perftest

import (
	"encoding/binary"
	"io"
)

// The markers of a call chain, which set the mode of the addresses after them.
const (
	Kernel   = 1<<64 - 128
	User     = 1<<64 - 512
	Deferred = 1<<64 - 640
)

// The bits of misc in a switch record.
const (
	In        = 0
	Blocked   = 0x2000
	Preempted = 0x6000
)

// An Event is the description of one event. Its id is its position, from 1.
type Event struct {
	Type   uint32 // 0 for hardware, 1 for software
	Config uint64
	// Switches says that switch records were asked for.
	Switches bool
	// StackDumps says that copies of the stack were asked for. Sample writes none.
	StackDumps bool
	// Registers is the mask of the registers that [Writer.Dump] writes with such a copy.
	Registers uint64
	// Calls says that samples are written by [Writer.Calls].
	Calls bool
	// Monotonic says that times are those of CLOCK_MONOTONIC.
	Monotonic bool
}

// The masks of the registers that perf records.
const (
	AMD64Registers = 0xff0fff
	ARM64Registers = 1<<33 - 1
)

// Clock is the event cpu-clock.
var Clock = Event{Type: 1}

// A Task is a thread at a time.
type Task struct {
	PID, TID int
	Time     uint64
}

func (t Task) ids() uint64 { return pair(t.PID, t.TID) }

func pair(first, second int) uint64 { return uint64(uint32(first)) | uint64(uint32(second))<<32 }

// A Writer writes a little-endian stream in the pipe form. It drops errors, so
// give it a buffer, or a [bufio.Writer], which keeps them.
type Writer struct {
	w   io.Writer
	buf []byte
}

// NewWriter writes the header and the events.
func NewWriter(w io.Writer, events ...Event) *Writer {
	const (
		attrSize    = 96
		sampleType  = 1<<16 | 1<<8 | 1<<5 | 1<<2 | 1<<1 | 1 // identifier, period, chain, time, tid, ip
		sampleIDAll = 1 << 18
		switches    = 1 << 26
		userStack   = 1 << 13

		branches, registers  = 1 << 11, 1 << 12
		noUserChain, clockID = 1 << 22, 1 << 25
		callStackWithIndex   = 1<<11 | 1<<17
	)
	_, _ = io.WriteString(w, "PERFILE2\x10\x00\x00\x00\x00\x00\x00\x00")
	out := &Writer{w: w}
	for i, e := range events {
		fields, flags := uint64(sampleType), uint64(sampleIDAll)
		if e.StackDumps {
			fields |= userStack
		}
		if e.Switches {
			flags |= switches
		}
		if e.Registers != 0 {
			fields, flags = fields|registers|userStack, flags|noUserChain
		}
		if e.Calls {
			fields |= branches
		}
		if e.Monotonic {
			flags |= clockID
		}
		out.Record(64, 0, Words(pair(int(e.Type), attrSize), e.Config, 1, fields, 0, flags, 0, 0, 0, callStackWithIndex, e.Registers, pair(0, 1), uint64(i+1)))
	}
	return out
}

// Records returns a writer of records alone, with no header.
func Records(w io.Writer) *Writer { return &Writer{w: w} }

// Words returns values as they are stored.
func Words(values ...uint64) []byte {
	b := make([]byte, 0, 8*len(values))
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	return b
}

func padded(name string) []byte { return append([]byte(name), make([]byte, 8-len(name)%8)...) }

// Record writes a record whose body is the given pieces.
func (w *Writer) Record(typ uint32, misc uint16, pieces ...[]byte) {
	w.buf = append(w.buf[:0], Words(uint64(typ)|uint64(misc)<<32)...)
	for _, p := range pieces {
		w.buf = append(w.buf, p...)
	}
	binary.LittleEndian.PutUint16(w.buf[6:], uint16(len(w.buf)))
	_, _ = w.w.Write(w.buf)
}

func (t Task) trailer() []byte { return Words(t.ids(), t.Time, 1) }

const kernelMode, userMode = 1, 2

// Sample writes a sample of an event, by its index. The chain is leaf first.
func (w *Writer) Sample(t Task, event int, weight uint64, chain ...uint64) {
	w.Record(9, userMode, Words(uint64(event+1), 0, t.ids(), t.Time, weight, uint64(len(chain))), Words(chain...))
}

// Dump writes a sample of the first event, with registers and a copy of the stack.
func (w *Writer) Dump(t Task, registers []uint64, stack []byte) {
	const abi64 = 2
	padding := make([]byte, 8-len(stack)%8)
	w.Record(9, userMode, Words(1, 0, t.ids(), t.Time, 1, 0, abi64), Words(registers...),
		Words(uint64(len(stack)+len(padding))), stack, padding, Words(uint64(len(stack))))
}

// Calls writes a sample of the first event, with a chain and with the addresses of
// the calls in the processor's last branch record, the newest first.
func (w *Writer) Calls(t Task, chain []uint64, calls ...uint64) {
	entries := []uint64{uint64(len(calls)), 0}
	for _, from := range calls {
		entries = append(entries, from, 0, 0)
	}
	w.Record(9, userMode, Words(1, 0, t.ids(), t.Time, 1, uint64(len(chain))), Words(chain...), Words(entries...))
}

// DeferredChain writes the user frames that belong to the samples with the given cookie.
func (w *Writer) DeferredChain(t Task, cookie uint64, chain ...uint64) {
	w.Record(22, userMode, Words(cookie, uint64(len(chain))), Words(chain...), t.trailer())
}

// Mmap writes a mapping of code, which is the kernel's if the PID is -1.
func (w *Writer) Mmap(t Task, start, length, offset uint64, name string) {
	mode := uint16(userMode)
	if t.PID == -1 {
		mode = kernelMode
	}
	w.Record(1, mode, Words(t.ids(), start, length, offset), padded(name), t.trailer())
}

// Comm writes a thread's new name.
func (w *Writer) Comm(t Task, name string) { w.Record(3, 0, Words(t.ids()), padded(name), t.trailer()) }

// Fork writes the start of t.
func (w *Writer) Fork(t, parent Task) {
	w.Record(7, 0, Words(pair(t.PID, parent.PID), pair(t.TID, parent.TID), t.Time), t.trailer())
}

// Exit writes the end of t.
func (w *Writer) Exit(t Task) {
	w.Record(4, 0, Words(pair(t.PID, 1), pair(t.TID, 1), t.Time), t.trailer())
}

// Switch writes a switch record: [In], [Blocked] or [Preempted].
func (w *Writer) Switch(t Task, misc uint16) { w.Record(14, misc, t.trailer()) }

// Round ends a round, in which perf has emptied every buffer once.
func (w *Writer) Round() { w.Record(68, 0) }

// JITLoad returns the record of a JIT dump that names some code.
func JITLoad(time, address, size uint64, name string) []byte {
	return append(Words(pair(0, 56+len(padded(name))), time, 0, address, address, size, address), padded(name)...)
}

// JITHeader starts a JIT dump.
var JITHeader = Words(pair(0x4a695444, 1), pair(40, 62), 0, 0, 0)
