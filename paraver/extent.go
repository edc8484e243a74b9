package paraver

import (
	"errors"
	"io"
	"math"
	"time"

	"github.com/perfwarp/perfwarp/internal/diag"
)

// An extent tells how much of the run some records cover. A trace has no end marker, so this is
// the only way to tell a complete trace from one that is cut between two lines.
type extent struct {
	// clock is the last time at which a state begins or an event happens. Records
	// are in that order, so every thread is known up to it.
	clock uint64
	// reach is the last time that any record mentions, leaving out the ends of
	// idle states, which may be written for the whole run at its start.
	reach uint64
	// closed counts the states that last to the header's end.
	closed int
	// running is the number of processes that have begun and not ended.
	running int
}

// see adds a record, given its numbers and the latest of its times.
func (e *extent) see(h *Header, kind Kind, f []uint64, latest uint64) {
	if kind != Message { // A message is sorted by its physical send, and not by this time.
		e.clock = max(e.clock, f[atTime])
	}
	if kind == State {
		if h.isEnd(latest) {
			e.closed++
		}
		if state := f[atRest+1]; state == idle || state == notCreated {
			return
		}
	}
	e.reach = max(e.reach, latest)
}

// mark counts an applicationEvent, which begins or ends a process.
func (e *extent) mark(value uint64) {
	if value == 0 {
		e.running--
	} else {
		e.running++
	}
}

func (e *extent) add(more extent) {
	e.clock, e.reach = max(e.clock, more.clock), max(e.reach, more.reach)
	e.closed, e.running = e.closed+more.closed, e.running+more.running
}

// isEnd reports whether a time is the end of the run. It allows a difference of one tick, because
// tools round the header and the records separately.
func (h *Header) isEnd(time uint64) bool { return time+1 >= uint64(h.End) }

// checkEnd is called at the end of the text. It returns an error if the records show that the
// trace is cut short.
func (s *source) checkEnd() error {
	h, e := s.header, s.extent
	if h.isEnd(e.clock) {
		return nil
	}
	if s.again != nil && (s.opts.Kinds != 0 || s.opts.ranks != nil || s.line == 0) {
		// Lines that were skipped may reach the end of the run, so read them all. This is rare,
		// because a tracer's last line reaches the end.
		var err error
		if e, err = s.rereadExtent(); err != nil {
			return err
		}
		s.extent = e
	}
	switch {
	case h.isEnd(e.clock):
		return nil
	case e.running > 0 && !s.excerpt:
	case h.isEnd(e.reach), e.closed >= len(h.Threads):
		return nil
	case s.line == 0 && e == extent{}: // An empty range of a pipe gives no evidence.
		return nil
	}
	return diag.Truncatedf("its records stop at %v of a run of %v", time.Duration(e.clock)*h.Unit, time.Duration(h.End)*h.Unit)
}

// rereadExtent reads the trace again, with every line, and returns its extent.
func (s *source) rereadExtent() (extent, error) {
	all, err := newSource(s.ctx, io.NewSectionReader(s.again, 0, math.MaxInt64), Options{Name: s.opts.Name, Limits: s.opts.Limits})
	if err != nil {
		return extent{}, err
	}
	defer all.close()
	for all.next() {
		continue
	}
	if errors.Is(all.err, ErrTruncated) {
		return all.extent, nil
	}
	return all.extent, all.err
}

// rereadable returns r if it is at its start and can be read from there again, or else nil.
func rereadable(r io.Reader) io.ReaderAt {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	if at, err := file.Seek(0, io.SeekCurrent); err != nil || at != 0 {
		return nil
	}
	return file
}
