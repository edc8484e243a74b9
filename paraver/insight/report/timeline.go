package report

import (
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A timeline is what the threads of a run do, in as much detail as fits. Either it has
// one detail, which holds the whole run, or it has summaries and some smaller details.
type timeline struct {
	Details   []*detail  `json:"details"`
	Summaries []*summary `json:"summaries"`
	// Path goes with the summaries. It has the longest stretches of the critical path, as marks.
	Path packed `json:"path"`
}

const (
	// mostLanes is how many lanes the page shows at once. Beyond that, a lane is a group of
	// threads, whose size is a power of two. The script timeline.js has the same number.
	mostLanes = 128
	// mostDetails bounds the places that a summarised run has in full detail.
	mostDetails = 7
)

func (t *timeline) size() int {
	size := t.Path.size()
	for _, d := range t.Details {
		size += d.size
	}
	for _, s := range t.Summaries {
		size += s.size
	}
	return size
}

// timeline returns one that takes at most so many bytes. It is incomplete if the context ends.
func (r *run) timeline(ctx context.Context, budget int) *timeline {
	all := window{0, len(r.Threads), r.report.Begin, r.report.End}
	if whole := r.detail(all, budget); whole != nil {
		return &timeline{Details: []*detail{whole}}
	}
	t := &timeline{Path: r.thinPath(budget / 1000)}
	t.Summaries = r.summaries(ctx, budget*2/3)

	places := r.places()
	for i, place := range places {
		if ctx.Err() != nil || slices.ContainsFunc(t.Details, func(d *detail) bool { return d.window.holds(r.thread(place.Lane), place.Begin, place.End) }) {
			continue
		}
		// No detail is larger than a reader needs to see what happens around a place.
		room := min((budget-t.size())/(len(places)-i), budget/10)
		if d := r.detailAround(place, room); d != nil {
			t.Details = append(t.Details, d)
		}
	}
	return t
}

// places returns what deserves full detail: the largest findings, and the middle iteration or moment.
func (r *run) places() (places []insight.Span) {
	for _, f := range r.report.Findings {
		if f.End > f.Begin && len(places) < mostDetails-1 {
			places = append(places, f.Span)
		}
	}
	middle := insight.Span{Begin: (r.report.Begin + r.report.End) / 2, End: (r.report.Begin + r.report.End) / 2}
	if f := r.report.Focus; f != nil && f.Iterations > 0 {
		middle.Begin, middle.End = f.Bounds[f.Iterations/2], f.Bounds[f.Iterations/2+1]
	}
	return append(places, middle)
}

// detailAround returns the longest detail around a place that fits, or nil. If the
// place itself is too long, it keeps the end, where the other threads wait.
func (r *run) detailAround(place insight.Span, budget int) *detail {
	w := window{first: 0, end: len(r.Threads)}
	if w.end > mostLanes {
		const threads = mostLanes / 2
		w.first = min(max(r.thread(place.Lane)-threads/2, 0), w.end-threads)
		w.end = w.first + threads
	}
	for reach := r.report.End - r.report.Begin; reach > 1e-9; reach /= 2 {
		middle := max((place.Begin+place.End)/2, place.End-reach/2)
		w.from, w.to = max(middle-reach, r.report.Begin), min(middle+reach, r.report.End)
		if d := r.detail(w, budget); d != nil {
			return d
		}
	}
	return nil
}

// thinPath returns the longest stretch of the critical path in each of so many bins of time.
func (r *run) thinPath(bins int) (marks packed) {
	path, width := r.report.CriticalPath, (r.report.End-r.report.Begin)/float64(max(bins, 1))
	keepsAll := len(path) <= bins
	for len(path) > 0 {
		longest, end := path[0], path[0].Begin+width
		for path = path[1:]; !keepsAll && len(path) > 0 && path[0].Begin < end; path = path[1:] {
			if path[0].End-path[0].Begin > longest.End-longest.Begin {
				longest = path[0]
			}
		}
		marks.addMark(r.mark(longest))
	}
	return marks
}
