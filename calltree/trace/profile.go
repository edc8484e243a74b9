package trace

import (
	"cmp"
	"fmt"
	"maps"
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
	frames      []calltree.FrameID // by region
	threads     []climber
	tallies     []tally // by node
	amounts     []*calltree.Metric
	amountAt    []int                            // This is the builder's index for each of those.
	samples     map[holding]map[calltree.Ref]int // by the node at which each ends
}

// A holding is the time of one rank at one node.
type holding struct {
	node calltree.Ref
	rank int
}

// A tally is what one rank has added to a node since another did. It saves most calls of the builder.
type tally struct {
	rank        int
	time, calls int64
	amounts     []int64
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
		c.stack = slices.Delete(c.stack, e.Depth, e.Depth+1)
		for i := e.Depth; i < len(c.stack); i++ {
			c.stack[i].node = p.child(c.node(i), c.stack[i].region)
		}
	case State:
		p.tally(p.child(c.root, e.Region), rank).time += e.End - e.Time
		c.charged, c.off = c.charged+e.End-e.Time, append(c.off, [2]int64{e.Time, e.End})
	case Sample:
		p.sample(c, rank, e.Stack)
	case Summary:
		p.advance(c, rank, max(c.now, e.Time))
		node := c.node(len(c.stack))
		p.move(holding{node, rank}, p.child(node, e.Region), p.measure(e.Value))
	case Amount:
		p.add(p.tally(c.node(len(c.stack)), rank), e.Metric, e.Value)
	case Life:
		p.tally(c.root, rank).time += max(e.End-e.Time-c.charged, 0)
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
		p.tally(c.node(len(c.stack)), rank).time += traced
		c.charged += traced
	}
	c.now = now
}

// tally returns that of a node, for a rank to add to.
func (p *Profiler) tally(node calltree.Ref, rank int) *tally {
	if int(node) >= len(p.tallies) || p.tallies[node].rank != rank {
		p.handOver(node, rank)
	}
	return &p.tallies[node]
}

func (p *Profiler) handOver(node calltree.Ref, rank int) {
	for len(p.tallies) <= int(node) {
		p.tallies = append(p.tallies, tally{rank: -1})
	}
	p.settle(node)
	p.tallies[node].rank = rank
}

func (p *Profiler) add(t *tally, m *calltree.Metric, amount int64) {
	i := slices.Index(p.amounts, m)
	if i < 0 {
		i, p.amounts, p.amountAt = len(p.amounts), append(p.amounts, m), append(p.amountAt, p.builder.Counter(*m))
	}
	for len(t.amounts) <= i {
		t.amounts = append(t.amounts, 0)
	}
	t.amounts[i] += amount
}

// settle hands the tally of a node to the builder.
func (p *Profiler) settle(node calltree.Ref) {
	t := &p.tallies[node]
	if t.rank < 0 {
		return
	}
	p.builder.AddRank(node, p.time, t.rank, p.measure(t.time))
	if t.calls != 0 {
		p.builder.AddRank(node, p.calls, t.rank, float64(t.calls))
	}
	for i, amount := range t.amounts {
		p.builder.AddRank(node, p.amountAt[i], t.rank, float64(amount))
	}
	*t = tally{rank: -1, amounts: t.amounts[:0]}
}

// measure returns a length of time in the unit of the profile.
func (p *Profiler) measure(length int64) float64 {
	if p.header.Ticks {
		return float64(length)
	}
	return float64(length) / 1e9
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
	node := p.descend(c, stack)
	if p.samples[at] == nil {
		p.samples[at] = make(map[calltree.Ref]int)
	}
	p.samples[at][node]++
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
	for node := range p.tallies {
		p.settle(calltree.Ref(node))
	}
	if len(p.samples) > 0 {
		p.shareOut()
	}
	profile := p.builder.Profile()
	profile.Warnings = p.header.Warnings
	// Moving all of a node's time leaves a rounding error.
	const least = 1e-10
	time := &profile.Metrics[p.time]
	if p.header.Ticks {
		time.Unit = "ticks"
	}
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
