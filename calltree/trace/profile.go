package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// ProfileKinds are the kinds of event that a [Profiler] needs.
const ProfileKinds = Enter | Leave | State | Sample | Summary | Amount | Life

// A Profiler makes a call tree of events, in memory that does not grow with their number.
// Under a root named "program" (or "program 1", "program 2", ... for several) lie the
// regions as they nest. The metrics are "time", exclusive and in seconds, and "calls". Both
// are sums over threads, and are also kept by rank, as is each metric that events give an [Amount] of.
// The root has the rest of each thread's life, and a child for the time in which the tracer is switched off.
//
// Where there are sampled stacks, they continue the tree below the region that they were taken in,
// and share out that region's own time by their numbers. The metric "samples" counts them.
type Profiler struct {
	header      *Header
	builder     calltree.Builder
	time, calls int
	regions     []placed // by id
	threads     []climber
	tallies     []tally // They are in the order of their first use.
	tallyOf     map[holding]int
	lastTally   []int // This is the one that each node used last, which saves most looks into the map.
	amounts     []*calltree.Metric
}

// A placed region remembers its last node, since most regions are called from one place at a time.
type placed struct {
	frame        calltree.FrameID
	parent, node calltree.Ref // The parent is Top until the region is entered.
}

// A holding is the time of one rank at one node.
type holding struct {
	node calltree.Ref
	rank int
}

// A tally is what a holding has gathered. Its sums are whole numbers, so they do not depend
// on how the events of the ranks are interleaved, nor on whether other ranks are read at all.
type tally struct {
	holding
	time, calls int64
	amounts     []int64
	samples     map[calltree.Ref]int // These count its stacks by the node at which each ends.

	// These are the stacks that end at its node, and the time that they bring.
	sampled int
	share   float64
}

// A climber is where in the tree one thread is.
type climber struct {
	root    calltree.Ref
	rank    int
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
	p := &Profiler{header: h, tallyOf: map[holding]int{}}
	p.time = p.builder.Counter(calltree.Metric{Name: "time", Unit: "sec"})
	p.calls = p.builder.Counter(calltree.Metric{Name: "calls", Integer: true})
	return p
}

// Visit takes in an event.
func (p *Profiler) Visit(e *Event) {
	if e.Kind&ProfileKinds == 0 || e.Kind == State && e.Region.Role != Untraced {
		return
	}
	if p.threads == nil || p.threads[e.Thread].root == calltree.Top {
		p.begin(e.Thread)
	}
	c := &p.threads[e.Thread]
	rank := c.rank
	switch e.Kind {
	case Enter:
		p.advance(c, rank, e.Time)
		node := c.node(len(c.stack))
		if len(e.Stack) > 0 {
			node = p.descend(c, e.Stack)
		}
		node = p.child(node, e.Region)
		c.stack = append(c.stack, rung{e.Region, node})
		if e.Region.Role != Fork {
			p.tally(node, rank).calls++
		}
	case Leave:
		p.advance(c, rank, e.End)
		for i, inner := range c.stack[e.Depth+1:] { // Each moves down by one.
			c.stack[e.Depth+i] = rung{inner.region, p.child(c.node(e.Depth+i), inner.region)}
		}
		c.stack = c.stack[:len(c.stack)-1]
	case State:
		p.tally(p.child(c.root, e.Region), rank).time += e.End - e.Time
		c.charged, c.off = c.charged+e.End-e.Time, append(c.off, [2]int64{e.Time, e.End})
	case Sample:
		p.sample(c, rank, e.Stack)
	case Summary:
		p.advance(c, rank, max(c.now, e.Time))
		node := c.node(len(c.stack))
		p.tally(node, rank).time -= e.Value
		p.tally(p.child(node, e.Region), rank).time += e.Value
	case Amount:
		p.add(p.tally(c.node(len(c.stack)), rank), e.Metric, e.Value)
	case Life:
		p.tally(c.root, rank).time += max(e.End-e.Time-c.charged, 0)
	}
}

// begin puts a thread at the root of its program.
func (p *Profiler) begin(thread int) {
	if p.threads == nil {
		p.threads = make([]climber, len(p.header.Threads))
	}
	name := "program"
	if len(p.header.Ranks) > 1 {
		name = fmt.Sprint("program ", p.header.Threads[thread].Program+1)
	}
	p.threads[thread] = climber{root: p.builder.Path(name), rank: p.header.Threads[thread].Rank}
}

// node returns the node of a thread's outermost regions.
func (c *climber) node(regions int) calltree.Ref {
	if regions == 0 {
		return c.root
	}
	return c.stack[regions-1].node
}

// child returns the node of a region below a parent.
func (p *Profiler) child(parent calltree.Ref, r *Region) calltree.Ref {
	if r.ID < len(p.regions) && p.regions[r.ID].parent == parent {
		return p.regions[r.ID].node
	}
	return p.place(parent, r)
}

// place gives a Fork no node, so that all threads have their parts of it at one depth.
func (p *Profiler) place(parent calltree.Ref, r *Region) calltree.Ref {
	for _, next := range p.header.Regions[len(p.regions):] {
		p.regions = append(p.regions, placed{frame: p.builder.Name(next.Name)})
	}
	at := &p.regions[r.ID]
	at.parent, at.node = parent, parent
	if r.Role != Fork {
		at.node = p.builder.Child(parent, at.frame)
	}
	return at.node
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
		p.tally(c.node(len(c.stack)), rank).time += traced
		c.charged += traced
	}
	c.now = now
}

// tally returns that of a rank at a node. It is valid until the next call.
func (p *Profiler) tally(node calltree.Ref, rank int) *tally {
	at := holding{node, rank}
	if int(node) >= len(p.lastTally) || p.tallies[p.lastTally[node]].holding != at {
		p.findTally(at)
	}
	return &p.tallies[p.lastTally[node]]
}

func (p *Profiler) findTally(at holding) {
	i, known := p.tallyOf[at]
	if !known {
		i = len(p.tallies)
		p.tallyOf[at], p.tallies = i, append(p.tallies, tally{holding: at})
	}
	for len(p.lastTally) <= int(at.node) {
		p.lastTally = append(p.lastTally, i)
	}
	p.lastTally[at.node] = i
}

func (p *Profiler) add(t *tally, m *calltree.Metric, amount int64) {
	i := slices.Index(p.amounts, m)
	if i < 0 {
		i, p.amounts = len(p.amounts), append(p.amounts, m)
	}
	for len(t.amounts) <= i {
		t.amounts = append(t.amounts, 0)
	}
	t.amounts[i] += amount
}

// measure returns a length of time in the unit of the profile.
func (p *Profiler) measure(length int64) float64 {
	if p.header.Ticks {
		return float64(length)
	}
	return float64(length) / 1e9
}

// sample counts a stack. One that is taken in a call says nothing more of the program.
func (p *Profiler) sample(c *climber, rank int, stack []*Region) {
	t := p.tally(c.node(len(c.stack)), rank)
	if n := len(c.stack); n > 0 && c.stack[n-1].region.Role.IsCall() {
		stack = nil
	}
	if t.samples == nil {
		t.samples = make(map[calltree.Ref]int)
	}
	t.samples[p.descend(c, stack)]++
}

// descend returns the node of some frames below a thread's open regions.
func (p *Profiler) descend(c *climber, stack []*Region) calltree.Ref {
	// The frames down to the innermost region that the stack has too are in the tree already.
	for _, open := range slices.Backward(c.stack[max(len(c.stack)-64, 0):]) {
		if i := slices.IndexFunc(stack, func(r *Region) bool { return r.Name == open.region.Name }); i >= 0 {
			stack = stack[i+1:]
			break
		}
	}
	node := c.node(len(c.stack))
	for _, r := range stack {
		node = p.child(node, r)
	}
	return node
}

// shareOut moves the time of each holding that has samples to their nodes. It reports whether there are any.
func (p *Profiler) shareOut() (sampled bool) {
	for i := range len(p.tallies) {
		from, total := p.tallies[i], 0
		for _, n := range from.samples {
			total += n
		}
		for node, n := range from.samples {
			to := p.tally(node, from.rank)
			to.sampled, to.share = to.sampled+n, to.share+p.measure(from.time)*float64(n)/float64(total)
			p.tallies[i].time, sampled = 0, true
		}
	}
	return sampled
}

// Profile returns the tree, with the header's warnings and no metadata. Call it once, after the last event.
func (p *Profiler) Profile() *calltree.Profile {
	var amounts []int
	for _, m := range p.amounts {
		amounts = append(amounts, p.builder.Counter(*m))
	}
	var samples int
	if p.shareOut() {
		samples = p.builder.Counter(calltree.Metric{Name: "samples", Integer: true})
	}
	slices.SortFunc(p.tallies, func(a, b tally) int { return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(a.rank, b.rank)) })
	for _, t := range p.tallies {
		count := func(metric int, n int64) {
			if n != 0 {
				p.builder.AddRank(t.node, metric, t.rank, float64(n))
			}
		}
		p.builder.AddRank(t.node, p.time, t.rank, max(p.measure(t.time)+t.share, 0))
		count(p.calls, t.calls)
		count(samples, int64(t.sampled))
		for i, amount := range t.amounts {
			count(amounts[i], amount)
		}
	}
	profile := p.builder.Profile()
	profile.Warnings = p.header.Warnings
	if p.header.Ticks {
		profile.Metrics[p.time].Unit = "ticks"
	}
	return profile
}
