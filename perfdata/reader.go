package perfdata

import (
	"context"
	"io"
	"iter"
)

// A Sample is one sample of one event.
type Sample struct {
	// Event is the event's name, as in [Event].
	Event string
	// Time is in nanoseconds. It is 0 if it was not recorded, and for the sums of
	// perf record --off-cpu, which come last.
	Time uint64
	// Weight is the period that the sample stands for, in the event's unit.
	Weight uint64
	// Stack is the call chain, or the one frame of IP if there is none.
	Stack *Stack
	// PID, TID and CPU are -1 if they were not recorded.
	PID, TID, CPU int
	// Thread is the thread's name at the time.
	Thread string
	// IP is the address of the instruction, and Addr that of the data which it
	// touched. Each is 0 if it was not recorded.
	IP, Addr uint64
}

// A Reader streams the samples of a recording in time order. Its memory grows
// with the number of threads and of different stacks, not with that of samples.
// It is not safe for concurrent use.
type Reader struct {
	source *source
	next   func() ([]Sample, bool)
	stop   func()
	ready  []Sample // the first is the current one
	err    error
}

// NewReader reads the header of a recording; see [Read] for the forms of r. On
// a live pipe, a sample is ready two of perf's rounds after it was taken. The
// caller closes the Reader, which does not close r.
func NewReader(ctx context.Context, r io.Reader, opts Options) (*Reader, error) {
	return newReader(newSource(ctx, r, newStore(opts), opts))
}

// Open is [NewReader] for a path, which may also be the folder that
// perf record --threads writes.
func Open(ctx context.Context, path string, opts Options) (*Reader, error) {
	return newReader(openSource(ctx, path, newStore(opts), opts))
}

func newReader(s *source, err error) (*Reader, error) {
	if err != nil {
		return nil, err
	}
	r := &Reader{source: s}
	r.next, r.stop = iter.Pull(func(yield func([]Sample) bool) {
		r.err = s.run(func() bool {
			samples := s.out
			s.out = s.out[:0]
			return len(samples) == 0 || yield(samples)
		})
	})
	return r, nil
}

// Scan advances to the next sample, and reports whether there is one.
func (r *Reader) Scan() bool {
	if len(r.ready) > 1 {
		r.ready = r.ready[1:]
		return true
	}
	r.ready, _ = r.next()
	return len(r.ready) > 0
}

// Record returns the sample that Scan found. It stays valid for good.
func (r *Reader) Record() Sample {
	if len(r.ready) == 0 {
		return Sample{}
	}
	return r.ready[0]
}

// Err returns what stopped Scan, or nil at the end of the recording.
func (r *Reader) Err() error { return r.err }

// Warnings returns the warnings so far. They are complete once Scan is false.
func (r *Reader) Warnings() []Warning { return r.source.allWarnings() }

// Summary returns what is known so far: the events and threads with their
// totals, but no Costs or Waits. A pipe stream describes its events only with
// the first Scan.
func (r *Reader) Summary() *Recording { return r.source.snapshot() }

// Close ends reading, and closes the files that [Open] opened.
func (r *Reader) Close() error {
	r.stop()
	r.ready = nil
	r.source.close()
	return nil
}
