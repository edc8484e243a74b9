package perfdata

import (
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

// ProfileOptions shape the tree of [Recording.Profile].
type ProfileOptions struct {
	// ByThread puts each stack under a root with its thread's last name.
	ByThread bool
	// Ordered keeps time order: a stack shares nodes only with the one before it
	// in its thread, so a name may repeat among siblings. The tree can have as
	// many nodes as the samples have frames.
	Ordered bool
	// AllEvents adds a metric for each other event that has samples, and for each
	// kind of time that the recording has.
	AllEvents bool
}

// noStackName is the node of the costs that have no stack.
const noStackName = "[no stack]"

// Profile returns a part of the recording as a call tree of function names,
// with siblings in the order of their names. All metrics are exclusive.
//
// The first metric is the view's event, under its name. [WallTime] is followed
// by its parts: [OnCPUTime], and [BlockedTime] and [PreemptedTime] if they were
// recorded. Waits that have no stack are under a node named "[no stack]".
func (r *Recording) Profile(v View, opts ProfileOptions) (*calltree.Profile, error) {
	measures, err := r.profileMeasures(v.Event, opts.AllEvents)
	if err != nil {
		return nil, err
	}
	b := newTreeBuilder(opts.Ordered)
	for _, m := range measures {
		b.Counter(calltree.Metric{Name: m.name, Unit: m.unit, Integer: true})
	}
	for _, t := range r.threads(v) {
		root := calltree.Top
		b.path = b.path[:0]
		for c := range v.costs(t) {
			node := calltree.Top
			for i := range measures {
				if !measures[i].counts(c) {
					continue
				}
				if root == calltree.Top && opts.ByThread {
					root = b.child(calltree.Top, b.Name(t.Name()))
				}
				if node == calltree.Top {
					node = b.node(root, c.Stack)
				}
				b.Add(node, i, float64(c.Weight))
			}
		}
	}
	p := b.Profile()
	p.Metadata, p.Warnings = maps.Clone(r.Metadata), slices.Clone(r.Warnings)
	return p, nil
}

func (r *Recording) profileMeasures(event string, all bool) ([]measure, error) {
	first, err := r.measure(event)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range r.Events {
		if all && (e.Samples > 0 || e.Weight > 0) {
			names = append(names, e.Name)
		}
	}
	if all || first.name == WallTime {
		names = append(names, WallTime, OnCPUTime, BlockedTime, PreemptedTime)
	}
	measures := []measure{first}
	for _, name := range names {
		m, err := r.measure(name) // fails for a kind of time that was not recorded
		if err == nil && !slices.ContainsFunc(measures, func(o measure) bool { return o.name == name }) {
			measures = append(measures, m)
		}
	}
	return measures, nil
}

// A treeBuilder finds the node of a stack.
type treeBuilder struct {
	calltree.Builder
	ordered bool
	empty   *Stack // stands for the nil stack
	frames  map[*Frame]calltree.FrameID
	known   map[rooted]calltree.Ref
	path    []step   // of the last stack, if ordered
	pending []*Stack // scratch, leaf first
}

type rooted struct {
	root  calltree.Ref
	stack *Stack
}

type step struct {
	stack *Stack
	node  calltree.Ref
}

func newTreeBuilder(ordered bool) *treeBuilder {
	return &treeBuilder{
		Builder: calltree.Builder{SortByName: true},
		ordered: ordered,
		empty:   (*Stack)(nil).Push(&Frame{Name: noStackName}),
		frames:  make(map[*Frame]calltree.FrameID),
		known:   make(map[rooted]calltree.Ref),
	}
}

func (b *treeBuilder) node(root calltree.Ref, s *Stack) calltree.Ref {
	if s == nil {
		s = b.empty
	}
	if b.ordered {
		return b.nextNode(root, s)
	}
	return b.mergedNode(root, s)
}

// mergedNode remembers the node of a stack, of its caller, and of every 64th
// depth. That bounds the walk for deep stacks with few entries in the map.
func (b *treeBuilder) mergedNode(root calltree.Ref, leaf *Stack) calltree.Ref {
	remembered := func(s *Stack) bool { return s.depth >= leaf.depth-1 || s.depth%64 == 0 }
	node, pending := root, b.pending[:0]
	for s := leaf; s != nil; s = s.caller {
		if remembered(s) {
			if n, ok := b.known[rooted{root, s}]; ok {
				node = n
				break
			}
		}
		pending = append(pending, s)
	}
	for _, s := range slices.Backward(pending) {
		if node = b.Child(node, b.frame(s.frame)); remembered(s) {
			b.known[rooted{root, s}] = node
		}
	}
	b.pending = pending
	return node
}

// nextNode continues the path of the last stack for as long as the names agree.
func (b *treeBuilder) nextNode(root calltree.Ref, s *Stack) calltree.Ref {
	depth, pending := s.Depth(), b.pending[:0]
	for ; s != nil && (s.Depth() > len(b.path) || b.path[s.depth-1].stack != s); s = s.caller {
		pending = append(pending, s)
	}
	for _, s := range slices.Backward(pending) {
		at := s.Depth() - 1
		if at < len(b.path) && b.path[at].stack.frame.Name == s.frame.Name {
			b.path[at].stack = s
			continue
		}
		parent := root
		if at > 0 {
			parent = b.path[at-1].node
		}
		b.path = append(b.path[:at], step{s, b.Append(parent, b.frame(s.frame))})
	}
	b.path, b.pending = b.path[:depth], pending
	return b.path[depth-1].node
}

func (b *treeBuilder) child(parent calltree.Ref, frame calltree.FrameID) calltree.Ref {
	if b.ordered {
		return b.Append(parent, frame)
	}
	return b.Child(parent, frame)
}

func (b *treeBuilder) frame(f *Frame) calltree.FrameID {
	id, ok := b.frames[f]
	if !ok {
		id = b.Frame(calltree.Frame{Name: f.Name, Binary: f.Binary, File: f.File, Line: f.Line})
		b.frames[f] = id
	}
	return id
}
