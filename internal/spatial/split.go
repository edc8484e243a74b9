package spatial

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

const (
	taskPoints = 1 << 14 // one worker builds a whole subtree of this size
	sampleSize = 8
	// allEqual is the axis of a node that is yet to be split, and whose points are
	// known to be equal.
	allEqual = -1
)

// grow builds the nodes in waves. A wave splits each large node once, and each
// small one down to its leaves, so the layout does not depend on the cores.
func (t *Tree) grow(ctx context.Context, leaf int) error {
	t.Nodes = make([]Node, 1, 1+4*t.Len()/leaf)
	t.Nodes[0].Hi = int32(t.Len())
	for wave := []int32{0}; len(wave) > 0; {
		subtrees := make([][]Node, len(wave))
		err := parallel.Each(ctx, len(wave), func(task int) error {
			subtrees[task] = t.subtree(t.Nodes[wave[task]], leaf)
			return nil
		})
		if err != nil {
			return err
		}
		first := len(t.Nodes)
		for task, nodes := range subtrees {
			t.graft(wave[task], nodes)
		}
		wave = wave[:0]
		for i := first; i < len(t.Nodes); i++ {
			if n := &t.Nodes[i]; n.Leaf() && n.Len() > leaf {
				wave = append(wave, int32(i))
			}
		}
	}
	return nil
}

// subtree splits root, and its descendants too if it is small.
func (t *Tree) subtree(root Node, leaf int) []Node {
	s := splitter{Tree: t, sample: make(Box, t.dim), whole: make(Box, t.dim), above: make([]uint64, root.Len()/64+1), pairs: make([]pair, 0, 256)}
	if root.Len() > taskPoints {
		return s.split([]Node{root}, 0)
	}
	return s.splitDown(append(make([]Node, 0, 1+4*root.Len()/leaf), root), 0, leaf)
}

// graft puts a subtree, whose root is its first node, in the place of a leaf.
func (t *Tree) graft(at int32, subtree []Node) {
	offset := int32(len(t.Nodes) - 1)
	for i := range subtree {
		if !subtree[i].Leaf() {
			subtree[i].Left += offset
		}
	}
	t.Nodes[at] = subtree[0]
	t.Nodes = append(t.Nodes, subtree[1:]...)
}

// A splitter is the scratch space of one task.
type splitter struct {
	*Tree
	sample, whole Box
	above         []uint64 // a bit for each point of the node
	pairs         []pair
}

func (s *splitter) splitDown(nodes []Node, i int32, leaf int) []Node {
	if nodes[i].Len() <= leaf {
		return nodes
	}
	nodes = s.split(nodes, i)
	nodes = s.splitDown(nodes, nodes[i].Left, leaf)
	return s.splitDown(nodes, nodes[i].Left+1, leaf)
}

// split appends the two children of node i, neither of them empty.
func (s *splitter) split(nodes []Node, i int32) []Node {
	n := &nodes[i]
	mid := n.Lo + (n.Hi-n.Lo)/2 // equal points are halved as they lie
	equal := n.axis == allEqual
	if equal {
		n.axis, n.cut = 0, s.Points[0][n.Lo]
	} else {
		equal = !s.chooseCut(n)
	}
	if !equal {
		mid = s.partition(n)
	}
	left, right := Node{Lo: n.Lo, Hi: mid}, Node{Lo: mid, Hi: n.Hi}
	if equal && left.Len() > MaxLeaf {
		left.axis, right.axis = allEqual, allEqual
	}
	n.Left = int32(len(nodes))
	return append(nodes, left, right)
}

// chooseCut sets the cut of n to the middle of the widest side of a sample's box. That
// keeps cells from becoming thin, as cutting the whole box would, and keeps the tree
// shallow, as cutting at the median would. It reports false if all points are equal.
func (s *splitter) chooseCut(n *Node) bool {
	step := max(n.Len()/sampleSize, 1)
	for a, values := range s.Points {
		values = values[int(n.Lo)+step/2 : n.Hi]
		lo, negHi := values[0], -values[0]
		for i := step; i < len(values); i += step {
			lo, negHi = min(lo, values[i]), min(negHi, -values[i])
		}
		s.sample[a] = Span{lo, -negHi}
	}
	if a, span := widest(s.sample); span.Lo < span.Hi {
		n.axis, n.cut = a, min((span.Lo+span.Hi)/2, below(span.Hi))
		return true
	}
	// Most points are equal: cut right beside them, which isolates them soonest.
	s.fit(s.whole, n)
	a, span := widest(s.whole)
	n.axis, n.cut = a, s.sample[a].Lo
	if span.Lo == span.Hi {
		return false
	}
	n.cut = min(n.cut, below(span.Hi))
	return true
}

func below(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }

func widest(b Box) (axis int32, span Span) {
	span = b[0]
	for a, s := range b {
		if s.Hi-s.Lo > span.Hi-span.Lo {
			axis, span = int32(a), s
		}
	}
	return axis, span
}
