package otf2

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// These types of record give a file its structure.
const (
	endOfChunk  = 0
	endOfBuffer = 1
	endOfFile   = 2
	chunkHeader = 3
)

// The second byte of a file or a chunk tells the byte order.
const (
	littleEndian = 0x42
	bigEndian    = 0x23
)

// A file is one of definitions or of events. It consists of chunks of one size, of which
// the last is shorter, and no record reaches from one chunk into the next.
type file struct {
	fields // These are the rest of the present chunk.

	name      string
	content   io.Reader
	closer    io.Closer
	chunkSize int
	buffer    []byte // It has the present chunk.
	start     int64  // This is the offset of the present chunk in the file.
	events    uint64 // This is the number of events that the chunk's header announces.
}

// openFile opens a file of an archive, or its gzipped form. It reuses a buffer, which may be nil.
func openFile(path string, chunkSize int, buffer []byte, limits perfwarp.Limits) (*file, error) {
	path = stored(path)
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() { // Opening a pipe could wait for ever.
		err = errors.New("not a regular file")
	}
	if err != nil {
		return nil, input.PathError(path, err)
	}
	opened, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{name: path, content: opened, closer: opened, chunkSize: chunkSize}
	room := int(min(int64(chunkSize), info.Size()+1))
	if strings.HasSuffix(path, ".gz") {
		room = chunkSize
		if f.content, err = input.Decompress(opened, limits); err != nil {
			f.close()
			return nil, input.PathError(path, err)
		}
	}
	f.buffer = slices.Grow(buffer[:0], room)
	return f, nil
}

// stored returns the path of a file, or that of its gzipped form if there is only that.
func stored(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(path + ".gz"); err == nil {
			return path + ".gz"
		}
	}
	return path
}

func (f *file) close() { _ = f.closer.Close() } // It was only read.

// nextChunk reads a chunk and its header.
func (f *file) nextChunk() error {
	if len(f.buffer) > 0 && f.isLastChunk() {
		return f.cutShort()
	}
	f.start += int64(len(f.buffer))
	f.buffer = f.buffer[:min(cap(f.buffer), f.chunkSize)]
	n, err := io.ReadFull(f.content, f.buffer)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return input.PathError(f.name, err)
	}
	f.buffer = f.buffer[:n]
	f.fields = fields{data: f.buffer}
	kind, order := f.byte(), f.byte()
	if !f.short && (kind != chunkHeader || order != littleEndian && order != bigEndian) {
		if f.start == 0 {
			return input.WrongKind(f.name, f.buffer[:min(n, input.HeadBytes)], input.OTF2Part)
		}
		return f.damaged(n, "no chunk begins here")
	}
	f.bigEndian = order == bigEndian
	first, last := f.full(), f.full()
	f.events = last - first + 1
	if f.short {
		return f.cutShort()
	}
	return nil
}

func (f *file) isLastChunk() bool { return len(f.buffer) < f.chunkSize }

// place returns the place of a record, given how much of the chunk was left before it.
func (f *file) place(left int) perfwarp.Place {
	return perfwarp.Place{File: f.name, Offset: f.start + int64(len(f.buffer)-left)}
}

func (f *file) damaged(left int, format string, args ...any) error {
	return diag.Errorf(f.place(left), "the file is damaged: "+format, args...)
}

func (f *file) cutShort() error {
	return diag.At(f.place(0), diag.Truncatedf("it has no record that ends it"))
}

// fault returns the error for a record that could not be read from the chunk, or from its own body.
func (f *file) fault(left int, kind byte) error {
	switch {
	case f.short && f.isLastChunk():
		return diag.At(f.place(left), diag.Truncatedf("it ends within this record"))
	case f.short:
		return f.damaged(left, "a record reaches beyond its chunk")
	}
	return f.damaged(left, "the fields of a record of type %d do not fit it", kind)
}

// end checks a record that ends the file, which one more byte follows. An editor may have added a line's end.
func (f *file) end(left int) error {
	if len(bytes.Trim(f.data, "\x00\x01\r\n")) > 0 {
		return f.damaged(left, "more follows the record that ends it")
	}
	return nil
}

// definitions calls define for each record of a file of definitions, and closes the file.
func (f *file) definitions(define func(kind byte, body *fields) error) error {
	defer f.close()
	var body fields
	err := f.nextChunk()
	for err == nil {
		left := len(f.data)
		switch kind := f.byte(); kind {
		case endOfChunk:
			err = f.nextChunk()
		case endOfBuffer, endOfFile:
			return f.end(left)
		default:
			body = f.body()
			err = diag.At(f.place(left), define(kind, &body))
			if f.short || body.failed() {
				err = f.fault(left, kind)
			}
		}
	}
	return diag.Indivisible(perfwarp.Place{}, err)
}
