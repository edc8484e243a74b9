package chrome

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A buffer slides a parser over a stream. It holds at least one whole event.
type buffer struct {
	parser
	ctx    context.Context
	source io.Reader
	err    error // This ended the source.
	bound  int   // The buffer holds at most this many bytes.
	start  perfwarp.Place
}

// piece runs a function that parses the next piece of the stream. If the piece reaches
// beyond what is in memory, it reads on and runs the function again.
func (b *buffer) piece(parse func()) error {
	for {
		begin := b.at
		parse()
		switch {
		case b.expected == "":
			return nil
		case b.failedAt < len(b.data):
			return diag.Errorf(b.place(b.failedAt), "damaged JSON: %q stands in place of %s", b.data[b.failedAt:][:1], b.expected)
		case errors.Is(b.err, io.EOF):
			return diag.At(b.place(b.failedAt), diag.Truncatedf("it lacks %s", b.expected))
		case b.err != nil:
			return diag.At(b.place(b.failedAt), b.err)
		}
		b.at, b.expected = begin, ""
		if err := b.fill(); err != nil {
			return err
		}
	}
}

// next moves to the next byte that is not blank and returns it. At the end of the stream it returns io.EOF.
func (b *buffer) next() (byte, error) {
	for {
		c := b.peek()
		switch {
		case b.at < len(b.data):
			return c, nil
		case errors.Is(b.err, io.EOF):
			return 0, io.EOF
		case b.err != nil:
			return 0, diag.At(b.place(b.at), b.err)
		}
		if err := b.fill(); err != nil {
			return 0, err
		}
	}
}

// fill drops what is parsed and reads more. The buffer grows to 128 KiB, and beyond that only for a long event.
func (b *buffer) fill() error {
	const first, good = 2 << 10, 128 << 10
	if err := b.ctx.Err(); err != nil {
		return err
	}
	b.start = b.advanced(b.at)
	rest, room := b.data[b.at:], b.data[:cap(b.data)]
	if len(rest) >= b.bound {
		return diag.At(b.start, diag.Limit("bytes in one event or value", int64(b.bound), "Limits.LineBytes"))
	}
	if (len(room) < good || 2*len(rest) >= len(room)) && len(room) < b.bound {
		room = make([]byte, min(max(4*len(room), first), b.bound))
	}
	n := copy(room, rest)
	for n < len(room) && b.err == nil {
		var read int
		read, b.err = b.source.Read(room[n:])
		n += read
	}
	b.data, b.at = room[:n], 0
	return nil
}

func (b *buffer) advanced(at int) perfwarp.Place {
	p := b.start
	p.Line += int64(bytes.Count(b.data[:at], []byte("\n")))
	p.Offset += int64(at)
	return p
}

// place returns where in the file a byte of the data lies. Many traces are one line, so in the first it gives the offset.
func (b *buffer) place(at int) perfwarp.Place {
	p := b.advanced(at)
	if p.Line == 1 && p.Offset > 0 {
		p.Line = 0
	} else {
		p.Offset = 0
	}
	return p
}

// finish reads to the end, where gzip keeps its checksum.
func (b *buffer) finish() error {
	c, err := b.next()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err == nil {
		err = fmt.Errorf("damaged JSON: %q follows the end of the trace", []byte{c})
	}
	return diag.At(b.place(b.at), err)
}
