package hpctoolkit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"iter"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

const (
	magic        = "HPCTOOLKIT"
	majorVersion = 4
	headerBytes  = 16
	footerBytes  = 8
)

// A layout is how one kind of file of a database starts and ends.
type layout struct{ name, tag, footer string }

var (
	metaLayout    = layout{"meta.db", "meta", "_meta.db"}
	profileLayout = layout{"profile.db", "prof", "_prof.db"}
)

// A file is meta.db or profile.db. Its structures point to each other by offset.
//
// It keeps its first error, and from then on reads only zeros and empty arrays. A caller
// can therefore follow a chain of pointers, and look at the error afterwards.
type file struct {
	content *io.SectionReader
	name    string
	err     error
}

func newFile(content *io.SectionReader, name string, l layout) (*file, error) {
	f := &file{content: content, name: name}
	head, start := input.Head(input.Buffer(content)), magic+l.tag
	switch n := min(len(head), len(start)); {
	case string(head[:n]) != start[:n] && bytes.HasPrefix(head, []byte(magic)):
		f.fail(0, diag.Formatf("this is another file of an HPCToolkit database, not its %s", l.name))
	case string(head[:n]) != start[:n]:
		f.err = input.WrongKind(name, head, input.Kind("the "+l.name+" of an HPCToolkit database"))
	case len(head) >= headerBytes && head[len(start)] != majorVersion:
		f.fail(uint64(len(start)), fmt.Errorf("it has format %d.%d, and only format %d is read", head[len(start)], head[len(start)+1], majorVersion))
	case f.size() < headerBytes+footerBytes || string(f.record(f.size()-footerBytes, footerBytes, "the footer").bytes) != l.footer:
		f.fail(f.size(), diag.Truncatedf("it does not end in %q", l.footer))
	}
	return f, f.err
}

func (f *file) size() uint64 { return uint64(f.content.Size()) }

func (f *file) place(at uint64) perfwarp.Place {
	return perfwarp.Place{File: f.name, Offset: int64(min(at, f.size()))}
}

// fail records err as the file's error, unless err is nil or there is one already.
func (f *file) fail(at uint64, err error) {
	if f.err == nil {
		f.err = diag.At(f.place(at), err)
	}
}

// holds reports whether the file has so many bytes at an offset. If not, it records an error at the pointer to them.
func (f *file) holds(from, at, size uint64, what string) bool {
	if at < headerBytes || at > f.size() || size > f.size()-at {
		f.fail(from, fmt.Errorf("the file is damaged: it has no room for %s at byte %d", what, at))
	}
	return f.err == nil
}

// read fills p from an offset that the file holds.
func (f *file) read(p []byte, at uint64) {
	n, err := f.content.ReadAt(p, int64(at))
	if n < len(p) {
		f.fail(at, err)
	}
}

// section returns the start of the section with the given number in the header.
func (f *file) section(number, size int, what string) record {
	const pairBytes = 16
	return f.record(uint64(headerBytes+number*pairBytes), pairBytes, "the header").follow(8, size, what)
}

func (f *file) record(at uint64, size int, what string) record {
	return record{file: f, at: at}.other(at, size, what)
}

// A record is the start of a structure, as far as this package knows its fields.
type record struct {
	file  *file
	at    uint64
	bytes []byte
}

func (r record) u8(field int) int     { return int(r.bytes[field]) }
func (r record) u16(field int) int    { return int(binary.LittleEndian.Uint16(r.bytes[field:])) }
func (r record) u32(field int) uint32 { return binary.LittleEndian.Uint32(r.bytes[field:]) }
func (r record) u64(field int) uint64 { return binary.LittleEndian.Uint64(r.bytes[field:]) }

func (r record) failf(format string, args ...any) {
	r.file.fail(r.at, fmt.Errorf("the file is damaged: "+format, args...))
}

// other returns the record at an offset that r gives.
func (r record) other(at uint64, size int, what string) record {
	other := record{r.file, at, make([]byte, size)}
	if r.file.holds(r.at, at, uint64(size), what) {
		r.file.read(other.bytes, at)
	}
	return other
}

// follow returns the record that a field points to.
func (r record) follow(field, size int, what string) record { return r.other(r.u64(field), size, what) }

// array yields the records from the one that a field points to. They lie stride bytes
// apart, which a later minor version may make more than their size.
func (r record) array(field, count, stride, size int, what string) iter.Seq[record] {
	return func(yield func(record) bool) {
		if count != 0 && stride < size {
			r.failf("%s have %d bytes each, and need %d", what, stride, size)
		}
		if count == 0 || !r.file.holds(r.at, r.u64(field), uint64(count)*uint64(stride), what) {
			return
		}
		for i := range uint64(count) {
			element := r.other(r.u64(field)+i*uint64(stride), size, what)
			if r.file.err != nil || !yield(element) {
				return
			}
		}
	}
}

// text returns the string that a field points to, or "" if it points nowhere.
func (r record) text(field int, budget *input.Budget) string {
	const step = 256
	var text []byte
	for at := r.u64(field); at != 0 && r.file.holds(r.at, at, 1, "a name with its end"); at += step {
		part, _, ended := bytes.Cut(r.other(at, int(min(step, r.file.size()-at)), "a name").bytes, []byte{0})
		text = append(text, part...)
		r.file.fail(r.at, budget.Spend(len(part), "names"))
		if ended {
			break
		}
	}
	return input.String(text)
}
