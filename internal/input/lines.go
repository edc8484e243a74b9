package input

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// ErrLineEnds is the error for a text whose lines end in CR alone, which would otherwise
// be read as one long line.
var ErrLineEnds = errors.New("its lines end in CR alone; save it with LF or CRLF")

// Lines splits text into lines with no allocation per line. A line ends in LF
// or CRLF.
type Lines struct {
	r       io.Reader
	place   perfwarp.Place
	limit   int
	buf     []byte
	rest    []byte // the part of buf that is read and not yet returned
	line    []byte
	unended bool
	err     error
}

// NewLines returns the lines of r, which usually comes from [Text]. Errors
// carry the given file name.
func NewLines(r io.Reader, file string, limits perfwarp.Limits) *Lines {
	l := new(Lines)
	l.Reset(r, file, limits)
	return l
}

// Reset starts over on another input, keeping the buffer.
func (l *Lines) Reset(r io.Reader, file string, limits perfwarp.Limits) {
	*l = Lines{r: r, place: perfwarp.Place{File: file}, limit: limits.OrDefault().LineBytes, buf: l.buf}
}

// Scan advances to the next line, blank or not, and reports whether there is one.
func (l *Lines) Scan() bool {
	for searched := 0; ; {
		if i := bytes.IndexByte(l.rest[searched:], '\n'); i >= 0 {
			return l.take(searched+i, 1)
		}
		searched = len(l.rest)
		switch {
		case len(l.rest) > l.limit:
			return l.take(len(l.rest), 0)
		case l.err == nil:
			l.fill()
		case l.place.Line == 0 && bytes.ContainsRune(bytes.TrimSpace(l.rest), '\r'):
			l.rest, l.err = nil, ErrLineEnds
			return false
		case len(l.rest) > 0 && errors.Is(l.err, io.EOF):
			l.unended = true
			return l.take(len(l.rest), 0)
		default:
			return false
		}
	}
}

func (l *Lines) take(n, skip int) bool {
	if n > l.limit {
		l.rest, l.err = nil, limitError("bytes in one line", int64(l.limit), "LineBytes")
		return false
	}
	l.line, l.rest = l.rest[:n], l.rest[n+skip:]
	for n > 0 && l.line[n-1] == '\r' {
		n--
	}
	l.line = l.line[:n]
	l.place.Line++
	return true
}

func (l *Lines) fill() {
	if len(l.rest) >= len(l.buf)/2 {
		l.buf = make([]byte, max(64<<10, 2*len(l.buf)))
	}
	kept := copy(l.buf, l.rest)
	n, err := io.ReadAtLeast(l.r, l.buf[kept:], 1)
	l.rest, l.err = l.buf[:kept+n], err
}

// Block reads several whole lines into buf, with their line ends, for the caller to
// split. The caller must also count them, and call [Lines.Advance]. Block takes the
// fewest lines that add up to least bytes, or else all lines that fit in most bytes. It
// returns nothing at the end of the text or at a longer line, where the caller must use
// Scan.
func (l *Lines) Block(buf []byte, least, most int) []byte {
	buf = buf[:0]
	const usualLine = 1024
	most = min(most, l.limit)
	for size := min(least+usualLine, most); ; size = min(2*size, most) {
		buf = l.peek(buf, size)
		if i := bytes.IndexByte(buf[min(least-1, len(buf)):], '\n'); i >= 0 {
			return l.consume(buf, least+i)
		}
		if len(buf) < size || size == most {
			return l.consume(buf, bytes.LastIndexByte(buf, '\n')+1)
		}
	}
}

// peek extends buf, which holds the next bytes, to the given size if the text allows.
func (l *Lines) peek(buf []byte, size int) []byte {
	n := len(buf)
	buf = slices.Grow(buf, size-n)[:size]
	n += copy(buf[n:], l.rest[min(n, len(l.rest)):])
	for more := 0; n < size && l.err == nil; n += more {
		more, l.err = io.ReadAtLeast(l.r, buf[n:], 1)
	}
	return buf[:n]
}

// consume returns the first n of the peeked bytes, and keeps the others.
func (l *Lines) consume(peeked []byte, n int) []byte {
	if len(peeked) <= len(l.rest) {
		l.rest = l.rest[n:]
	} else {
		l.buf = append(l.buf[:0], peeked[n:]...)
		l.rest, l.buf = l.buf, l.buf[:cap(l.buf)]
	}
	return peeked[:n]
}

// Advance adds the number of lines in a [Lines.Block] to the line number of
// [Lines.Place].
func (l *Lines) Advance(lines int) { l.place.Line += int64(lines) }

// Bytes returns the line without its ending. It is valid until the next Scan.
func (l *Lines) Bytes() []byte { return l.line }

// Text returns the line as UTF-8; see [String].
func (l *Lines) Text() string { return String(l.line) }

// Place returns the file and the number of the line.
func (l *Lines) Place() perfwarp.Place { return l.place }

// Unended reports whether the line is the last and has no line end, as in a file that
// was cut short.
func (l *Lines) Unended() bool { return l.unended }

// Err returns what stopped Scan, placed at the line that could not be read, or
// nil at the end of the text.
func (l *Lines) Err() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return diag.At(perfwarp.Place{File: l.place.File, Line: l.place.Line + 1}, l.err)
}
