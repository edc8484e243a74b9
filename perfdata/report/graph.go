package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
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
	// Idle and BaseIdle tell, by thread, which ones the first view leaves out.
	Idle     []bool `json:"idle"`
	BaseIdle []bool `json:"baseIdle"`

	builder calltree.Builder
	dropped []string // the metrics with a value that cannot be drawn
}

type function struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"` // for its boxes, if that is not the name
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
}

func newFunction(f calltree.Frame) function {
	shown := function{Name: plain.Line(f.Name), File: f.File, Line: f.Line}
	if label := flame.Label(shown.Name); label != shown.Name {
		shown.Label = label
	}
	return shown
}

type metric struct {
	Name string `json:"name"`
	Unit string `json:"unit"` // "ns" for every time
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
	g := &graph{builder: calltree.Builder{SortByName: true}, Idle: idleThreads(r.Recording)}
	if opts.Base != nil {
		if old := opts.Base.Profile; r.Recording != nil && opts.Base.Recording == nil { // Align cannot take kinds of time from a recording
			first := p.Metrics[0].Name
			p.Metrics = slices.DeleteFunc(p.Metrics, func(m calltree.Metric) bool { return m.Name != first && old.Metric(m.Name) == nil })
		}
		g.BaseIdle = idleThreads(opts.Base.Recording)
	}
	g.declare(p, r.Recording, opts.Event)
	if g.Threads, err = g.addRun(ctx, r, opts); err != nil {
		return nil, err
	}
	if opts.Base != nil {
		opts.Event = p.Metrics[0].Name
		if g.Base, err = g.addRun(ctx, opts.Base, opts); err != nil {
			return nil, fmt.Errorf("base: %w", err)
		}
	}
	g.finish()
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
		g.Metrics = append(g.Metrics, metric{Name: m.Name, Unit: m.Unit})
	}
	index := func(name string) int {
		return slices.IndexFunc(g.Metrics, func(m metric) bool { return m.Name == name })
	}
	if rec == nil || !rec.OffCPU {
		return
	}
	blocked, preempted := index(perfdata.BlockedTime), index(perfdata.PreemptedTime)
	if blocked < 0 || preempted < 0 { // the base lacks them
		return
	}
	g.Metrics[blocked].OffCPU, g.Metrics[preempted].OffCPU = []int{blocked}, []int{preempted}
	if wall := index(perfdata.WallTime); wall >= 0 {
		g.Metrics[wall].OffCPU = []int{blocked, preempted}
		if event == "" {
			g.Opening = wall
		}
	}
}

// addRun returns the costs of each thread, or those of a profile as one.
func (g *graph) addRun(ctx context.Context, r *Run, opts Options) ([]costs, error) {
	threads, firstDepth := []*perfdata.Thread{nil}, 0
	if r.Recording != nil {
		threads, firstDepth = r.Recording.Threads, 1 // below the thread's name
	}
	all := make([]costs, len(threads))
	for i := range threads {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p, err := r.stacks(opts, threads[i:i+1], perfdata.ProfileOptions{ByThread: true, AllEvents: true})
		if err != nil {
			return nil, err
		}
		refs := g.graft(p.Tree, firstDepth)
		all[i] = make(costs, len(g.Metrics))
		for j, wanted := range g.Metrics {
			if m, err := p.Exclusive(wanted.Name); err == nil { // a base has none for an event without samples
				all[i][j] = g.series(m, refs)
			}
		}
	}
	return all, nil
}

// graft adds the nodes of t from a depth down, and returns where each went.
func (g *graph) graft(t *calltree.Tree, firstDepth int) []calltree.Ref {
	refs := make([]calltree.Ref, t.Len())
	for node := range refs {
		if t.Depth(node) < firstDepth {
			continue
		}
		if t.Depth(node) > firstDepth {
			refs[node] = refs[t.Parent(node)]
		}
		refs[node] = g.builder.Child(refs[node], g.builder.Frame(t.Frame(node)))
	}
	return refs
}

func (g *graph) series(m calltree.Metric, refs []calltree.Ref) series {
	scale, isTime := timeunit.Nanoseconds(m.Unit)
	if !isTime {
		scale = 1
	}
	var s series
	for node, v := range m.Values {
		switch v *= scale; {
		case v < 0 || math.IsInf(v, 0):
			if !slices.Contains(g.dropped, m.Name) {
				g.dropped = append(g.dropped, m.Name)
			}
		case v > 0 && refs[node] != calltree.Top:
			s.Nodes, s.Values = append(s.Nodes, int32(refs[node])), append(s.Values, v)
		}
	}
	return s
}

// finish numbers the nodes and their functions.
func (g *graph) finish() {
	t := g.builder.Profile().Tree
	g.Functions, g.Function, g.Depth = []function{}, make([]int32, t.Len()), make([]int32, t.Len())
	ids := map[string]int32{}
	for node := range t.Len() {
		f := t.Frame(node)
		id, ok := ids[f.Name]
		if !ok {
			id = int32(len(g.Functions))
			ids[f.Name], g.Functions = id, append(g.Functions, newFunction(f))
		}
		g.Function[node], g.Depth[node] = id, int32(t.Depth(node))
	}
	for _, thread := range slices.Concat(g.Threads, g.Base) {
		for _, s := range thread {
			for i, ref := range s.Nodes {
				s.Nodes[i] = int32(g.builder.Node(calltree.Ref(ref)))
			}
		}
	}
}
