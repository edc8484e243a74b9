package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
)

// Read reads a source as its own Read method does, and checks that it keeps the rules of this
// package. It returns an error for the first header or event that breaks one, and visit never sees
// that event or a later one. Everything in this module that takes a Source reads it this way.
// The sources for Paraver and OTF2 are known to keep the rules, and are read without the checks.
func Read(ctx context.Context, src Source, want Selection, h *Header, visit func(*Event)) error {
	if want.Kinds&(Enter|Leave) != 0 {
		want.Kinds |= Enter | Leave
	}
	if diag.IsTrusted(src) {
		return src.Read(ctx, want, h, visit)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := checker{header: h, nests: want.Kinds&Enter != 0}
	var broken error
	err := src.Read(ctx, want, h, func(e *Event) {
		if broken != nil {
			return
		}
		broken = c.check(e)
		if broken != nil {
			stop()
			return
		}
		visit(e)
	})
	if broken == nil && err == nil {
		broken = c.finish()
	}
	if broken != nil {
		return diag.Errorf(perfwarp.Place{File: h.Name}, "the source breaks a rule of package trace: %v", broken)
	}
	return err
}

// A checker follows the events of one reading.
type checker struct {
	header   *Header
	nests    bool        // The source gives both ends of each region.
	open     [][]*Region // Each thread is in these regions. It is nil before the first event.
	events   int
	computed bool // Some state ends after time 0.
}

func (c *checker) check(e *Event) error {
	if c.open == nil {
		if err := c.header.check(); err != nil {
			return err
		}
		c.open = make([][]*Region, len(c.header.Threads))
	}
	c.events++
	if err := c.checkEvent(e); err != nil {
		return fmt.Errorf("event %d, at %d ns: %w", c.events, e.Time, err)
	}
	return nil
}

func (h *Header) check() error {
	if slices.ContainsFunc(h.Ranks, func(n int) bool { return n < 0 }) {
		return fmt.Errorf("a count in Header.Ranks is negative: %v", h.Ranks)
	}
	for i, t := range h.Threads {
		before := h.Threads[max(i-1, 0)]
		switch {
		case t.Program < 0 || t.Program >= len(h.Ranks) || t.Rank < 0 || t.Rank >= h.Ranks[t.Program]:
			return fmt.Errorf("thread %d is of rank %d in program %d, but Header.Ranks is %v", i, t.Rank, t.Program, h.Ranks)
		case t.Index < 0 || i > 0 && cmp.Or(t.Program-before.Program, t.Rank-before.Rank, t.Index-before.Index) <= 0:
			return fmt.Errorf("thread %d is out of order in Header.Threads, which go by program, rank and index", i)
		}
	}
	return nil
}

func (c *checker) checkEvent(e *Event) error {
	switch {
	case uint(e.Thread) >= uint(len(c.open)):
		return fmt.Errorf("its thread is %d, but Header.Threads had %d before the first event", e.Thread, len(c.open))
	case e.End < e.Time && e.Kind&(Leave|State|Burst|Life) != 0:
		return fmt.Errorf("it ends before it begins, at %d ns", e.End)
	case e.Region == nil && e.Kind&(Enter|Leave|State|Summary) != 0:
		return errors.New("it has no Region")
	case e.Region != nil && !c.knows(e.Region), len(e.Stack) > 0 && slices.ContainsFunc(e.Stack, func(r *Region) bool { return r == nil || !c.knows(r) }):
		return errors.New("it has a region that does not come from Header.Define")
	}
	switch open := &c.open[e.Thread]; {
	case e.Kind == State:
		c.computed = c.computed || e.End > 0
	case e.Kind == Enter && c.nests:
		*open = append(*open, e.Region)
	case e.Kind == Leave && c.nests:
		if uint(e.Depth) >= uint(len(*open)) || (*open)[e.Depth] != e.Region {
			return fmt.Errorf("thread %d leaves %q, which is not open at depth %d", e.Thread, e.Region.Name, e.Depth)
		}
		for i := e.Depth + 1; i < len(*open); i++ {
			(*open)[i-1] = (*open)[i]
		}
		*open = (*open)[:len(*open)-1]
	case e.Kind == Burst && e.Burst == nil, e.Kind == Message && e.Message == nil, e.Kind == Operation && e.Operation == nil, e.Kind == Amount && e.Metric == nil:
		return errors.New("it lacks the Burst, Message, Operation or Metric that its kind needs")
	case e.Kind == Burst && len(e.Burst.Counters) > len(c.header.Counters):
		return fmt.Errorf("it has %d counters, but Header.Counters names %d", len(e.Burst.Counters), len(c.header.Counters))
	case e.Kind == Message && uint(e.Message.Receiver) >= uint(len(c.open)):
		return fmt.Errorf("its receiver is %d, but Header.Threads has %d", e.Message.Receiver, len(c.open))
	}
	return nil
}

// knows reports whether a region is one of the header's.
func (c *checker) knows(r *Region) bool {
	return uint(r.ID) < uint(len(c.header.Regions)) && c.header.Regions[r.ID] == r
}

// finish checks what is known only after the last event.
func (c *checker) finish() error {
	h := c.header
	if c.open != nil && len(c.open) != len(h.Threads) {
		return errors.New("the length of Header.Threads has changed since the first event")
	}
	if c.computed && h.End == 0 && !h.Cut {
		return errors.New("it does not set Header.End")
	}
	for thread, open := range c.open {
		if len(open) > 0 {
			return fmt.Errorf("thread %d never leaves %q", thread, open[0].Name)
		}
	}
	return h.check()
}
