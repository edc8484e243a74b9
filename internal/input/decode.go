package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/plain"
)

// HeadBytes is the number of bytes that [Head] returns at most. It is enough for
// [Detect].
const HeadBytes = 4096

// Head returns the first bytes of r without consuming them.
func Head(r *bufio.Reader) []byte {
	head, _ := r.Peek(HeadBytes) // The next read returns any error again.
	return head
}

// Decompress returns the content of r, unpacked if it is gzip. The buffer of the result
// is small, and large reads bypass it.
func Decompress(r io.Reader, limits perfwarp.Limits) (*bufio.Reader, error) {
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

// Text is [Decompress] for text: it also drops a byte order mark, and turns the
// UTF-16 that one announces into UTF-8. Other bytes pass as they are.
func Text(r io.Reader, limits perfwarp.Limits) (*bufio.Reader, error) {
	br, err := Decompress(r, limits)
	if err != nil {
		return nil, err
	}
	// No byte order mark starts with an ASCII byte. Such text is returned unwrapped,
	// which lets the reader of a trace seek to any offset.
	if first, _ := br.Peek(1); len(first) == 0 || first[0] < utf8.RuneSelf {
		return br, nil
	}
	return Buffer(transform.NewReader(br, unicode.BOMOverride(transform.Nop))), nil
}

// String returns a name as UTF-8. A stray byte becomes an escape such as \xe9, so
// that names which differ stay apart.
func String(b []byte) string { return plain.Valid(string(b)) }

// ReadAll reads a document that must be held in memory whole, up to
// Limits.DocumentBytes. On any other error, it also returns the bytes that were read
// before it.
func ReadAll(r io.Reader, limits perfwarp.Limits) ([]byte, error) {
	bound := limits.OrDefault().DocumentBytes
	data, err := io.ReadAll(io.LimitReader(r, max(bound, bound+1)))
	if int64(len(data)) > bound {
		return nil, limitError("bytes in one document", bound, "DocumentBytes")
	}
	return data, err
}

// Buffer returns r in a form that [Head] can look into. [Text] returns that same
// reader if its bytes need no decoding.
func Buffer(r io.Reader) *bufio.Reader {
	if br, ok := r.(*bufio.Reader); ok && br.Size() >= HeadBytes {
		return br
	}
	return bufio.NewReaderSize(&sticky{r: r}, HeadBytes)
}

// A sticky reader keeps returning its first error, which bufio.Reader's Peek would
// otherwise swallow.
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

// A counter counts the bytes that are read through it.
type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// An inflater is a gzip reader that enforces [perfwarp.Limits.Expansion].
type inflater struct {
	source   counter
	gzip     *gzip.Reader
	limits   perfwarp.Limits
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
