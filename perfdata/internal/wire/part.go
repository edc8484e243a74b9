package wire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A scanner splits bytes into records.
type scanner struct {
	r      *bufio.Reader
	big    bool
	offset int64 // of the current record
	size   int   // This is the size of the current record, which is still in the buffer.
}

// bufferSize holds two records of the greatest size, and fits a CPU's cache.
const bufferSize = 128 << 10

// A rawRecord is valid until its scanner moves on.
type rawRecord struct {
	typ  uint32
	misc uint16
	body cursor
}

var (
	errCut  = diag.Truncatedf("the recording ends inside a record")
	errText = errors.New("text stands where a record should")
)

// next returns io.EOF between records, and errCut inside one.
func (s *scanner) next() (raw rawRecord, err error) {
	if err := s.skip(0); err != nil {
		return raw, err
	}
	b, err := s.r.Peek(recordHeaderSize)
	if err != nil {
		return raw, endError(err, len(b) > 0)
	}
	c := cursor{b: b, big: s.big}
	raw.typ, raw.misc = c.u32(), c.u16()
	size := int(c.u16())
	switch {
	case raw.typ > math.MaxUint16 && !slices.ContainsFunc(b, notText):
		return raw, errText
	case raw.typ == 0 || raw.typ > math.MaxUint16 || size < recordHeaderSize:
		return raw, fmt.Errorf("the recording is damaged: no record has type %d and size %d", raw.typ, size)
	}
	if b, err = s.r.Peek(size); err != nil {
		return raw, endError(err, true)
	}
	s.size, raw.body = size, cursor{b: b[recordHeaderSize:], big: s.big}
	return raw, nil
}

func notText(c byte) bool { return (c < ' ' || c > '~') && c != '\n' && c != '\r' && c != '\t' }

// skip passes the current record and n more bytes.
func (s *scanner) skip(n uint64) error {
	for n = min(n, math.MaxInt64) + uint64(s.size); n > 0; {
		done, err := s.r.Discard(int(min(n, 1<<30)))
		s.offset, s.size, n = s.offset+int64(done), 0, n-uint64(done)
		if err != nil {
			return endError(err, true)
		}
	}
	return nil
}

// payload returns the n bytes that follow the current record.
func (s *scanner) payload(n int64) ([]byte, error) {
	if err := s.skip(0); err != nil {
		return nil, err
	}
	b, err := io.ReadAll(io.LimitReader(s.r, n))
	s.offset += int64(len(b))
	if err == nil && int64(len(b)) < n {
		err = errCut
	}
	return b, err
}

func endError(err error, inside bool) error {
	if inside && errors.Is(err, io.EOF) {
		return errCut
	}
	return err
}

// A part is one file of records. Only the directory form has several.
type part struct {
	file   *File
	name   string
	outer  scanner
	latest uint64 // the time of the last record

	// The bodies of all compressed records together form one zstd stream. It decompresses to
	// ordinary records, any of which may span two compressed ones.
	zstd             *zstd.Decoder
	inner            scanner
	body             []byte // what is left of the current compressed record
	packed, unpacked int64
	outerErr         error // what stopped the decoder's input
}

func (p *part) place() perfwarp.Place { return perfwarp.Place{File: p.name, Offset: p.outer.offset} }

// step handles the next record, and returns io.EOF after the last.
func (p *part) step() error {
	if p.zstd != nil {
		return p.stepInner()
	}
	if err := p.stepOuter(); err != nil || len(p.body) == 0 {
		return err
	}
	var err error
	p.zstd, err = zstd.NewReader(readerFunc(p.readPacked),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(uint64(p.file.maxWindow())))
	p.inner = scanner{r: bufio.NewReaderSize(readerFunc(p.readUnpacked), bufferSize), big: p.outer.big}
	return err
}

// maxWindow bounds the memory of one part's decoder. By default a file may have
// the window of perf's highest level, and 1,024 parts that of its usual one.
func (f *File) maxWindow() int64 {
	half := f.config.Limits.DocumentBytes / 2
	return min(max(min(half, half/int64(len(f.parts))*4), 512<<10), 1<<40)
}

// stepOuter handles a plain record, or sets body to that of a compressed one.
func (p *part) stepOuter() error {
	raw, err := p.outer.next()
	switch {
	case err != nil:
		return err
	case raw.typ != recordCompressed && raw.typ != recordCompressed2:
		return p.file.handle(&p.outer, raw)
	}
	p.file.count(raw.typ)
	p.body = raw.body.b
	if raw.typ == recordCompressed2 {
		p.body = raw.body.take(raw.body.u64())
		if raw.body.short {
			return errors.New("a compressed record is shorter than it says")
		}
	}
	return nil
}

func (p *part) stepInner() error {
	raw, err := p.inner.next()
	switch {
	case errors.Is(err, errText) && p.outerErr == nil:
		return errors.New("the compressed data hold text, not records")
	case err != nil:
		return err
	case raw.typ == recordCompressed || raw.typ == recordCompressed2:
		return errors.New("a compressed record holds another")
	}
	return p.file.handle(&p.inner, raw)
}

// readPacked feeds the decoder, and handles the plain records on the way. The
// decoder asks for input only once its output is used up, so both kinds of
// record keep their order.
func (p *part) readPacked(b []byte) (int, error) {
	for len(p.body) == 0 && p.outerErr == nil {
		p.outerErr = p.stepOuter()
	}
	if len(p.body) == 0 {
		return 0, p.outerErr
	}
	n := copy(b, p.body)
	p.body, p.packed = p.body[n:], p.packed+int64(n)
	return n, nil
}

func (p *part) readUnpacked(b []byte) (int, error) {
	n, err := p.zstd.Read(b)
	p.unpacked += int64(n)
	switch {
	case err != nil && p.outerErr != nil: // perf never ends the zstd frame, so the end of the input is no fault.
		return n, p.outerErr
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, diag.Limit("bytes in a zstd window", p.file.maxWindow(), "Limits.DocumentBytes")
	case err != nil:
		return n, fmt.Errorf("the compressed data are damaged: %s", err.Error())
	}
	return n, input.CheckExpansion(p.file.config.Limits, p.packed, p.unpacked/p.file.expansionAllowance())
}

// expansionAllowance returns the factor by which this file may exceed the usual limit on
// decompression. Copies of the stack are mostly not parsed, and are so alike that real files
// shrink 300-fold.
func (f *File) expansionAllowance() int64 {
	if len(f.Attrs) > 0 && f.Attrs[0].StackDumps() {
		return 32
	}
	return 1
}

func (p *part) close() {
	if p.zstd != nil {
		p.zstd.Close()
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }
