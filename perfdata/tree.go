package perfdata

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/perfwarp/perfwarp/calltree"
)

// A treeBuilder finds the node of a stack.
type treeBuilder struct {
	calltree.Builder
	ordered  bool
	maxNodes int    // past which building stops
	empty    *Stack // stands for the nil stack
	frames   map[*Frame]calltree.FrameID
	known    []knownNode       // a cache of a power of two entries
	path     []step            // of the last stack, if ordered
	costs    []Cost            // scratch
	nodes    [256]calltree.Ref // scratch, by cost
	missing  [256]*Stack       // scratch
	pending  []*Stack          // scratch, leaf first
}

type knownNode struct {
	stack      *Stack
	root, node calltree.Ref
}

type step struct {
	stack *Stack
	node  calltree.Ref
}

func newTreeBuilder(threads []*Thread, ordered bool, maxNodes int) *treeBuilder {
	costs := 0
	for _, t := range threads {
		costs += len(t.Costs)
	}
	return &treeBuilder{
		Builder:  calltree.Builder{SortByName: true},
		ordered:  ordered,
		maxNodes: maxNodes,
		empty:    (*Stack)(nil).Push(&Frame{Name: noStackName}),
		frames:   make(map[*Frame]calltree.FrameID),
		known:    make([]knownNode, 1<<min(bits.Len(uint(costs))+4, 18)),
	}
}

// addThread takes costs in chunks, and each chunk in short loops, so that the
// processor waits for many cache misses at once.
func (b *treeBuilder) addThread(t *Thread, measures *routing, named bool) {
	root := calltree.Top
	b.path = b.path[:0]
	for chunk := range slices.Chunk(t.Costs, len(b.nodes)) {
		b.costs = measures.appendCosts(b.costs[:0], chunk)
		if named && root == calltree.Top && len(b.costs) > 0 {
			root = b.child(calltree.Top, b.Name(t.Name()))
		}
		b.prefetch()
		for i, c := range b.costs {
			b.nodes[i] = b.node(root, c.Stack)
		}
		if b.Len() > b.maxNodes {
			return
		}
		for i, c := range b.costs {
			for _, metric := range measures.of(c) {
				b.Add(b.nodes[i], metric, float64(c.Weight))
			}
		}
	}
}

// prefetch loads the cache entries of the costs, and for each stack that has none
// the stack itself and the entry of its caller.
func (b *treeBuilder) prefetch() {
	missing, n := &b.missing, 0
	for _, c := range b.costs {
		if missing[n] = c.Stack; b.entry(c.Stack).stack != c.Stack {
			n++
		}
	}
	for i, s := range missing[:n] {
		missing[i] = s.Caller()
	}
	for i, s := range missing[:n] {
		b.nodes[i] = b.entry(s).node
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

// entry returns the place of s in the cache. Going by the address spares a
// cache miss, and keeps the entries of a path together as its stacks are.
func (b *treeBuilder) entry(s *Stack) *knownNode {
	return &b.known[uintptr(unsafe.Pointer(s))/unsafe.Sizeof(*s)&uintptr(len(b.known)-1)]
}

// mergedNode walks up only as far as a stack whose node is still in the cache.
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
		node = b.Child(node, b.frame(s.frame))
		*b.entry(s) = knownNode{s, root, node}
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
