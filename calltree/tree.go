package calltree

import (
	"iter"
	"slices"
	"strings"
)

// A Frame is what a node stands for: a region or a function. Only its name
// tells it from its siblings. The other fields are optional.
type Frame struct {
	Name   string
	Binary string // the executable or library
	File   string // the source file
	Line   int    // in File, from 1
}

// A Tree is an immutable forest of call paths. Its nodes are the numbers from 0
// to Len()-1 in pre-order, so a parent precedes its children and the subtree
// of node n is the range [n, End(n)).
type Tree struct {
	frames  []Frame // distinct
	frame   []int32 // by node, an index into frames
	parent  []int32
	end     []int32
	depth   []int32
	ordered bool
}

// newTree completes a tree from the frame and the parent of each node in pre-order.
func newTree(frames []Frame, frame, parent []int32, ordered bool) *Tree {
	n := len(parent)
	both := make([]int32, 2*n)
	t := &Tree{frames, frame, parent, both[:n:n], both[n:], ordered}
	for i, p := range parent {
		t.end[i] = int32(i + 1)
		if p >= 0 {
			t.depth[i] = t.depth[p] + 1
		}
	}
	for i, p := range slices.Backward(parent) {
		if p >= 0 {
			t.end[p] = max(t.end[p], t.end[i])
		}
	}
	return t
}

// Len returns the number of nodes.
func (t *Tree) Len() int { return len(t.parent) }

// Ordered reports whether siblings are in time order, where a name may repeat.
// Otherwise each node has a path of its own.
func (t *Tree) Ordered() bool { return t.ordered }

// Name returns the name of a node.
func (t *Tree) Name(node int) string { return t.frames[t.frame[node]].Name }

// Frame returns the name of a node with what else is known of its code.
func (t *Tree) Frame(node int) Frame { return t.frames[t.frame[node]] }

// Parent returns the parent of a node, or -1 for a root.
func (t *Tree) Parent(node int) int { return int(t.parent[node]) }

// End returns the first node after the subtree of a node.
func (t *Tree) End(node int) int { return int(t.end[node]) }

// Depth returns the number of ancestors of a node.
func (t *Tree) Depth(node int) int { return int(t.depth[node]) }

// Children yields the children of a node in order, or the roots if node is -1.
func (t *Tree) Children(node int) iter.Seq[int] {
	return func(yield func(int) bool) {
		end := t.Len()
		if node >= 0 {
			end = t.End(node)
		}
		for child := node + 1; child < end; child = t.End(child) {
			if !yield(child) {
				return
			}
		}
	}
}

// Path returns the names from a root down to a node.
func (t *Tree) Path(node int) []string {
	path := make([]string, t.depth[node]+1)
	for ; node >= 0; node = t.Parent(node) {
		path[t.depth[node]] = t.Name(node)
	}
	return path
}

// Region returns the path of a node as one text, with slashes between its names.
func (t *Tree) Region(node int) string { return strings.Join(t.Path(node), "/") }

// Find returns the first node with the given path, or -1.
func (t *Tree) Find(path ...string) int {
	for node := 0; node < t.Len() && len(path) > 0; {
		switch depth := t.Depth(node); {
		case t.Name(node) != path[depth]:
			node = t.End(node)
		case depth == len(path)-1:
			return node
		default:
			node++
		}
	}
	return -1
}
