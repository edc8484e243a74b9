package paraver

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/paraver/internal/fields"
)

// blockBytes lets a block and its numbers stay in one core's cache.
const blockBytes = 256 << 10

// A text splits the decoded content of a trace into blocks of whole lines.
type text struct {
	file    *countingReader
	r       io.Reader
	kind    input.Kind
	head    []byte
	plain   bool // The file is neither compressed nor in UTF-16.
	limit   int  // A line may have this many bytes.
	size    int  // size is that of the last block. The first blocks are small, so that a small trace costs little.
	offset  int64
	pending []byte // These bytes are read but not yet returned. They start at offset.
	err     error
}

// A countingReader counts the bytes taken from a file.
type countingReader struct {
	io.Reader
	done atomic.Int64
	size int64 // 0 if unknown
}

func (m *countingReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done.Add(int64(n))
	return n, err
}

func newText(r io.Reader, limits Limits) (*text, error) {
	t := &text{file: &countingReader{Reader: r}, limit: min(limits.OrDefault().LineBytes, 1<<30)}
	if f, ok := r.(interface{ Stat() (fs.FileInfo, error) }); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			t.file.size = info.Size()
		}
	}
	raw := input.Buffer(t.file)
	decoded, err := input.Text(raw, limits)
	if err != nil {
		return nil, err
	}
	head, err := decoded.Peek(input.HeadBytes)
	if len(head) < len("#Paraver") && !errors.Is(err, io.EOF) {
		return nil, err
	}
	t.r, t.plain, t.head, t.kind = decoded, decoded == raw, bytes.Clone(head), input.Detect(head)
	return t, nil
}

// next returns the next lines, in buf if it is large enough, with padding
// beyond their end. Only the text's last line can lack its LF, and it comes alone.
func (t *text) next(buf []byte) ([]byte, error) {
	buf = append(buf[:0], t.pending...)
	for end, searched := 0, 0; ; searched = len(buf) {
		buf = t.fill(buf)
		if i := bytes.LastIndexByte(buf[searched:], '\n'); i >= 0 {
			end = searched + i + 1
		} else if errors.Is(t.err, io.EOF) {
			end = len(buf)
		}
		lines, long := t.beforeLongLine(buf, end)
		switch {
		case len(lines) > 0:
			t.pending = append(t.pending[:0], buf[len(lines):]...)
			t.offset += int64(len(lines))
			return lines, nil
		case long:
			return buf[:0], diag.Limit("bytes in one line", int64(t.limit), "Limits.LineBytes")
		case t.err != nil:
			return buf[:0], t.err
		}
	}
}

// fill reads until buf holds one block. If it already holds that much, as for a very long line, it
// is doubled.
func (t *text) fill(buf []byte) []byte {
	t.size = min(max(4*t.size, input.HeadBytes), blockBytes)
	want := t.size
	if len(buf) >= want {
		want = max(min(2*len(buf), t.limit+2), len(buf)+1)
	}
	buf = slices.Grow(buf, want-len(buf)+1+fields.Padding)
	for len(buf) < want && t.err == nil {
		var n int
		n, t.err = t.r.Read(buf[len(buf):want])
		buf = buf[:len(buf)+n]
	}
	return buf
}

// beforeLongLine returns buf[:end] up to the first line that exceeds the limit,
// and whether buf has such a line.
func (t *text) beforeLongLine(buf []byte, end int) ([]byte, bool) {
	for at := 0; len(buf)-at > t.limit; {
		i := bytes.LastIndexByte(buf[at:at+t.limit+1], '\n')
		if i < 0 {
			return buf[:at], true
		}
		at += i + 1
	}
	return buf[:end], false
}

// unread gives back the end of what next returned.
func (t *text) unread(lines []byte) {
	t.pending = slices.Concat(lines, t.pending)
	t.offset -= int64(len(lines))
}

// skipTo moves on to the first line that starts at offset or later.
func (t *text) skipTo(offset int64, check func() error) error {
	if s, ok := t.file.Reader.(io.Seeker); ok && t.plain && t.err == nil {
		ahead := t.offset + int64(len(t.pending)+t.r.(*bufio.Reader).Buffered())
		if jump := offset - 1 - ahead; jump > 0 {
			if _, err := s.Seek(jump, io.SeekCurrent); err == nil {
				t.file.done.Add(jump)
				t.r, t.offset, t.pending = t.file, offset-1, nil
			}
		}
	}
	for buf := []byte(nil); t.offset < offset; {
		var err error
		buf, err = t.next(buf)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if beyond := t.offset - offset; beyond > 0 {
			_, lines, _ := bytes.Cut(buf[len(buf)-int(beyond)-1:], []byte("\n"))
			t.unread(lines)
		}
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}
