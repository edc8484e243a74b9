package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// HeadBytes is how much of an input [Head] shows, and enough for [Detect].
const HeadBytes = 4096

// Head returns the first bytes of r without consuming them.
func Head(r *bufio.Reader) []byte {
	head, _ := r.Peek(HeadBytes) // a failed read fails again for whoever reads on
	return head
}

// Decompress returns the content of r, unpacked if it is gzip. Large reads go
// straight through the small buffer.
func Decompress(r io.Reader, limits Limits) (*bufio.Reader, error) {
	br := Buffer(r)
	if magic, _ := br.Peek(2); string(magic) != gzipMagic {
		return br, nil
	}
	z := &inflater{source: counter{r: br}, limits: limits}
	var err error
	if z.gzip, err = gzip.NewReader(bufio.NewReaderSize(&z.source, 64<<10)); err != nil {
		return nil, gzipError(err)
	}
	return Buffer(z), nil
}

// Text is [Decompress] for text: it also drops a byte order mark and turns
// UTF-16 into UTF-8. Latin-1 passes through; see [String].
func Text(r io.Reader, limits Limits) (*bufio.Reader, error) {
	br, err := Decompress(r, limits)
	if err != nil {
		return nil, err
	}
	head, _ := br.Peek(4)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		_, err := br.Discard(3)
		return br, err
	}
	if order, ok := utf16Order(head); ok {
		return Buffer(transform.NewReader(br, unicode.UTF16(order, unicode.UseBOM).NewDecoder())), nil
	}
	return br, nil
}

// utf16Order recognises UTF-16 by its mark, or by two leading ASCII characters.
func utf16Order(head []byte) (unicode.Endianness, bool) {
	if len(head) < 4 {
		return unicode.LittleEndian, string(head) == "\xff\xfe"
	}
	ascii := func(c byte) bool { return c >= '\t' && c < utf8.RuneSelf }
	switch {
	case string(head[:2]) == "\xff\xfe", ascii(head[0]) && head[1] == 0 && ascii(head[2]) && head[3] == 0:
		return unicode.LittleEndian, true
	case string(head[:2]) == "\xfe\xff", head[0] == 0 && ascii(head[1]) && head[2] == 0 && ascii(head[3]):
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}

// String returns b as UTF-8, reading it as Latin-1 if it is not UTF-8 already.
func String(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	var s strings.Builder
	for _, c := range b {
		s.WriteRune(rune(c))
	}
	return s.String()
}

// ReadAll reads a document that must be held whole.
func ReadAll(r io.Reader, limits Limits) ([]byte, error) {
	bound := limits.OrDefault().DocumentBytes
	data, err := readAll(io.LimitReader(r, max(bound, bound+1)), min(SizeOf(r), bound))
	if int64(len(data)) > bound {
		return nil, limitError("bytes in one document", bound, "DocumentBytes")
	}
	return data, err
}

// readAll takes half the memory of [io.ReadAll] if r has the expected size.
func readAll(r io.Reader, expected int64) ([]byte, error) {
	data := make([]byte, 0, expected+1)
	for len(data) < cap(data) {
		n, err := r.Read(data[len(data):cap(data)])
		if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil {
			return data, err
		}
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(data), r))
}

// A Sized is a reader with a guess at its size, such as that of the file below it.
type Sized struct {
	io.Reader
	Size int64
}

// SizeOf returns the size of a [Sized] or a regular file, and otherwise 0.
func SizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case Sized:
		return r.Size
	case fs.File:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

// ReadUTF8 is [ReadAll] for text, which it decodes as [String] does. With an
// error other than a limit it returns the whole lines before it.
func ReadUTF8(r io.Reader, limits Limits) ([]byte, error) {
	data, err := ReadAll(r, limits)
	if err != nil { // a cut may fall within a character
		data = data[:bytes.LastIndexAny(data, "\r\n")+1]
	}
	if utf8.Valid(data) {
		return data, err
	}
	size := len(data)
	for _, c := range data {
		size += int(c >> 7)
	}
	if bound := limits.OrDefault().DocumentBytes; int64(size) > bound {
		return nil, limitError("bytes in one document", bound, "DocumentBytes")
	}
	decoded := make([]byte, 0, size)
	for _, c := range data {
		decoded = utf8.AppendRune(decoded, rune(c))
	}
	return decoded, err
}

// Buffer returns r in a form that [Head] can look into. [Text] returns that same
// reader if its bytes need no decoding.
func Buffer(r io.Reader) *bufio.Reader {
	if br, ok := r.(*bufio.Reader); ok && br.Size() >= HeadBytes {
		return br
	}
	return bufio.NewReaderSize(&sticky{r: r}, HeadBytes)
}

// sticky repeats an error, which bufio.Reader's Peek would otherwise swallow.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// An inflater is a gzip reader that keeps to [Limits.Expansion].
type inflater struct {
	source   counter
	gzip     *gzip.Reader
	limits   Limits
	expanded int64
}

func (z *inflater) Read(p []byte) (int, error) {
	n, err := z.gzip.Read(p)
	z.expanded += int64(n)
	switch {
	case err == nil:
		return n, CheckExpansion(z.limits, z.source.n, z.expanded)
	case errors.Is(err, io.EOF):
		return n, io.EOF
	}
	return n, gzipError(err)
}

func gzipError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return diag.Truncatedf("its gzip stream has no end")
	}
	return fmt.Errorf("damaged gzip stream: %w", err)
}
