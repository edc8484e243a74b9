package trace

import (
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// ProfileKinds are the kinds of event that a [Profiler] needs.
const ProfileKinds = Enter | Leave | Life

// A Profiler makes a call tree of events, in memory that does not grow with their number.
// Under a root named "program" (or "program 1", "program 2", ... for several) lie the
// regions as they nest. The metrics are "time", exclusive and in seconds, and "calls". Both
// are sums over threads, and are also kept by rank. The root has the rest of each thread's life.
type Profiler struct {
	header      *Header
	builder     calltree.Builder
	time, calls int
	frames      []calltree.FrameID // by region
	threads     []climber
}

// A climber is where in the tree one thread is.
type climber struct {
	root    calltree.Ref
	stack   []rung
	now     int64
	charged int64 // This much of its time has gone to regions.
}

type rung struct {
	region *Region
	node   calltree.Ref
}

// NewProfiler returns a profiler for the events that come with a header.
func NewProfiler(h *Header) *Profiler {
	p := &Profiler{header: h}
	p.time = p.builder.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	p.calls = p.builder.Counter(calltree.Metric{Name: "calls", Integer: true})
	return p
}

// Visit takes in an event.
func (p *Profiler) Visit(e *Event) {
	if e.Kind&ProfileKinds == 0 {
		return
	}
	c, rank := p.climber(e.Thread), p.header.Threads[e.Thread].Rank
	switch e.Kind {
	case Enter:
		p.advance(c, rank, e.Time)
		node := p.child(c.node(len(c.stack)), e.Region)
		c.stack = append(c.stack, rung{e.Region, node})
		if e.Region.Role != Fork {
			p.builder.AddRank(node, p.calls, rank, 1)
		}
	case Leave:
		p.advance(c, rank, e.End)
		c.stack = slices.Delete(c.stack, e.Depth, e.Depth+1)
		for i := e.Depth; i < len(c.stack); i++ {
			c.stack[i].node = p.child(c.node(i), c.stack[i].region)
		}
	case Life:
		p.builder.AddRank(c.root, p.time, rank, float64(max(e.End-e.Time-c.charged, 0))/1e9)
	}
}

func (p *Profiler) climber(thread int) *climber {
	if p.threads == nil {
		p.threads = make([]climber, len(p.header.Threads))
	}
	c := &p.threads[thread]
	if c.root == calltree.Top {
		name := "program"
		if len(p.header.Ranks) > 1 {
			name = fmt.Sprint("program ", p.header.Threads[thread].Program+1)
		}
		c.root = p.builder.Path(name)
	}
	return c
}

// node returns the node of a thread's outermost regions.
func (c *climber) node(regions int) calltree.Ref {
	if regions == 0 {
		return c.root
	}
	return c.stack[regions-1].node
}

// child gives a Fork no node, so that all threads have their parts of it at one depth.
func (p *Profiler) child(parent calltree.Ref, r *Region) calltree.Ref {
	if r.Role == Fork {
		return parent
	}
	for _, next := range p.header.Regions[len(p.frames):] {
		p.frames = append(p.frames, p.builder.Name(next.Name))
	}
	return p.builder.Child(parent, p.frames[r.ID])
}

// advance charges the time up to now to a thread's innermost region.
func (p *Profiler) advance(c *climber, rank int, now int64) {
	if len(c.stack) > 0 {
		p.builder.AddRank(c.node(len(c.stack)), p.time, rank, float64(now-c.now)/1e9)
		c.charged += now - c.now
	}
	c.now = now
}

// Profile returns the tree, with the header's warnings and no metadata.
func (p *Profiler) Profile() *calltree.Profile {
	profile := p.builder.Profile()
	profile.Warnings = p.header.Warnings
	return profile
}
