package wire

import (
	"encoding/binary"
	"fmt"
)

// Package record finds out some things that perf does not record. perf.data has no
// record for them and perf refuses new ones, so each is a note: the build id of a file
// that no sample is in. Notes are for pipe streams from this machine.

// These are the names of the notes' files.
const (
	rankFormat = "[process %d has rank %d]"
	foundName  = "[a thread ran already]"
	stopName   = "[the recording stops]"
)

// These are places in a note. Whatever it says besides its name follows that.
const (
	noteNameAt   = 36
	noteFieldsAt = 104
)

// PipeHeaderSize is the number of bytes that a pipe stream has before its first record.
const PipeHeaderSize = pipeHeaderSize

func note(name string, tail []byte, fields ...uint64) []byte {
	const noProcess, room = 1<<32 - 1, 65000
	b := make([]byte, noteFieldsAt)
	for _, field := range fields {
		b = binary.NativeEndian.AppendUint64(b, field)
	}
	b = append(b, tail[:min(len(tail), room)&^7]...)
	binary.NativeEndian.PutUint32(b, recordBuildID)
	binary.NativeEndian.PutUint16(b[4:], uint16(User))
	binary.NativeEndian.PutUint16(b[6:], uint16(len(b)))
	binary.NativeEndian.PutUint32(b[8:], noProcess)
	copy(b[noteNameAt:], name)
	return b
}

// RankRecord returns a note that gives a process its rank.
func RankRecord(pid, rank int) []byte { return note(fmt.Sprintf(rankFormat, pid, rank), nil) }

// StopRecord returns the note that ends a stream which was recorded up to a time.
func StopRecord(time uint64) []byte { return note(stopName, nil, time) }

// A Found is a thread that ran before the recording did.
type Found struct {
	TID int
	// Parent is the thread that started its process, or 0.
	Parent  int
	Blocked bool
	// Mask has perf's bits for the stack pointer and the program counter, or is 0 if
	// those are not known. Stack has the bytes from the former up.
	Mask, SP, PC uint64
	Stack        []byte
}

// Record returns a note on the thread as it was at a time.
func (t Found) Record(time uint64) []byte {
	kind := pick(t.Blocked, FoundBlocked, FoundReady)
	return note(foundName, t.Stack, time, uint64(t.TID), uint64(t.Parent), uint64(kind-FoundReady), t.Mask, t.SP, t.PC)
}

// queueNote reports whether a build id is a note that has a time, and queues it if so.
func (f *File) queueNote(body cursor) bool {
	name, c := body.at(noteNameAt-recordHeaderSize).name(), body.at(noteFieldsAt-recordHeaderSize)
	r := Record{Mode: User, PID: -1, TID: -1, CPU: -1, Time: c.u64()}
	switch name {
	case stopName:
		r.Kind, r.order = Stop, f.queue.latest
	case foundName:
		r.order, r.TID = r.Time, int32(c.u64())
		r.Detail = &Detail{ParentTID: int32(c.u64())}
		r.Kind = pick(c.u64() != 0, FoundBlocked, FoundReady)
		if d := (Dump{Mask: c.u64(), Registers: []uint64{c.u64(), c.u64()}}); d.Mask != 0 {
			d.Stack = append(d.Stack, c.b...)
			r.Dump = &d
		}
	default:
		return false
	}
	if latest := f.queue.latest; !c.short {
		f.queue.push(&r)
		f.queue.latest = latest // A note does not tell how far perf has got.
	}
	return true
}
