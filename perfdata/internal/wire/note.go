package wire

import (
	"encoding/binary"
	"fmt"
)

// Package record learns some things that perf does not record, such as MPI ranks. The format has
// no record type for them, and perf refuses a file with unknown types. Each is therefore stored as
// a note: a build-id record for a made-up file name, which perf ignores because no sample lies in
// that file. Notes are written in this machine's byte order, and only into pipe streams.

// These are the made-up file names that identify each kind of note.
const (
	rankFormat = "[process %d has rank %d]"
	foundName  = "[a thread ran already]"
	stopName   = "[the recording stops]"
)

// These are the offsets in a note of its file name, and of the fields that follow the name.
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

// A Found describes a thread that already existed when the recording began.
type Found struct {
	TID int
	// Parent is the thread that started its process, or 0.
	Parent  int
	Blocked bool
	// Mask has perf's register bits for the stack pointer SP and the program counter PC, or is 0
	// if they are unknown. Stack has the bytes from SP upwards.
	Mask, SP, PC uint64
	Stack        []byte
}

// Record returns a note on the thread as it was at a time.
func (t Found) Record(time uint64) []byte {
	kind := pick(t.Blocked, FoundBlocked, FoundReady)
	return note(foundName, t.Stack, time, uint64(t.TID), uint64(t.Parent), uint64(kind-FoundReady), t.Mask, t.SP, t.PC)
}

// queueNote queues a build-id record if it is a note with a time stamp, and reports whether it is.
func (f *File) queueNote(body cursor) bool {
	name, c := body.at(noteNameAt-recordHeaderSize).name(), body.at(noteFieldsAt-recordHeaderSize)
	r := Record{Mode: User, PID: -1, TID: -1, CPU: -1, Time: c.u64()}
	switch name {
	case stopName:
		r.Kind, r.order = Stop, max(f.queue.latest, r.Time) // perf may have recorded nothing since the first notes.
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
