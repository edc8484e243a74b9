package insight

import (
	"iter"
	"sort"
)

// A span is a stretch of time in nanoseconds, like all times in this package's private types.
type span struct{ begin, end int64 }

// A spanner is anything that embeds a span.
type spanner interface{ bounds() span }

func (s span) bounds() span  { return s }
func (s span) length() int64 { return s.end - s.begin }

// clamp returns the time within s that is nearest to a time.
func (s span) clamp(time int64) int64 { return min(max(time, s.begin), s.end) }

// cut returns what s has of another span. If that is nothing, it is an instant at the nearer edge.
func (s span) cut(other span) span { return span{s.clamp(other.begin), s.clamp(other.end)} }

// holds reports whether another span, or an instant, reaches into s.
func (s span) holds(other span) bool {
	return other.end > s.begin && other.begin < s.end || other.begin == other.end && s.clamp(other.begin) == other.begin
}

// near returns those of some ordered spans, which do not overlap, that reach into s.
func near[S spanner](spans []S, s span) []S {
	spans = spans[sort.Search(len(spans), func(i int) bool { return spans[i].bounds().end > s.begin }):]
	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].bounds().begin >= s.end })]
}

// overlap returns how much of s some ordered spans cover.
func overlap[S spanner](spans []S, s span) (sum int64) {
	for _, other := range near(spans, s) {
		sum += s.cut(other.bounds()).length()
	}
	return sum
}

// outside returns some ordered spans without the last ones, which lie in s.
func outside[S spanner](spans []S, s span) []S {
	for len(spans) > 0 && spans[len(spans)-1].bounds().end > s.begin {
		spans = spans[:len(spans)-1]
	}
	return spans
}

// union returns how much of a window any of some spans covers. It sorts them.
func union(spans []span, window span) (sum int64) {
	sort.Slice(spans, func(i, j int) bool { return spans[i].begin < spans[j].begin })
	for _, s := range spans {
		s = window.cut(s)
		sum, window.begin = sum+s.length(), s.end
	}
	return sum
}

// runs yields the stretches of s whose elements have one key.
func runs[E any, K comparable](s []E, key func(E) K) iter.Seq[[]E] {
	return func(yield func([]E) bool) {
		for first, i := 0, 1; i <= len(s); i++ {
			if i == len(s) || key(s[i]) != key(s[first]) {
				if !yield(s[first:i]) {
					return
				}
				first = i
			}
		}
	}
}
