package perfdata

import (
	"cmp"
	"context"
	"io"

	"github.com/perfwarp/perfwarp/internal/parallel"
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
	ready  []Sample // These samples are decoded, and the first is the current one.
	err    error

	// The replay calls back with samples, so it runs on a goroutine of its own, and only while
	// Scan waits for it. Unlike iter.Pull, this works for callers that lock their thread.
	resume  chan bool // Sending false ends the goroutine.
	batches chan []Sample
	failure error // It is set before batches is closed.
}

// NewReader reads the header of a recording; see [Read] for the forms that r may have. On a live
// pipe, a sample becomes available once perf has emptied its buffers twice more. The caller closes
// the Reader, which does not close r.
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
	r := &Reader{source: s, resume: make(chan bool, 1), batches: make(chan []Sample)}
	go func() {
		defer close(r.batches)
		err := parallel.Guard(r.produce)()
		r.failure = cmp.Or(err, r.failure)
	}()
	return r, nil
}

func (r *Reader) produce() error {
	s := r.source
	if !r.await() {
		return nil
	}
	return s.run(func() bool {
		if len(s.out) == 0 {
			return true
		}
		samples := s.out
		s.out = s.out[:0]
		r.batches <- samples
		return r.await()
	})
}

// await waits for the next Scan, and reports whether to go on.
func (r *Reader) await() bool {
	select {
	case more := <-r.resume:
		return more
	case <-r.source.ctx.Done():
		r.failure = r.source.ctx.Err()
		return false
	}
}

// Scan advances to the next sample, and reports whether there is one.
func (r *Reader) Scan() bool {
	if len(r.ready) > 1 {
		r.ready = r.ready[1:]
		return true
	}
	r.ready = r.next(true)
	if r.ready == nil {
		r.err = r.failure
	}
	return r.ready != nil
}

// next returns more samples, or nil once the goroutine has ended.
func (r *Reader) next(more bool) []Sample {
	select {
	case r.resume <- more:
	default: // The goroutine has ended, and left the last request unread.
	}
	return <-r.batches
}

// Record returns the sample that Scan found. It remains valid after later calls.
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
	r.ready = r.next(false)
	r.source.close()
	return nil
}
