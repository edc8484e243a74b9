package gpu

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// An extent is a stretch of time, in nanoseconds.
type extent struct{ begin, end int64 }

func (e extent) length() int64 { return e.end - e.begin }

func (e extent) union(other extent) extent {
	return extent{min(e.begin, other.begin), max(e.end, other.end)}
}

// compare orders extents by their beginnings, and the outer before the inner.
func (e extent) compare(other extent) int {
	if e.begin != other.begin {
		return cmp.Compare(e.begin, other.begin)
	}
	return cmp.Compare(other.end, e.end)
}

// A work is one kernel, copy or fill.
type work struct {
	extent
	*chrome.Activity
	stream             *chrome.Track
	correlation, bytes int64
	launch             *hostSpan // It is nil if the trace lacks the call.
	leftOver           bool      // It was launched before the recording began.
}

// A hostSpan is a call, an operator or an annotation.
type hostSpan struct {
	extent
	*chrome.Activity
	thread      *thread
	correlation int64
	launched    int              // This counts the work of a call.
	operator    *chrome.Activity // This operator has made the call.
}

// A process is what is kept of one file.
type process struct {
	file      chrome.File
	info      chrome.Info
	work      []work // It is in the order of time.
	steps     []hostSpan
	threads   []*thread                 // During the first pass they are by track, and nil for a stream.
	launchers map[*chrome.Activity]bool // These are the answers of mayLaunch.
	warnings  diag.Warnings
}

// collect is the first pass over a file. It keeps the device's work, its launches and the annotations.
func collect(ctx context.Context, f chrome.File) (*process, error) {
	r, err := f.Open(ctx, chrome.Device|chrome.Call|chrome.Operator|chrome.Annotation|chrome.Step)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	p := &process{file: f, launchers: map[*chrome.Activity]bool{}}
	for r.Scan() {
		p.add(r.Record())
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	p.info = r.Info()
	p.warnings.Append(r.Warnings()...)
	slices.SortStableFunc(p.steps, func(a, b hostSpan) int { return a.compare(b.extent) })
	p.steps = slices.CompactFunc(p.steps, func(a, b hostSpan) bool { return a.Name == b.Name })
	slices.SortFunc(p.work, func(a, b work) int { return a.compare(b.extent) })
	p.link()
	return p, nil
}

// longCall is the time from which a call that launches nothing is told apart from the operator around it.
const longCall = 20_000

func (p *process) add(s *chrome.Span) {
	at := extent{s.Begin, s.End}
	if s.Class&chrome.Device != 0 {
		p.work = append(p.work, work{extent: at, Activity: s.Activity, stream: s.Track, correlation: s.Correlation, bytes: s.Bytes})
		return
	}
	t := p.thread(s.Track)
	span := hostSpan{extent: at, Activity: s.Activity, thread: t}
	if s.Class != chrome.Call { // The profiler makes calls of its own as it starts and stops.
		t.active = t.active.union(at)
	}
	switch {
	case s.Class == chrome.Step:
		p.steps = append(p.steps, span)
	case s.Class == chrome.Operator:
		t.disordered, t.last = t.disordered || s.Begin < t.last, s.Begin
		t.unread++
		if p.file.Once {
			t.operators = append(t.operators, span)
		}
	case s.Class == chrome.Annotation:
		t.held = append(t.held, span)
	case at.length() >= longCall || p.mayLaunch(s.Activity):
		span.correlation = s.Correlation
		t.held = append(t.held, span)
	}
}

func (p *process) thread(track *chrome.Track) *thread {
	for len(p.threads) <= track.ID {
		p.threads = append(p.threads, nil)
	}
	if p.threads[track.ID] == nil {
		p.threads[track.ID] = &thread{track: track, last: math.MinInt64, active: extent{math.MaxInt64, math.MinInt64}}
	}
	return p.threads[track.ID]
}

var (
	ofCUDAOrHIP = regexp.MustCompile(`^(cu|hip)(da)?[A-Z]`)
	feedsDevice = regexp.MustCompile(`Launch|Memcpy|Memset|Prefetch|Enqueue`)
)

// mayLaunch reports whether a call can give the device work, as any call of an unknown runtime can.
// The many calls that only query or set something need not be kept.
func (p *process) mayLaunch(call *chrome.Activity) bool {
	may, known := p.launchers[call]
	if !known {
		may = !ofCUDAOrHIP.MatchString(call.Name) || feedsDevice.MatchString(call.Name)
		p.launchers[call] = may
	}
	return may
}

// link sorts each thread's spans, and ties the work to its launches. Of nested calls with one correlation it takes the innermost.
func (p *process) link() {
	p.threads = slices.DeleteFunc(p.threads, func(t *thread) bool { return t == nil })
	calls := make(map[int64]*hostSpan, len(p.work))
	var first int64 // Correlations count up, and this is the least of a call.
	for _, t := range p.threads {
		slices.SortStableFunc(t.held, hostSpan.order)
		for i := range t.held {
			call := &t.held[i]
			if other := calls[call.correlation]; call.correlation != 0 && (other == nil || other.begin <= call.begin) {
				calls[call.correlation], first = call, min(cmp.Or(first, call.correlation), call.correlation)
			}
		}
	}
	for i := range p.work {
		w := &p.work[i]
		w.launch, w.leftOver = calls[w.correlation], 0 < w.correlation && w.correlation < first
		if w.launch != nil {
			w.launch.launched++
			w.launch.thread.matters = true
		}
	}
	p.checkLaunches(calls)
}

// checkLaunches warns if many kernels are missing, as when the profiler's buffers were full.
func (p *process) checkLaunches(calls map[int64]*hostSpan) {
	lost, all := 0, 0
	for _, call := range calls {
		if strings.Contains(call.Name, "LaunchKernel") {
			all++
			lost += 1 - min(call.launched, 1)
		}
	}
	if 100*lost > all {
		p.warnings.Addf(perfwarp.Place{File: p.file.Name},
			"the trace lacks the kernels of %d of %d launches, so the device may have been busier, unless they went into a graph", lost, all)
	}
}

func (s hostSpan) order(other hostSpan) int {
	return cmp.Or(s.compare(other.extent), cmp.Compare(s.Class, other.Class))
}
