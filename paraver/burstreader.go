package paraver

import (
	"context"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A BurstReader finds bursts in memory that depends on the number of threads
// and not on the trace's length. It must be closed.
type BurstReader struct {
	source *source
	opts   BurstOptions
	survey *survey // It is nil unless Survey was called.
}

// OpenBursts opens the trace at path, as [Open] does.
func OpenBursts(ctx context.Context, path string, opts BurstOptions) (*BurstReader, error) {
	s, err := openSource(ctx, path, opts.source())
	if err != nil {
		return nil, err
	}
	return &BurstReader{source: s, opts: opts}, nil
}

// NewBurstReader reads the header of the trace in r.
func NewBurstReader(ctx context.Context, r io.Reader, opts BurstOptions) (*BurstReader, error) {
	s, err := newSource(ctx, r, opts.source())
	if err != nil {
		return nil, err
	}
	return &BurstReader{source: s, opts: opts}, nil
}

// Batches returns the rows of [Bursts.Record] in batches of at most the given
// size, or 65,536 if that is 0. Call it once.
//
// The counters are those of the .pcf and of the first batch, which Batches reads
// at once. For ranges of a trace with no .pcf to agree, set [BurstOptions.Counters].
func (r *BurstReader) Batches(rows int) array.RecordReader {
	if rows <= 0 {
		rows = defaultRows
	}
	c := newCollector(r.source.header, r.source.pcf, r.opts, batchRoom(rows))
	t := newTracker(r.source, r.opts, c.counters)
	t.emit = c.add
	if r.survey != nil {
		r.survey.follow(t)
	}
	read := func() arrow.Record {
		for len(c.threads) < rows && t.next() {
			c.filtered = c.filtered[:0]
		}
		return c.flush().record(r.source.header)
	}
	gathered, taken := read(), int64(0)
	return column.Stream(gathered.Schema(), func() (arrow.Record, error) {
		if taken == gathered.NumRows() {
			gathered.Release()
			gathered, taken = read(), 0
			if gathered.NumRows() == 0 {
				return nil, r.source.err
			}
		}
		from := taken
		taken = min(from+int64(rows), gathered.NumRows())
		return gathered.NewSlice(from, taken), nil
	}, func() { gathered.Release() })
}

// batchRoom sizes lists for batches that end with the block that fills them.
func batchRoom(rows int) func(int) int {
	const least, perBlock = 64, blockBytes / 64
	return func(n int) int {
		if n < least {
			return least
		}
		return max(2*n, min(rows, defaultRows)+perBlock)
	}
}

// Header returns the trace's header.
func (r *BurstReader) Header() *Header { return r.source.header }

// PCF returns the names of states and events. It is never nil.
func (r *BurstReader) PCF() *PCF { return r.source.pcf }

// Extent returns a range of the file that holds all the records on which the bursts so far
// depend. For a file that is compressed or in UTF-16, it is the whole file.
func (r *BurstReader) Extent() Range {
	const mark = 3 // These are the bytes of a byte order mark, which offsets leave out.
	s := r.source
	if !s.text.plain {
		return Range{To: math.MaxInt64}
	}
	end := s.whole
	if s.block != nil {
		end = max(end, s.block.offset+int64(len(s.block.text)))
	}
	return Range{From: max(s.opts.Bytes.From-1, 0), To: end + mark}
}

// Warnings returns what was skipped or assumed so far.
func (r *BurstReader) Warnings() []Warning { return r.source.warnings.List() }

// Close stops the reader, and closes the file if [OpenBursts] opened it.
func (r *BurstReader) Close() error { return r.source.close() }
