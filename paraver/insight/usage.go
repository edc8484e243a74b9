package insight

import (
	"math"
)

// A usage is how one thread spends a window of time. Those of several windows add up.
type usage struct {
	useful, mpi, untraced int64
	forked, forkedUseful  int64 // These are its time in the parallel regions that it opens, and the useful part of that.
}

func (l *log) usage(w span) usage {
	u := l.folded
	u.useful, u.untraced = u.useful+overlap(l.bursts, w), u.untraced+overlap(l.untraced, w)
	for i := range l.calls {
		if c := &l.calls[i]; c.is(inMPI) {
			u.mpi += w.cut(c.span).length()
		}
	}
	for _, fork := range near(l.forks, w) {
		fork = w.cut(fork)
		u.forked, u.forkedUseful = u.forked+fork.length(), u.forkedUseful+overlap(l.bursts, fork)
	}
	return u
}

// fold sums up what the thread did before a time, and drops it.
func (l *log) fold(time int64) {
	l.folded = l.usage(span{0, time})
	rest := span{time, math.MaxInt64}
	l.bursts = keep(l.bursts, rest, func(b *burst) *span { return &b.span })
	l.calls = keep(l.calls, rest, func(c *call) *span { return &c.span })
	for _, spans := range []*[]span{&l.forks, &l.untraced, &l.transfers} {
		*spans = keep(*spans, rest, func(s *span) *span { return s })
	}
}

// keep cuts some spans to a window, in place, and drops those that lie outside it.
func keep[S spanner](spans []S, w span, spanOf func(*S) *span) []S {
	kept := spans[:0]
	for i := range spans {
		if s := spanOf(&spans[i]); w.holds(*s) {
			*s = w.cut(*s)
			kept = append(kept, spans[i])
		}
	}
	return kept
}

// Counts are the sums of the counters over some bursts.
type counts struct {
	instructions, cycles float64
	time                 float64 // This is the length of the bursts that have both counters.
}

// add adds a share of a burst, unless its counters are not known.
func (c *counts) add(instructions, cycles, length int64, share float64) {
	if instructions >= 0 {
		c.instructions, c.cycles, c.time = c.instructions+share*float64(instructions), c.cycles+share*float64(cycles), c.time+share*float64(length)
	}
}

// countsIn shares out the counters of a burst that reaches across the window's edge by its time.
func (r *recorder) countsIn(w span) counts {
	var c counts
	for _, l := range r.logs {
		if l == nil {
			continue
		}
		if w == (span{r.header.Begin, r.header.End}) {
			c = counts{c.instructions + l.counts.instructions, c.cycles + l.counts.cycles, c.time + l.counts.time}
			continue
		}
		for _, b := range near(l.bursts, w) {
			c.add(b.instructions, b.cycles, b.length(), float64(w.cut(b.span).length())/float64(max(b.length(), 1)))
		}
	}
	return c
}
