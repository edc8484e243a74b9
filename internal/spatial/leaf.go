package spatial

import (
	"iter"
	"math/bits"
)

// Squares fills buf with the squared distance from p to each point of a leaf.
func (t *Tree) Squares(p []float64, leaf *Node, buf *[MaxLeaf]float64) []float64 {
	if !vectors {
		return t.plainSquares(p, leaf, buf)
	}
	vectorSquares(&t.coords[leaf.Lo], t.stride, leaf.Len(), p[:t.dim], buf)
	return buf[:leaf.Len()]
}

// Within returns the set of a leaf's points whose squared distance from p is at most
// limit. Bit i of a set stands for the leaf's i-th point.
func (t *Tree) Within(p []float64, leaf *Node, limit float64) uint64 {
	if !vectors {
		return t.plainWithin(p, leaf, limit)
	}
	return vectorWithin(&t.coords[leaf.Lo], t.stride, leaf.Len(), p[:t.dim], limit) & leaf.All()
}

// Near returns the subset of a set of a leaf's points whose squared distance from box is
// at most limit.
func (t *Tree) Near(box Box, leaf *Node, set uint64, limit float64) uint64 {
	if !vectors || bits.OnesCount64(set) <= 3 {
		return t.plainNear(box, leaf, set, limit)
	}
	return vectorNear(&t.coords[leaf.Lo], t.stride, leaf.Len(), box[:t.dim], limit) & set
}

// All returns a bit for each point of a leaf.
func (n *Node) All() uint64 { return 1<<uint(n.Len()) - 1 }

func (t *Tree) plainSquares(p []float64, leaf *Node, buf *[MaxLeaf]float64) []float64 {
	squares := buf[:leaf.Len()]
	clear(squares)
	for a, values := range t.Points {
		x := p[a]
		for i, v := range values[leaf.Lo:][:len(squares)] {
			d := v - x
			squares[i] += float64(d * d)
		}
	}
	return squares
}

func (t *Tree) plainWithin(p []float64, leaf *Node, limit float64) (set uint64) {
	var buf [MaxLeaf]float64
	for i, square := range t.plainSquares(p, leaf, &buf) {
		set |= uint64(bit(square <= limit)) << i
	}
	return set
}

func (t *Tree) plainNear(box Box, leaf *Node, set uint64, limit float64) (near uint64) {
	for ; set != 0; set &= set - 1 {
		i, square := bits.TrailingZeros64(set), 0.0
		for a, s := range box {
			v := t.coords[a*t.stride+int(leaf.Lo)+i]
			d := min(v-s.Lo, s.Hi-v, 0)
			square += float64(d * d)
		}
		near |= uint64(bit(square <= limit)) << i
	}
	return near
}

// Leaves yields the leaves under a node, in the order of their slots.
func (t *Tree) Leaves(node int32) iter.Seq[int32] {
	return func(yield func(int32) bool) { t.yieldLeaves(node, yield) }
}

func (t *Tree) yieldLeaves(node int32, yield func(int32) bool) bool {
	if n := &t.Nodes[node]; !n.Leaf() {
		return t.yieldLeaves(n.Left, yield) && t.yieldLeaves(n.Left+1, yield)
	}
	return yield(node)
}
