package insight

import (
	"cmp"
	"slices"

	"github.com/perfwarp/perfwarp/internal/scratch"
)

// A Span is a stretch of one thread's time, in seconds from the trace's start.
type Span struct {
	Lane  int     `json:"lane,omitempty"` // This is an index of Report.Lanes.
	Begin float64 `json:"begin_seconds,omitempty"`
	End   float64 `json:"end_seconds,omitempty"`
}

func spanOf(lane int, s span) Span { return Span{lane, seconds(s.begin), seconds(s.end)} }

// criticalPath walks back from the thread that ends last, and crosses to the
// cause of each wait that it meets. It also returns each burst's time on the path.
func (t *Trace) criticalPath() (path []Span, onPath []int64) {
	onPath = scratch.Make[int64](t.space, len(t.bursts))
	unvisited := make([]int32, len(t.lanes)) // The calls of each lane that may still be met end here.
	at := 0
	end := func(lane int) int64 { return t.calls[t.lanes[lane].calls.end-1].end }
	for i, l := range t.lanes {
		unvisited[i] = l.calls.end
		if t.lanes[at].useful == 0 || l.useful > 0 && end(i) > end(at) {
			at = i
		}
	}
	for now := end(at); ; {
		l := &t.lanes[at]
		i := unvisited[at] - 1
		for i >= l.calls.first && (t.calls[i].wait == 0 || t.calls[i].begin+t.calls[i].wait > now) {
			i--
		}
		unvisited[at] = i
		s := span{min(l.log.life.begin, now), now}
		if i >= l.calls.first {
			s.begin = t.calls[i].begin + t.calls[i].wait
		}
		path = scratch.Push(t.space, path, spanOf(at, s))
		t.addOverlaps(onPath, l.bursts, s)
		if i < l.calls.first {
			slices.Reverse(path)
			return path, onPath
		}
		cause := t.calls[i].cause
		at, now = int(t.calls[cause].lane), s.begin
		unvisited[at] = min(unvisited[at], cause)
	}
}

func (t *Trace) addOverlaps(times []int64, bursts interval, s span) {
	first, _ := slices.BinarySearchFunc(t.bursts[bursts.first:bursts.end], s.begin, func(b burst, time int64) int {
		return cmp.Compare(b.end, time)
	})
	for i := bursts.first + int32(first); i < bursts.end && t.bursts[i].begin < s.end; i++ {
		times[i] += min(t.bursts[i].end, s.end) - max(t.bursts[i].begin, s.begin)
	}
}
