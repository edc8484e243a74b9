package paraver

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/perfwarp/perfwarp"
)

// These are the types that all readers share. Package [perfwarp] describes their fields.
type (
	// An Error says where a file is bad, and why.
	Error = perfwarp.Error
	// A Warning tells of something that was skipped or assumed.
	Warning = perfwarp.Warning
	// Limits bound what a file may make the reader do.
	Limits = perfwarp.Limits
)

// The causes that [errors.Is] tells apart.
var (
	ErrTruncated = perfwarp.ErrTruncated // the file ends early
	ErrLimit     = perfwarp.ErrLimit     // the file exceeds a limit
	ErrFormat    = perfwarp.ErrFormat    // the file is of another kind
)

// Options control reading. The zero value reads everything.
type Options struct {
	// Kinds selects records, as in State|Message; 0 selects all. Lines of other
	// kinds may be skipped unchecked, which is much faster.
	Kinds Kind
	// Types selects events; none selects all. A record left without events is dropped.
	Types []uint32
	// From and To select the time window [From, To); a To of 0 leaves it open.
	// A message counts at its logical send.
	From, To time.Duration
	// Trim cuts the states and bursts that reach across the window's edges, and such a
	// burst then has no counters. Without it they are kept whole.
	Trim bool
	// Tasks selects tasks of any application, counted from 1 as in the trace;
	// none selects all. One that the trace lacks is an error. A message counts for
	// its sender.
	Tasks []int
	// Bytes selects the records or bursts whose line starts in a range of the text.
	Bytes Range
	// PCF names states and events. If it is nil, the functions that take a path
	// read the .pcf beside the trace.
	PCF *PCF

	Name        string // of the file, for errors; the default is its path
	KeepPartial bool   // keep the whole lines of a cut file, with a warning
	Limits      Limits
	Allocator   memory.Allocator
	Progress    func(done, total int64) // in bytes of the file; total is 0 if unknown

	ranks func(rank int) bool // Unless it is nil, the lines of other tasks than these, counted from 0, are skipped.
}

// A Range is the bytes [From, To) of a trace's text, after decompression and
// without a byte order mark. A To of 0 leaves it open. A plain file is entered
// at From; any other input is read up to there.
type Range struct{ From, To int64 }

// Split cuts a file of the given size into n ranges, at least one, that give
// each record and each burst to exactly one of them.
func Split(size int64, n int) []Range {
	ranges := make([]Range, max(n, 1))
	for i := range ranges {
		ranges[i] = RangeOf(size, i, len(ranges))
	}
	return ranges
}

// RangeOf returns the range with an index, from 0, among the n that [Split] gives.
func RangeOf(size int64, index, n int) Range {
	step := max(size/int64(n), 1)
	if index == n-1 {
		return Range{From: int64(index) * step}
	}
	return Range{int64(index) * step, int64(index+1) * step}
}

func (r Range) end() int64 {
	if r.To == 0 {
		return math.MaxInt64
	}
	return r.To
}

// holds reports whether an offset lies in the range. An open range also holds the end of the text.
func (r Range) holds(offset int64) bool { return r.From <= offset && (offset < r.To || r.To == 0) }

// A window is the choice of times and tasks, in the trace's terms.
type window struct {
	from, to int64
	threads  []bool // nil for all
}

func newWindow(h *Header, opts Options) window {
	w := window{from: h.ticks(opts.From), to: math.MaxInt64}
	if opts.To != 0 {
		w.to = h.ticks(opts.To)
	}
	if len(opts.Tasks) > 0 {
		tasks := make(map[int]bool, len(opts.Tasks))
		for _, task := range opts.Tasks {
			tasks[task] = true
		}
		w.threads = make([]bool, len(h.Threads))
		for i, t := range h.Threads {
			w.threads[i] = tasks[int(t.Task)]
		}
	}
	return w
}

func (h *Header) checkTasks(tasks []int) error {
	most := 0
	for _, a := range h.Applications {
		most = max(most, len(a.Tasks))
	}
	for _, task := range tasks {
		if task < 1 || task > most {
			return fmt.Errorf("there is no task %d: the trace has tasks 1 to %d", task, most)
		}
	}
	return nil
}

// trim cuts a stretch at the window's edges.
func (w *window) trim(begin, end int64) (int64, int64) { return max(begin, w.from), min(end, w.to) }

// holds reports whether a stretch, or an instant if begin equals end, is selected.
func (w *window) holds(thread int32, begin, end int64) bool {
	return begin < w.to && (end > w.from || begin >= w.from) && (w.threads == nil || w.threads[thread])
}
