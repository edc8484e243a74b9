package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/timeunit"
	"github.com/perfwarp/perfwarp/perfdata"
)

// A graph is one tree with the costs of every thread on it, from which the
// script adds up any view.
type graph struct {
	Functions []function `json:"functions"`
	Function  []int32    `json:"function"` // by node, in pre-order
	Depth     []int32    `json:"depth"`    // by node
	Metrics   []metric   `json:"metrics"`
	Opening   int        `json:"opening"` // the metric that is shown first
	Threads   []costs    `json:"threads"`
	Base      []costs    `json:"base"` // nil if there is none

	builder    calltree.Builder
	frames     map[identity]calltree.FrameID
	identities map[string]identity // by the names that the builder has for them
	dropped    []string            // the metrics with a value that cannot be drawn
}

type metric struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Unit  string `json:"unit"` // "ns" for every time
	// OffCPU indexes the metrics that are its parts off the CPU.
	OffCPU []int `json:"offCPU"`
}

// costs has, by metric, the exclusive values that are not 0.
type costs []series

type series struct {
	Nodes  []int32   `json:"nodes,omitempty"` // the builder's Refs until finish
	Values []float64 `json:"values,omitempty"`
}

func (r *Run) graph(ctx context.Context, opts Options) (*graph, error) {
	// Of a recording, no threads: only the names of the metrics are wanted.
	p, err := r.stacks(opts, []*perfdata.Thread{}, perfdata.ProfileOptions{AllEvents: true})
	if err != nil {
		return nil, err
	}
	g := &graph{builder: calltree.Builder{SortByName: true}, frames: map[identity]calltree.FrameID{}, identities: map[string]identity{}}
	if opts.Base != nil && r.Recording != nil && opts.Base.Recording == nil { // Kinds of time cannot be taken out of a recording.
		first := p.Metrics[0].Name
		p.Metrics = slices.DeleteFunc(p.Metrics, func(m calltree.Metric) bool { return m.Name != first && opts.Base.Profile.Metric(m.Name) == nil })
	}
	g.declare(p, r.Recording, opts.Event)

	var own, old catalog
	if r.Recording != nil && (opts.Base == nil || opts.Base.Recording != nil) {
		own = newCatalog(r.Recording)
	}
	if g.Threads, err = g.addRun(ctx, r, opts.Base, own, opts); err != nil {
		return nil, err
	}
	if opts.Base != nil {
		if own.of != nil {
			old = newCatalog(opts.Base.Recording)
			old.matchTo(own)
		}
		opts.Event = p.Metrics[0].Name
		if g.Base, err = g.addRun(ctx, opts.Base, r, old, opts); err != nil {
			return nil, fmt.Errorf("base: %w", err)
		}
	}
	g.finish(own)
	return g, nil
}

// declare lists the metrics of p that differ from each other.
func (g *graph) declare(p *calltree.Profile, rec *perfdata.Recording, event string) {
	for i, m := range p.Metrics {
		repeats := m.Inclusive && m.Twin != "" || rec != nil && (m.Name == perfdata.OnCPUTime || m.Name == perfdata.WallTime && !rec.OffCPU)
		if i > 0 && repeats {
			continue
		}
		if _, ok := timeunit.Nanoseconds(m.Unit); ok {
			m.Unit = "ns"
		}
		g.Metrics = append(g.Metrics, metric{Name: m.Name, Label: metricLabel(m, rec), Unit: plain.Line(m.Unit)})
	}
	index := func(name string) int {
		return slices.IndexFunc(g.Metrics, func(m metric) bool { return m.Name == name })
	}
	if rec == nil || !rec.OffCPU {
		return
	}
	var parts []int
	for _, name := range []string{perfdata.BlockedTime, perfdata.PreemptedTime} {
		if i := index(name); i >= 0 { // The recording or its base may lack it.
			g.Metrics[i].OffCPU, parts = []int{i}, append(parts, i)
		}
	}
	if wall := index(perfdata.WallTime); wall >= 0 && parts != nil {
		g.Metrics[wall].OffCPU = parts
		if event == "" {
			g.Opening = wall
		}
	}
}

// metricLabel says in words what the kinds of time in a recording are, and how a profile's metric combines its ranks.
func metricLabel(m calltree.Metric, rec *perfdata.Recording) string {
	name := m.Name
	switch {
	case m.NumRanks > 1:
		return fmt.Sprintf("%s (%s of %d ranks)", plain.Line(name), m.OverRanks, m.NumRanks)
	case rec == nil:
	case name == perfdata.OnCPUTime:
		return "CPU time"
	case perfdata.IsTime(name):
		return name + " time"
	case perfdata.IsClock(name):
		return "CPU time (" + plain.Line(name) + ")"
	}
	return plain.Line(name)
}

// addRun returns the costs of each thread, or those of a profile as one. The other run
// is the one that it is compared with, or nil.
func (g *graph) addRun(ctx context.Context, r, other *Run, functions catalog, opts Options) ([]costs, error) {
	if r.Recording == nil {
		p, err := r.stacks(opts, nil, perfdata.ProfileOptions{})
		if err != nil {
			return nil, err
		}
		firstDepth := 0
		if other != nil && other.Recording != nil && rootsAreThreads(p.Tree, other.Recording) {
			firstDepth = 1
		}
		return []costs{g.add(selected{Profile: p}, functions, firstDepth)}, nil
	}
	all := make([]costs, len(r.Recording.Threads))
	for i := range all {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// A tree of lines keeps namesakes apart, even in a thread that became another program.
		lines, err := r.byLine(opts, r.Recording.Threads[i:i+1], true)
		if err != nil {
			return nil, err
		}
		all[i] = g.add(lines, functions, 1) // The root is the thread's name.
	}
	return all, nil
}

// add grafts the selected nodes from a depth down, and returns their costs.
func (g *graph) add(s selected, functions catalog, firstDepth int) costs {
	t := s.Tree
	refs := make([]calltree.Ref, t.Len())
	for node := range refs {
		if t.Depth(node) > firstDepth {
			refs[node] = refs[t.Parent(node)]
		}
		if t.Depth(node) >= firstDepth && s.keeps(node) {
			refs[node] = g.builder.Child(refs[node], g.frame(functions.identify(t.Frame(node))))
		}
	}
	added := make(costs, len(g.Metrics))
	for i, wanted := range g.Metrics {
		if m, err := s.Exclusive(wanted.Name); err == nil { // A base has none for an event without samples.
			added[i] = g.series(m, s, refs)
		}
	}
	return added
}

// frame returns the builder's frame for a function. The builder merges by name alone,
// so the name that it gets includes the home.
func (g *graph) frame(id identity) calltree.FrameID {
	frame, ok := g.frames[id]
	if !ok {
		name := id.name + "\x00" + id.home
		frame = g.builder.Name(name)
		g.frames[id], g.identities[name] = frame, id
	}
	return frame
}

func (g *graph) series(m calltree.Metric, from selected, refs []calltree.Ref) series {
	scale, isTime := timeunit.Nanoseconds(m.Unit)
	if !isTime {
		scale = 1
	}
	var s series
	index := make(map[calltree.Ref]int) // The lines of a function add up to one value.
	for node, v := range m.Values {
		switch v *= scale; {
		case !from.keeps(node):
		case v < 0 || math.IsInf(v, 0):
			if !slices.Contains(g.dropped, m.Name) {
				g.dropped = append(g.dropped, m.Name)
			}
		case v > 0 && refs[node] != calltree.Top:
			if i, ok := index[refs[node]]; ok {
				s.Values[i] += v
				continue
			}
			index[refs[node]], s.Nodes, s.Values = len(s.Nodes), append(s.Nodes, int32(refs[node])), append(s.Values, v)
		}
	}
	return s
}

// finish numbers the nodes and their functions.
func (g *graph) finish(functions catalog) {
	t := g.builder.Profile().Tree
	g.Function, g.Depth = make([]int32, t.Len()), make([]int32, t.Len())
	var order []identity
	numbers := map[string]int32{}
	for node := range t.Len() {
		number, ok := numbers[t.Name(node)]
		if !ok {
			number = int32(len(order))
			numbers[t.Name(node)], order = number, append(order, g.identities[t.Name(node)])
		}
		g.Function[node], g.Depth[node] = number, int32(t.Depth(node))
	}
	g.Functions = functions.describe(order)
	for _, thread := range slices.Concat(g.Threads, g.Base) {
		for _, s := range thread {
			for i, ref := range s.Nodes {
				s.Nodes[i] = int32(g.builder.Node(calltree.Ref(ref)))
			}
		}
	}
}
