package chrome

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// A recording is one file in memory, with its spans in the order of time.
type recording struct {
	name       string
	info       Info
	lanes      []lane // The host's come first.
	processes  int
	begin, end int64
	pytorch    bool // Some span has a category of PyTorch's.
	devices    bool // Some lane is a stream.
	warnings   diag.Warnings
}

// A lane is a track with its spans. Of two that begin together, the outer comes first.
type lane struct {
	*Track
	process int // It counts from 0.
	spans   []interval
	paired  bool // Some span is made of two events.
}

type interval struct {
	*Activity
	begin, end, correlation int64
}

// record reads a file. PyTorch records one process, and in any other trace each pid is one, unless they are to be joined.
func record(ctx context.Context, f File, join bool) (*recording, error) {
	r, err := f.Open(ctx, Host|Device)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	rec := &recording{name: f.Name, begin: math.MaxInt64, end: math.MinInt64}
	for r.Scan() {
		rec.add(r.Record())
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	rec.info = r.Info()
	rec.warnings.Append(r.Warnings()...)
	rec.lanes = slices.DeleteFunc(rec.lanes, func(l lane) bool { return l.Track == nil })
	if len(rec.lanes) == 0 {
		return nil, diag.Errorf(perfwarp.Place{File: f.Name}, "the trace has no span: no event has the phase X or B")
	}
	rec.arrange(join || rec.pytorch)
	var lanes []lane
	for _, l := range rec.lanes {
		lanes = append(lanes, l.parted()...)
	}
	rec.lanes = lanes
	return rec, nil
}

func (rec *recording) add(s *Span) {
	if s.IsMarker() {
		return
	}
	for len(rec.lanes) <= s.Track.ID {
		rec.lanes = append(rec.lanes, lane{})
	}
	l := &rec.lanes[s.Track.ID]
	l.Track, l.spans = s.Track, append(l.spans, interval{s.Activity, s.Begin, s.End, s.Correlation})
	l.paired = l.paired || s.paired
	rec.begin, rec.end = min(rec.begin, s.Begin), max(rec.end, s.End)
	rec.pytorch, rec.devices = rec.pytorch || s.Class != Plain, rec.devices || s.Track.Device
}

// arrange sorts the lanes and their spans, and numbers the processes.
func (rec *recording) arrange(join bool) {
	// Comparing lengths first puts numbers in the order of their values.
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	trueFirst := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case a:
			return -1
		}
		return 1
	}
	slices.SortFunc(rec.lanes, func(a, b lane) int {
		process, main := byNumber(a.Process, b.Process), trueFirst(a.isMain(), b.isMain())
		if join && !a.Device {
			process, main = main, process
		}
		return cmp.Or(trueFirst(!a.Device, !b.Device), process, main, byNumber(a.Thread, b.Thread))
	})
	for i := range rec.lanes {
		l := &rec.lanes[i]
		if i == 0 || !join && l.Process != rec.lanes[i-1].Process {
			rec.processes++
		}
		l.process = rec.processes - 1
		l.sort()
	}
}

// sort puts the spans in the order of time. Of two with the same times and class, the outer
// is the one that is listed first, unless the lane lists its spans as they end.
func (l *lane) sort() {
	byBegin := func(a, b interval) int {
		if a.begin != b.begin {
			return cmp.Compare(a.begin, b.begin)
		}
		return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.Class, b.Class))
	}
	byEnd := func(a, b interval) int { return cmp.Compare(a.end, b.end) }
	if l.paired || slices.IsSortedFunc(l.spans, byEnd) && !slices.IsSortedFunc(l.spans, byBegin) {
		slices.Reverse(l.spans)
	}
	slices.SortStableFunc(l.spans, byBegin)
}

// parted returns a stream as lanes whose work does not overlap, since a kernel may start before the last has ended.
func (l lane) parted() []lane {
	const mostLanes = 32 // The last takes what fits in none.
	if !l.Device {
		return []lane{l}
	}
	lanes := []lane{{Track: l.Track, process: l.process, spans: l.spans[:0]}} // This lane reuses the slice, which is filled no faster than it is read.
	for _, s := range l.spans {
		i := slices.IndexFunc(lanes, func(l lane) bool { return len(l.spans) == 0 || l.spans[len(l.spans)-1].end <= s.begin })
		if i < 0 && len(lanes) < mostLanes {
			lanes = append(lanes, lane{Track: l.Track, process: l.process})
		}
		if i < 0 {
			i = len(lanes) - 1
		}
		lanes[i].spans = append(lanes[i].spans, s)
	}
	return lanes
}

// isMain reports whether a track is a main thread, which on Linux has the number of its process.
// PyTorch gives the number 0 to threads of Python that it does not know.
func (t *Track) isMain() bool { return !t.Device && t.Thread == t.Process && t.Thread != "0" }

// mostOutlasting bounds the spans that may begin within another and end after it.
const mostOutlasting = 32

// walk enters and leaves the spans of a lane in the order of time. Leave gets the depth of the span
// that ends. That need not be the innermost: an annotation begins within one call of Python, and ends within another.
func (rec *recording) walk(spans []interval, enter func(*interval), leave func(depth int, time int64)) {
	type open struct {
		*interval
		due int64 // This is the earliest end of this span and those around it.
	}
	var stack []open
	leaveUntil := func(time int64) {
		for len(stack) > 0 && stack[len(stack)-1].due <= time {
			top := len(stack) - 1
			due, depth := stack[top].due, top
			for stack[depth].end != due {
				depth--
			}
			if top-depth > mostOutlasting {
				rec.warnings.Addf(perfwarp.Place{File: rec.name}, "more than %d spans begin within %.60q and outlast it, so they end with it", mostOutlasting, stack[depth].Name)
				for ; top > depth; top-- {
					leave(top, due)
				}
			}
			leave(depth, due)
			stack = slices.Delete(stack[:top+1], depth, depth+1)
			for i := depth; i < len(stack); i++ {
				stack[i].due = stack[i].end
				if i > 0 {
					stack[i].due = min(stack[i].end, stack[i-1].due)
				}
			}
		}
	}
	for i := range spans {
		s := open{&spans[i], spans[i].end}
		leaveUntil(s.begin)
		if len(stack) > 0 {
			s.due = min(s.due, stack[len(stack)-1].due)
		}
		stack = append(stack, s)
		enter(s.interval)
	}
	leaveUntil(math.MaxInt64)
}
