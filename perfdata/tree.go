package perfdata

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/perfwarp/perfwarp/calltree"
)

// A treeBuilder turns the stacks of a recording into the nodes of a call tree.
type treeBuilder struct {
	calltree.Builder
	ProfileOptions
	maxNodes int               // Building stops when the tree has more nodes than this.
	empty    *Stack            // This stands for the nil stack.
	stripped map[*Stack]*Stack // This maps a stack to the same one without its inlined frames.
	frames   map[*Frame]calltree.FrameID
	lines    map[lineNode]calltree.Ref
	known    []knownNode // This caches the nodes of stacks. Its length is a power of two.
	path     []step      // In an ordered tree, these are the nodes of the previous stack.
	costs    []Cost      // scratch
	pending  []*Stack    // scratch, leaf first
}

type knownNode struct {
	stack      *Stack
	root, node calltree.Ref
}

type lineNode struct {
	parent calltree.Ref
	frame  calltree.FrameID
}

type step struct {
	stack *Stack
	node  calltree.Ref
}

func newTreeBuilder(threads []*Thread, opts ProfileOptions, maxNodes int) *treeBuilder {
	costs := 0
	for _, t := range threads {
		costs += len(t.Costs)
	}
	return &treeBuilder{
		Builder:        calltree.Builder{SortByName: true},
		ProfileOptions: opts,
		lines:          make(map[lineNode]calltree.Ref),
		maxNodes:       maxNodes,
		empty:          (*Stack)(nil).Push(&Frame{Name: noStackName}),
		stripped:       make(map[*Stack]*Stack),
		frames:         make(map[*Frame]calltree.FrameID),
		known:          make([]knownNode, 1<<min(bits.Len(uint(costs))+4, 18)),
	}
}

func (b *treeBuilder) addThread(t *Thread, measures *costFilter) {
	root := calltree.Top
	b.path = b.path[:0]
	for chunk := range slices.Chunk(t.Costs, 256) {
		b.costs = measures.appendCosts(b.costs[:0], chunk)
		if b.ByThread && root == calltree.Top && len(b.costs) > 0 {
			root = b.child(calltree.Top, b.Name(t.Name()))
		}
		for _, c := range b.costs {
			node := b.node(root, c.Stack)
			if b.Len() > b.maxNodes {
				return
			}
			for _, metric := range measures.of(c) {
				b.Add(node, metric, float64(c.Weight))
			}
		}
	}
}

func (b *treeBuilder) node(root calltree.Ref, s *Stack) calltree.Ref {
	if s == nil {
		s = b.empty
	}
	if b.SkipInlined {
		s = b.withoutInlined(s)
	}
	if b.Ordered {
		return b.nextNode(root, s)
	}
	return b.mergedNode(root, s)
}

// entry returns the slot of s in the cache. The slot follows from the address of s, so s need not
// be loaded, and stacks that were made together have neighbouring slots.
func (b *treeBuilder) entry(s *Stack) *knownNode {
	return &b.known[uintptr(unsafe.Pointer(s))/unsafe.Sizeof(*s)&uintptr(len(b.known)-1)]
}

// mergedNode returns the node of s in a tree that merges equal paths. It walks up the callers only
// until it finds one in the cache.
func (b *treeBuilder) mergedNode(root calltree.Ref, s *Stack) calltree.Ref {
	node, pending := root, b.pending[:0]
	for ; s != nil; s = s.caller {
		if k := b.entry(s); k.stack == s && k.root == root {
			node = k.node
			break
		}
		pending = append(pending, s)
	}
	for _, s := range slices.Backward(pending) {
		node = b.child(node, b.frame(s.frame))
		*b.entry(s) = knownNode{s, root, node}
	}
	b.pending = pending
	return node
}

// nextNode returns the node of s in an ordered tree. It reuses the nodes of the previous stack as
// far as the names agree.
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
	switch key := (lineNode{parent, frame}); {
	case b.Ordered:
		return b.Append(parent, frame)
	case !b.ByLine:
		return b.Child(parent, frame)
	case b.lines[key] == calltree.Top:
		b.lines[key] = b.Append(parent, frame)
	}
	return b.lines[lineNode{parent, frame}]
}

func (b *treeBuilder) withoutInlined(s *Stack) *Stack {
	pending := b.pending[:0]
	for ; s != nil && b.stripped[s] == nil; s = s.caller {
		pending = append(pending, s)
	}
	kept := b.stripped[s]
	for _, s := range slices.Backward(pending) {
		if !s.frame.Inlined || kept == nil {
			kept = kept.Push(s.frame)
		}
		b.stripped[s] = kept
	}
	b.pending = pending
	return kept
}

func (b *treeBuilder) frame(f *Frame) calltree.FrameID {
	id, ok := b.frames[f]
	if !ok {
		id = b.Frame(calltree.Frame{Name: f.Name, Binary: f.Binary, File: f.File, Line: f.Line})
		b.frames[f] = id
	}
	return id
}
