package calltree

import (
	"slices"
	"strings"
)

// A FrameID stands for a frame that one Builder has interned.
type FrameID int32

// A Ref stands for a node of a Builder. It is not the number that the node
// gets in the finished Tree; see [Builder.Node].
type Ref int32

// Top is the parent of the roots. It holds no values.
const Top Ref = 0

// A Builder makes a Profile from call paths in any order. The zero value is
// ready for use. A Builder is not safe for concurrent use.
type Builder struct {
	// SortByName puts siblings in the order of their names. Otherwise they are
	// in the order of their first visit. It has no effect on an ordered tree.
	SortByName bool

	frames  frameTable
	nodes   []pendingNode // by Ref
	index   childIndex
	ordered bool
	metrics []Metric  // with values by Ref, as far as they were set
	blanks  []float64 // by metric, the value of a node that was given none
	number  []int32   // by Ref, the node in the last tree

	attributes attributeTable // by Ref
}

// A pendingNode is a node under construction. Its children form a linked list, from the
// last to the first, which ends in Top.
type pendingNode struct {
	frame                FrameID
	parent, last, before Ref // last child; previous sibling
}

// Frame interns a frame, so that the paths through it cost no string hashing.
func (b *Builder) Frame(f Frame) FrameID { return b.frames.intern(f) }

// Name interns a frame that has only a name.
func (b *Builder) Name(name string) FrameID { return b.frames.named(name) }

// NameBytes is like Name, but takes bytes. It copies them only when they are new.
func (b *Builder) NameBytes(name []byte) FrameID {
	if id, ok := b.frames.byName[string(name)]; ok {
		return id
	}
	return b.frames.named(string(name))
}

// Child returns the child of parent that has the name of the frame. If there is
// none it adds one, which also keeps the frame's binary, file and line.
func (b *Builder) Child(parent Ref, frame FrameID) Ref {
	// Most nodes have one child, so the index has only children with siblings.
	name, last := b.frames.name[frame], b.lastChild(parent)
	switch {
	case last == Top:
		return b.add(parent, frame)
	case b.nameOf(last) == name:
		return last
	case b.nodes[last].before == Top:
		b.index.slot(parent, b.nameOf(last)).child = last
	}
	slot := b.index.slot(parent, name)
	if slot.child == Top {
		slot.child = b.add(parent, frame)
	}
	return slot.child
}

// Path returns the node with the given names from a root down, adding what is
// missing.
func (b *Builder) Path(names ...string) Ref {
	node := Top
	for _, name := range names {
		node = b.Child(node, b.Name(name))
	}
	return node
}

// Next is like Child, but for a tree in time order. It returns the last child of parent
// if that has the name of the frame, and else adds a new last child. Use either
// Child and Path or Next and Append on one tree.
func (b *Builder) Next(parent Ref, frame FrameID) Ref {
	if last := b.lastChild(parent); last != Top && b.nameOf(last) == b.frames.name[frame] {
		return last
	}
	return b.Append(parent, frame)
}

// Append adds a new last child to parent, and makes the tree an ordered one.
func (b *Builder) Append(parent Ref, frame FrameID) Ref {
	b.ordered = true
	return b.add(parent, frame)
}

// lastChild returns the last child of a node, or Top if it has none.
func (b *Builder) lastChild(parent Ref) Ref {
	if len(b.nodes) == 0 {
		return Top
	}
	return b.nodes[parent].last
}

func (b *Builder) nameOf(node Ref) FrameID { return b.frames.name[b.nodes[node].frame] }

func (b *Builder) add(parent Ref, frame FrameID) Ref {
	if len(b.nodes) == 0 {
		b.nodes = append(b.nodes, pendingNode{})
	}
	if len(b.nodes) == cap(b.nodes) {
		b.nodes = slices.Grow(b.nodes, len(b.nodes)) // The smaller steps of append would leave more garbage.
	}
	child := Ref(len(b.nodes))
	b.nodes = append(b.nodes, pendingNode{frame: frame, parent: parent, before: b.nodes[parent].last})
	b.nodes[parent].last = child
	return child
}

// Len returns the number of nodes so far. Their Refs are 1 to Len.
func (b *Builder) Len() int { return max(len(b.nodes)-1, 0) }

// Node returns the number of a node in the tree of the last call of Profile,
// or -1 for Top.
func (b *Builder) Node(node Ref) int { return int(b.number[node]) }

// Reset drops the nodes and metrics. It keeps their memory for the next
// profile, and FrameIDs stay valid.
func (b *Builder) Reset() {
	b.nodes, b.metrics, b.blanks, b.ordered = b.nodes[:0], b.metrics[:0], b.blanks[:0], false
	b.attributes = attributeTable{}
	b.index.reset()
}

// tree numbers the nodes in pre-order.
func (b *Builder) tree() *Tree {
	n := b.Len()
	b.number = slices.Grow(b.number[:0], n+1)[:n+1]
	b.number[Top] = -1
	both := make([]int32, 2*n)
	frame, parent := both[:0:n], both[n:n]
	var stack []Ref
	if n > 0 {
		stack = b.pushChildren(make([]Ref, 0, 64), Top)
	}
	for len(stack) > 0 {
		node := stack[len(stack)-1]
		b.number[node] = int32(len(parent))
		frame = append(frame, int32(b.nodes[node].frame))
		parent = append(parent, b.number[b.nodes[node].parent])
		stack = b.pushChildren(stack[:len(stack)-1], node)
	}
	return newTree(b.frames.extract(frame), frame, parent, b.ordered)
}

// pushChildren puts the children of a node on a stack, with the first on top.
func (b *Builder) pushChildren(stack []Ref, node Ref) []Ref {
	base := len(stack)
	for child := b.nodes[node].last; child != Top; child = b.nodes[child].before {
		stack = append(stack, child)
	}
	if b.SortByName && !b.ordered && len(stack) > base+1 {
		slices.SortFunc(stack[base:], func(x, y Ref) int {
			return strings.Compare(b.frames.list[b.nodes[y].frame].Name, b.frames.list[b.nodes[x].frame].Name)
		})
	}
	return stack
}

// moveRanks returns values with each node n replaced by to[n], less those for
// which that is -1.
func moveRanks(values []RankValue, to []int32) []RankValue {
	var moved []RankValue
	for i, v := range values {
		v.Node = int(to[v.Node])
		if v.Node >= 0 {
			moved = append(slices.Grow(moved, len(values)-i), v)
		}
	}
	return moved
}
