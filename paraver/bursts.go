package paraver

import (
	"context"
	"io"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
)

// BurstOptions control the search for bursts. The zero value takes each Running
// state with all its counters, and filters nothing.
type BurstOptions struct {
	Options // Kinds and Types are ignored.

	// MinDuration filters out shorter bursts, as [DurationFiltered].
	MinDuration time.Duration
	// MinInstructions filters out bursts with a lower PAPI_TOT_INS, as
	// [RangeFiltered]. A burst without that counter passes.
	MinInstructions int64
	// Events lists event types that delimit bursts, in place of Running states. A burst then lasts
	// from an event with a value other than 0 to its thread's next event of these types. For MPI
	// calls (50000001 to 50000005) it starts at the value 0, so that it lies between two calls. An
	// interval that is empty or never ends is not a burst.
	Events []uint32
	// Counters lists the event types to sum over each burst. The default is all hardware counters.
	Counters []uint32
}

func (o BurstOptions) source() Options {
	o.Kinds, o.Types, o.Bytes.From = 0, nil, max(o.Bytes.From-horizon, 0)
	return o.Options
}

// Bursts are the stretches in which the threads of a trace compute.
//
// A burst's value of a counter is the sum of its thread's readings after the burst begins, up to
// and including its end. The value is null if there is no such reading, if other counters were
// read at the end and this one was not, or if a reading is negative or the sum reaches 2^63. If
// the set of counters changes at the burst's end, readings after the change do not count.
type Bursts struct {
	// Record has a row for each burst that passes the filters, with the column
	// names of ClusteringSuite:
	//
	//	Instance                  int64  counts all bursts from 0, as they close
	//	ApplId, TaskId, ThreadId  int32  from 0
	//	Begin_Time, End_Time      int64  in the trace's unit
	//	Duration                  int64  in nanoseconds
	//	Offset                    int64  of the line that opens the burst
	//	x_NAME ...                int64  each counter of the .pcf or the bursts, by ascending type
	//	Call_Before, Call_After   text   the calls of MPI, OpenMP and the like around the burst, or ""
	//	Caller                    text   where the call after it is made, as in "main (a.c:7)", or ""
	//	Site                      text   as in "solve, before MPI_Bcast in main (a.c:7)", or ""
	//
	// Offset identifies a burst however the trace is filtered or split, while Instance counts
	// within one selection. Each counter's field has its event type in the metadata event_type.
	//
	// Call_Before is set only if that call was entered within the 8 MiB of text before the burst.
	// The reader of a byte range looks back just that far, so its Site lacks any function that was
	// entered earlier.
	Record arrow.Record

	Header   *Header
	PCF      *PCF // never nil
	Row      *Row // never nil
	Warnings []Warning

	batch  *batch
	opened int64
	origin origin
}

// A Burst is a row of [Bursts.Record] without its counters.
type Burst struct {
	Thread     int   // an index of Header.Threads
	Begin, End int64 // in Header.Unit
	Offset     int64
}

// ReadBurstsFile finds the bursts of the trace at path, which it reads as [Open] does.
func ReadBurstsFile(ctx context.Context, path string, opts BurstOptions) (*Bursts, error) {
	s, err := openSource(ctx, path, opts.source())
	if err != nil {
		return nil, err
	}
	return readBursts(s, path, opts)
}

// ReadBursts finds the bursts of the trace in r. Its memory grows with the number of bursts.
func ReadBursts(ctx context.Context, r io.Reader, opts BurstOptions) (*Bursts, error) {
	s, err := newSource(ctx, r, opts.source())
	if err != nil {
		return nil, err
	}
	return readBursts(s, "", opts)
}

func readBursts(s *source, path string, opts BurstOptions) (*Bursts, error) {
	defer s.close()
	c := newCollector(s.header, s.pcf, opts, s.room)
	t := newTracker(s, opts, c.counters)
	t.emit = c.add
	if opts.Bytes == (Range{}) {
		t.marks = &marks{room: s.room}
	}
	t.run()
	if s.err != nil {
		return nil, s.err
	}
	if t.marks != nil {
		t.marks.sort()
		t.marks.ends, t.marks.room = nil, nil
	}
	return newBursts(s, path, c, t), nil
}

func newBursts(s *source, path string, c *collector, t *tracker) *Bursts {
	b := &Bursts{Header: s.header, PCF: s.pcf, Row: s.row, Warnings: s.warnings.List(), batch: c.flush(), opened: t.opened}
	b.Record, b.origin = b.batch.record(s.header), newOrigin(s, path, t.marks)
	return b
}

// room returns the new capacity for a list that is full at length n. It estimates the final length
// from the share of the file that is read, because doubling would leave as much garbage as there
// is data.
func (s *source) room(n int) int {
	const least, step = 64, 16
	total := float64(s.text.file.size)
	if s.block == nil || total == 0 || s.opts.Bytes != (Range{}) {
		return max(2*n, least)
	}
	final := 1.1 * float64(n) * total / float64(max(s.block.read, 1))
	for final > float64(2*step*n) {
		final /= step
	}
	return max(int(final), n+n/4, least)
}

// Table returns a new record that equals b.Record, which the caller releases. It copies
// no counter, and may be called after [Bursts.Release].
func (b *Bursts) Table() arrow.Record { return b.batch.record(b.Header) }

// Len returns the number of bursts that pass the filters.
func (b *Bursts) Len() int { return len(b.batch.threads) }

// At returns the burst in a row of b.Record.
func (b *Bursts) At(row int) Burst {
	t := b.batch
	return Burst{Thread: int(t.threads[row]), Begin: t.begins[row], End: t.ends[row], Offset: t.offsets[row]}
}

// Filtered returns the number of bursts that the filters removed.
func (b *Bursts) Filtered() int { return len(b.batch.filtered) }

// Release releases b.Record.
func (b *Bursts) Release() { b.Record.Release() }
