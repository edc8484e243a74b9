package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync"
)

// Splice merges the pipe streams of two running perfs into one. It copies all of main, and from
// side only the first event and its samples. Both streams must be little-endian, have the
// identifier first in each sample, and use the clock that the function now reads. Side must
// produce samples whenever main does, because a round can end only when both streams have reached
// it.
//
// It reads both to their ends, and returns the first error with main or with dst.
func Splice(dst io.Writer, main, side io.Reader, now func() uint64) error {
	s := &splicer{dst: dst, now: now}
	var sideDone sync.WaitGroup
	startSide := sync.OnceFunc(func() { sideDone.Go(func() { s.copySide(side) }) })
	err := s.copyMain(main, startSide)
	startSide()
	s.advance(0, math.MaxUint64)
	sideDone.Wait()
	return err
}

type splicer struct {
	dst io.Writer
	now func() uint64

	mu       sync.Mutex
	complete [2]uint64 // Each stream has been copied up to this time.
	ended    uint64    // The last round of the output ended at this time.
}

// A progress follows the rounds of one stream.
type progress struct{ latest, lastRound uint64 }

// note follows one record. If that ends a round, it returns the time up to which the stream is
// complete.
func (p *progress) note(raw rawRecord) (complete uint64, isRound bool) {
	const timeField = 24 // after the identifier, the address and the thread
	switch raw.typ {
	case recordSample:
		p.latest = max(p.latest, raw.body.at(timeField).u64())
	case recordRound:
		complete, p.lastRound = p.lastRound, p.latest
		return complete, true
	}
	return 0, false
}

// advance notes that a stream is complete up to a time. Once both streams have passed the end of
// the last output round, it ends another.
func (s *splicer) advance(stream int, complete uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.complete[stream] = complete
	if min(s.complete[0], s.complete[1]) >= s.ended && complete != math.MaxUint64 {
		s.ended = s.now()
		// A failure here makes the next write fail too.
		_, _ = s.dst.Write(binary.LittleEndian.AppendUint64(nil, recordHeaderSize<<48|recordRound))
	}
}

// pass writes the current record of a scanner, and the bytes that follow it.
func (s *splicer) pass(from *scanner, following uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, _ := from.r.Peek(from.size) // the scanner has checked it
	if _, err := s.dst.Write(record); err != nil || following == 0 {
		return err
	}
	if err := from.skip(0); err != nil {
		return err
	}
	_, err := io.CopyN(s.dst, from.r, int64(following))
	return err
}

// copyMain copies the main stream. It calls described once the descriptions of the events are
// written, so that those of the side stream can follow them.
func (s *splicer) copyMain(r io.Reader, described func()) error {
	from := &scanner{r: bufio.NewReaderSize(r, bufferSize)}
	defer func() { _, _ = io.Copy(io.Discard, r) }()
	_, err := io.CopyN(s.dst, from.r, pipeHeaderSize)
	for p := (progress{}); err == nil; {
		var raw rawRecord
		if raw, err = from.next(); err != nil {
			break
		}
		if raw.typ < firstToolRecord {
			described()
		}
		switch complete, isRound := p.note(raw); {
		case isRound:
			s.advance(0, complete)
		case raw.typ == recordTracing:
			err = s.pass(from, (uint64(raw.body.u32())+7)&^7)
		case raw.typ == recordAuxTrace:
			err = s.pass(from, raw.body.u64())
		default:
			err = s.pass(from, 0)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// copySide copies the first event of the side stream. It ignores errors, because the recording is
// usable without this stream.
func (s *splicer) copySide(r io.Reader) {
	from := &scanner{r: bufio.NewReaderSize(r, bufferSize), size: pipeHeaderSize}
	var ids map[uint64]bool
	for p := (progress{}); ; {
		raw, err := from.next()
		if err != nil {
			break
		}
		switch complete, isRound := p.note(raw); {
		case isRound:
			s.advance(1, complete)
		case raw.typ == recordAttr && ids == nil:
			ids = make(map[uint64]bool)
			for c := raw.body.at(uint64(raw.body.at(4).u32())); len(c.b) >= 8; {
				ids[c.u64()] = true
			}
			_ = s.pass(from, 0) // main reports a failure to write
		case raw.typ == recordSample && ids[raw.body.u64()]:
			_ = s.pass(from, 0)
		}
	}
	s.advance(1, math.MaxUint64)
	_, _ = io.Copy(io.Discard, r)
}
