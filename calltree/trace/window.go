package trace

import (
	"context"
	"math"
	"slices"
	"time"
)

// A Window is the part of a source that lies between two times. What reaches across an edge is cut there.
type Window struct {
	Source
	From, To time.Duration // A To of 0 leaves it open.
}

// Read gives the events within the window. A burst that is cut has no counters.
func (w Window) Read(ctx context.Context, want Selection, h *Header, visit func(*Event)) error {
	c := cutter{from: int64(w.From), to: int64(w.To), visit: visit, early: map[int][]Event{}}
	if w.To == 0 {
		c.to = math.MaxInt64
	}
	err := Read(ctx, w.Source, want, h, c.cut)
	h.Begin, h.End = min(c.from, h.End), min(c.to, h.End)
	h.FromStart = h.FromStart && c.from == 0
	return err
}

type cutter struct {
	from, to int64
	visit    func(*Event)
	early    map[int][]Event // Each thread has entered these before the window, and not left them yet.
}

func (c *cutter) cut(e *Event) {
	before := e.End < c.from || e.End == c.from && e.Time < c.from
	switch {
	case before && e.Kind == Enter:
		c.early[e.Thread] = append(c.early[e.Thread], Event{Kind: Enter, Thread: e.Thread, Time: c.from, End: c.from, Region: e.Region, Stack: slices.Clone(e.Stack)})
		return
	case before && e.Kind == Leave && len(c.early[e.Thread]) > e.Depth:
		c.early[e.Thread] = slices.Delete(c.early[e.Thread], e.Depth, e.Depth+1)
		return
	case before && e.Kind != Leave && e.Kind != Phase, e.Time >= c.to:
		return
	case e.Kind&(Enter|Leave|Sample|Summary|Amount) != 0:
		for i := range c.early[e.Thread] {
			c.visit(&c.early[e.Thread][i])
		}
		delete(c.early, e.Thread)
	}
	own := *e
	own.Time, own.End = max(e.Time, c.from), max(min(e.End, c.to), c.from)
	switch {
	case e.Kind == Burst && own.End-own.Time < e.End-e.Time:
		own.Burst = &BurstDetail{Place: e.Burst.Place}
	case e.Kind == Summary:
		own.Value = min(e.Value, e.Time-c.from)
	}
	c.visit(&own)
}
