package paraver

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A source yields the parsed blocks of a trace. It keeps the position in the file, the warnings,
// and the reason why reading ended. Records and bursts are both read from a source.
type source struct {
	ctx      context.Context
	opts     Options
	header   *Header
	pcf      *PCF
	row      *Row
	warnings diag.Warnings

	text    *text
	stream  *stream     // nil once closed
	file    io.Closer   // nil if the caller owns the input
	again   io.ReaderAt // the input from its start, or nil if it is a pipe
	block   *block
	line    int64 // of the block's start, or 0 if lines were skipped uncounted
	whole   int64 // where the last good line ends
	extent  extent
	own     Range // Only the lines in this range are warned of.
	crlf    bool
	excerpt bool // Paraver's cutter made it, so its processes need not end
	cut     bool
	ended   bool
	err     error
}

func openSource(ctx context.Context, path string, opts Options) (*source, error) {
	f, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	if opts.Name == "" {
		opts.Name = path
	}
	s, err := newSource(ctx, f, opts)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	s.file = f
	if err := s.readCompanions(ctx, path); err != nil {
		_ = s.close()
		return nil, err
	}
	return s, nil
}

func newSource(ctx context.Context, r io.Reader, opts Options) (*source, error) {
	again := rereadable(r)
	t, err := newText(r, opts.Limits)
	if err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	if t.kind != input.ParaverTrace {
		return nil, input.WrongKind(opts.Name, t.head, input.ParaverTrace)
	}
	s := &source{ctx: ctx, opts: opts, text: t, again: again, line: 1, pcf: opts.PCF, row: new(Row)}
	if s.pcf == nil {
		s.pcf = new(PCF)
	}
	if err := s.readHeader(ctx); err != nil {
		return nil, err
	}
	if err := s.header.checkTasks(opts.Tasks); err != nil {
		return nil, diag.At(perfwarp.Place{File: opts.Name}, err)
	}
	if from := opts.Bytes.From; from > t.offset {
		s.line = 0
		if err := t.skipTo(from, ctx.Err); err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			s.finish(s.here(t.offset), err)
		}
	}
	s.whole = t.offset
	kinds := opts.Kinds
	if again == nil {
		kinds = 0 // only a look at every line can tell whether a pipe is cut
	}
	p := newParser(s.header, kinds)
	if again != nil {
		p.ranks = opts.ranks
	}
	s.stream = newStream(ctx, t, p.parse)
	return s, nil
}

// readHeader reads the lines before the first record.
func (s *source) readHeader(ctx context.Context) error {
	var buf []byte
	for declared := 0; ctx.Err() == nil; {
		var err error
		if buf, err = s.text.next(buf); err != nil {
			if errors.Is(err, io.EOF) && s.header != nil && s.header.groups() < declared {
				err = diag.Truncatedf("it has %d of its %d communicators", s.header.groups(), declared)
			}
			return s.headerFault(err)
		}
		for rest := buf; len(rest) > 0; s.line++ {
			line, after, ended := bytes.Cut(rest, []byte("\n"))
			switch text := bytes.TrimSpace(line); {
			case len(text) == 0:
			case s.header == nil:
				s.crlf = bytes.HasSuffix(line, []byte("\r"))
				s.header, declared, err = parseHeader(input.String(text), s.opts.Limits)
			case isCommunicator(text):
				err = s.addCommunicator(string(text), s.text.offset-int64(len(after)))
			case text[0] != '#' || isHeader(text):
				s.text.unread(rest)
				return nil
			case bytes.Contains(text, []byte(":CUTTER:")):
				s.excerpt = true
			}
			switch {
			case err != nil && !ended && bytes.ContainsRune(bytes.TrimSpace(line), '\r'):
				return diag.At(s.here(0), input.ErrLineEnds)
			case err != nil && !ended && !errors.Is(err, ErrLimit):
				s.text.unread(rest)
				return s.headerFault(diag.Truncatedf("its last line is not whole: %v", err))
			case err != nil:
				return diag.At(s.here(0), err)
			case !ended:
				s.warnings.Addf(s.here(0), unendedWarning)
			}
			rest = after
		}
	}
	return ctx.Err()
}

const unendedWarning = "the last line has no line ending, so the file may have been cut there"

func (s *source) addCommunicator(line string, end int64) error {
	if bound := s.opts.Limits.OrDefault().DocumentBytes; end+2*lineCost*int64(s.header.groups()) > bound {
		return diag.Limit("bytes of communicators", bound, "Limits.DocumentBytes")
	}
	if line[0]|0x20 == 'i' {
		c, err := parseIntercommunicator(line)
		if err == nil {
			s.header.Intercommunicators = append(s.header.Intercommunicators, c)
		}
		return err
	}
	c, err := parseCommunicator(line, s.opts.Limits)
	if err == nil {
		s.header.Communicators = append(s.header.Communicators, c)
	}
	return err
}

// headerFault ends a trace that stops before its first record.
func (s *source) headerFault(err error) error {
	if s.header == nil {
		return diag.At(s.here(0), err)
	}
	s.finish(s.here(0), err)
	return s.err
}

// here returns the place of the line at offset, which is s.line if that is known.
func (s *source) here(offset int64) perfwarp.Place {
	if s.line == 0 {
		return perfwarp.Place{File: s.opts.Name, Offset: offset}
	}
	return perfwarp.Place{File: s.opts.Name, Line: s.line}
}

// place returns the place of a line in the current block.
func (s *source) place(start int32) perfwarp.Place {
	p := s.here(s.block.offset + int64(start))
	if p.Line > 0 {
		p.Line += int64(bytes.Count(s.block.text[:start], []byte("\n")))
	}
	return p
}

// warnf adds a warning about a line in the current block. It looks up the line number only for the
// first warning of each kind, as that takes a search.
func (s *source) warnf(start int32, format string, args ...any) {
	if !s.own.holds(s.block.offset + int64(start)) {
		return
	}
	var p perfwarp.Place
	if !s.warnings.Has(format) {
		p = s.place(start)
	}
	s.warnings.Addf(p, format, args...)
}

// next moves to the next block, and reports whether there is one.
func (s *source) next() bool {
	if b := s.block; b != nil && !s.ended {
		s.leave(b)
	}
	if s.ended {
		return false
	}
	b, err := s.stream.next()
	if err != nil {
		s.ended, s.err = true, err
		return false
	}
	s.block = b
	s.extent.add(b.extent)
	if s.opts.Progress != nil {
		s.opts.Progress(b.read, s.text.file.size)
	}
	end := s.opts.Bytes.end() - b.offset
	for _, start := range b.strays {
		if int64(start) < end {
			s.warnf(start, "a communicator among the records was skipped")
		}
	}
	for _, start := range b.reversed {
		if int64(start) < end {
			s.warnf(start, "a state ends before it begins, so its duration is negative and it is no burst")
		}
	}
	return true
}

// leave moves past a block whose lines have been used, and ends the trace if the block ends in an
// error.
func (s *source) leave(b *block) {
	s.whole = b.offset + int64(len(b.text))
	switch {
	case b.bad >= 0 && b.unended:
		s.whole = b.offset
		s.finish(s.place(b.bad), diag.Truncatedf("its last line is not whole: %v", b.err))
	case b.bad >= 0:
		s.finish(s.place(b.bad), b.err)
	case b.err != nil:
		s.finish(s.place(0), b.err)
	case b.unended:
		s.warnf(0, unendedWarning)
	}
	if s.line > 0 {
		s.line += b.count
	}
}

// finish ends the trace for the given cause.
func (s *source) finish(p perfwarp.Place, cause error) {
	s.ended = true
	if errors.Is(cause, io.EOF) {
		cause = s.checkEnd()
	}
	switch {
	case errors.Is(cause, ErrTruncated) && s.opts.KeepPartial:
		s.cut = true
		s.warnings.Addf(p, "the result is partial: %v", cause)
	default:
		s.err = diag.At(p, cause)
	}
}

func (s *source) close() error {
	s.ended = true
	if s.stream == nil {
		return nil
	}
	s.stream.stop()
	var err error
	if s.file != nil {
		err = s.file.Close() // first, to interrupt the read of a pipe
	}
	s.stream.close()
	s.stream, s.block = nil, nil
	return err
}
