package gpu

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
)

// These bounds, in nanoseconds, are those of Holistic Trace Analysis.
const (
	shortGap  = 30_000  // A shorter gap between queued kernels is what it takes to start one.
	longDelay = 100_000 // Work that starts later than this after its launch is delayed.
)

// A cover is the union of the time intervals of some work.
type cover struct {
	parts  []extent
	before []int64 // This is the length of the parts before each.
}

// coverOf returns the cover of the work that has one of some classes. The work must be in the order of time.
func coverOf(all []work, classes chrome.Class) cover {
	var c cover
	for _, w := range all {
		switch n := len(c.parts); {
		case w.Class&classes == 0:
		case n > 0 && w.begin <= c.parts[n-1].end:
			c.parts[n-1].end = max(c.parts[n-1].end, w.end)
		default:
			c.parts, c.before = append(c.parts, w.extent), append(c.before, c.until(w.begin))
		}
	}
	return c
}

// until returns the length of the cover up to a time.
func (c cover) until(time int64) int64 {
	i := len(c.parts) - 1
	if i >= 0 && c.parts[i].begin > time {
		i = sort.Search(i, func(i int) bool { return c.parts[i].begin > time }) - 1
	}
	if i < 0 {
		return 0
	}
	return c.before[i] + min(time, c.parts[i].end) - c.parts[i].begin
}

func (c cover) within(e extent) int64 { return c.until(e.end) - c.until(e.begin) }

// gaps yields each idle interval after begin, with the work that ends it.
func gaps(all []work, begin int64) iter.Seq2[extent, *work] {
	return func(yield func(extent, *work) bool) {
		for i := range all {
			w := &all[i]
			if w.begin > begin && !yield(extent{begin, w.begin}, w) {
				return
			}
			begin = max(begin, w.end)
		}
	}
}

// isLate reports whether the host has begun to launch the work only within the gap before it.
func (w *work) isLate(gap extent) bool { return w.launch != nil && w.launch.begin > gap.begin }

// add counts a gap, in nanoseconds.
func (c *Causes) add(gap extent, next *work) {
	switch length := float64(gap.length()); {
	case next.isLate(gap):
		c.HostWait += length
	case length < shortGap:
		c.KernelWait += length
	default:
		c.Other += length
	}
}

func (c Causes) inSeconds() Causes {
	return Causes{c.HostWait / 1e9, c.KernelWait / 1e9, c.Other / 1e9}
}

func seconds(ns int64) float64 { return float64(ns) / 1e9 }

// windowOf returns the time from the first of some work to the last.
func windowOf(all []work) extent {
	return extent{all[0].begin, slices.MaxFunc(all, func(a, b work) int { return cmp.Compare(a.end, b.end) }).end}
}

func timesOf(all []work) Times {
	window := windowOf(all)
	length := func(classes chrome.Class) int64 { return coverOf(all, classes).within(window) }
	busy, compute := length(chrome.Device), length(chrome.Computation)
	t := Times{
		Window: seconds(window.length()), Idle: seconds(window.length() - busy), Compute: seconds(compute), NonCompute: seconds(busy - compute),
		Memory: seconds(length(chrome.Memory)), Communication: seconds(length(chrome.Communication)),
		Exposed: seconds(length(chrome.Computation|chrome.Communication) - compute),
	}
	for gap, next := range gaps(all, window.begin) {
		t.Causes.add(gap, next)
	}
	t.Causes = t.Causes.inSeconds()
	t.setOverlap()
	return t
}

func (t *Times) setOverlap() {
	if t.Communication > 0 {
		t.Overlap = new(100 * (1 - t.Exposed/t.Communication))
	}
}

func meanTimes(ranks []Rank) (mean Times) {
	fields := func(t *Times) []*float64 {
		return []*float64{
			&t.Window, &t.Idle, &t.Compute, &t.NonCompute, &t.Memory, &t.Communication, &t.Exposed,
			&t.Causes.HostWait, &t.Causes.KernelWait, &t.Causes.Other,
		}
	}
	sums := fields(&mean)
	for _, r := range ranks {
		for i, v := range fields(&r.GPU) {
			*sums[i] += *v / float64(len(ranks))
		}
	}
	mean.setOverlap()
	return mean
}

func usagesOf(all []work) []Usage {
	window, byDevice := windowOf(all), map[string][]work{}
	if !slices.ContainsFunc(all, func(w work) bool { return w.stream.Process != all[0].stream.Process }) {
		byDevice[all[0].stream.Process] = all // The work of the usual single device is not copied.
	} else {
		for _, w := range all {
			byDevice[w.stream.Process] = append(byDevice[w.stream.Process], w)
		}
	}
	var usages []Usage
	for _, device := range slices.SortedFunc(maps.Keys(byDevice), byNumber) {
		length := func(classes chrome.Class) int64 { return coverOf(byDevice[device], classes).within(window) }
		usages = append(usages, Usage{device, seconds(length(chrome.Computation)), seconds(window.length() - length(chrome.Device))})
	}
	return usages
}

// byNumber puts numerals in the order of their values.
func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func streamsOf(all []work) []Stream {
	type state struct {
		Causes
		free int64 // From this time on the stream has no work.
	}
	states := map[*chrome.Track]*state{}
	for i := range all {
		w := &all[i]
		s := states[w.stream]
		if s == nil {
			s = &state{free: w.begin}
			states[w.stream] = s
		}
		if w.begin > s.free {
			s.add(extent{s.free, w.begin}, w)
		}
		s.free = max(s.free, w.end)
	}
	var streams []Stream
	for _, t := range slices.SortedFunc(maps.Keys(states), func(a, b *chrome.Track) int {
		return cmp.Or(byNumber(a.Process, b.Process), byNumber(a.Thread, b.Thread))
	}) {
		streams = append(streams, Stream{t.Process, t.Thread, states[t].inSeconds()})
	}
	return streams
}
