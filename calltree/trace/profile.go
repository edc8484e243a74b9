package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// ProfileKinds are the kinds of event that a [Profiler] needs.
const ProfileKinds = Enter | Leave | State | Sample | Summary | Life

// A Profiler makes a call tree of events, in memory that does not grow with their number.
// Under a root named "program" (or "program 1", "program 2", ... for several) lie the
// regions as they nest. The metrics are "time", exclusive and in seconds, and "calls". Both
// are sums over threads, and are also kept by rank. The root has the rest of each thread's life,
// and a child for the time in which the tracer is switched off.
//
// Where there are sampled stacks, they continue the tree below the region that they were taken in,
// and share out that region's own time by their numbers. The metric "samples" counts them.
type Profiler struct {
	header      *Header
	builder     calltree.Builder
	time, calls int
	frames      []calltree.FrameID // by region
	threads     []climber
	samples     map[holding]map[calltree.Ref]int // by the node at which each ends
}

// A holding is the time of one rank at one node.
type holding struct {
	node calltree.Ref
	rank int
}

// A climber is where in the tree one thread is.
type climber struct {
	root    calltree.Ref
	stack   []rung
	now     int64
	charged int64      // This much of its time has gone to regions.
	off     [][2]int64 // The tracer is switched off between these times, which end after now.
}

type rung struct {
	region *Region
	node   calltree.Ref
}

// NewProfiler returns a profiler for the events that come with a header.
func NewProfiler(h *Header) *Profiler {
	p := &Profiler{header: h, samples: map[holding]map[calltree.Ref]int{}}
	p.time = p.builder.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	p.calls = p.builder.Counter(calltree.Metric{Name: "calls", Integer: true})
	return p
}

// Visit takes in an event.
func (p *Profiler) Visit(e *Event) {
	if e.Kind&ProfileKinds == 0 || e.Kind == State && e.Region.Role != Untraced {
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
	case State:
		p.builder.AddRank(p.child(c.root, e.Region), p.time, rank, float64(e.End-e.Time)/1e9)
		c.charged, c.off = c.charged+e.End-e.Time, append(c.off, [2]int64{e.Time, e.End})
	case Sample:
		p.sample(c, rank, e.Stack)
	case Summary:
		p.advance(c, rank, max(c.now, e.Time))
		node := c.node(len(c.stack))
		p.move(holding{node, rank}, p.child(node, e.Region), float64(e.Value)/1e9)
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
	traced := now - c.now
	for len(c.off) > 0 && c.off[0][0] < now {
		traced -= max(min(c.off[0][1], now)-max(c.off[0][0], c.now), 0)
		if c.off[0][1] > now {
			break
		}
		c.off = c.off[1:]
	}
	if len(c.stack) > 0 {
		p.builder.AddRank(c.node(len(c.stack)), p.time, rank, float64(traced)/1e9)
		c.charged += traced
	}
	c.now = now
}

// move gives some of a holding's time to another node.
func (p *Profiler) move(from holding, to calltree.Ref, seconds float64) {
	p.builder.AddRank(from.node, p.time, from.rank, -seconds)
	p.builder.AddRank(to, p.time, from.rank, seconds)
}

// sample counts a stack. One that is taken in a call says nothing more of the program.
func (p *Profiler) sample(c *climber, rank int, stack []*Region) {
	at := holding{c.node(len(c.stack)), rank}
	if n := len(c.stack); n > 0 && c.stack[n-1].region.Role.IsCall() {
		stack = nil
	}
	// The frames down to the innermost region that the stack has too are in the tree already.
	for _, open := range slices.Backward(c.stack[max(len(c.stack)-64, 0):]) {
		if i := slices.IndexFunc(stack, func(r *Region) bool { return r.Name == open.region.Name }); i >= 0 {
			stack = stack[i+1:]
			break
		}
	}
	node := at.node
	for _, r := range stack {
		node = p.child(node, r)
	}
	if p.samples[at] == nil {
		p.samples[at] = make(map[calltree.Ref]int)
	}
	p.samples[at][node]++
}

// shareOut moves the time of each holding that has samples to their nodes.
func (p *Profiler) shareOut() {
	times := p.builder.Profile().Metrics[p.time].ByRank
	samples := p.builder.Counter(calltree.Metric{Name: "samples", Integer: true})
	order := func(a, b holding) int { return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.rank, b.rank)) }
	for _, at := range slices.SortedFunc(maps.Keys(p.samples), order) {
		i, found := slices.BinarySearchFunc(times, at, func(v calltree.RankValue, at holding) int {
			return cmp.Or(cmp.Compare(int(v.Node), p.builder.Node(at.node)), cmp.Compare(int(v.Rank), at.rank))
		})
		total := 0
		for _, n := range p.samples[at] {
			total += n
		}
		for _, node := range slices.Sorted(maps.Keys(p.samples[at])) {
			n := float64(p.samples[at][node])
			p.builder.AddRank(node, samples, at.rank, n)
			if found {
				p.move(at, node, times[i].Value*n/float64(total))
			}
		}
	}
}

// Profile returns the tree, with the header's warnings and no metadata. Call it once, after the last event.
func (p *Profiler) Profile() *calltree.Profile {
	if len(p.samples) > 0 {
		p.shareOut()
	}
	profile := p.builder.Profile()
	profile.Warnings = p.header.Warnings
	// Moving all of a node's time leaves a rounding error.
	const least = 1e-10
	time := &profile.Metrics[p.time]
	for node, v := range time.Values {
		if v < least {
			time.Values[node] = 0
		}
	}
	for i, v := range time.ByRank {
		if v.Value < least {
			time.ByRank[i].Value = 0
		}
	}
	return profile
}
