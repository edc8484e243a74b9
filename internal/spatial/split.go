package spatial

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

const (
	taskPoints = 1 << 14 // one worker builds a whole subtree of this size
	sampleSize = 8
	block      = 256 // so that an offset in a block is a byte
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
	s := splitter{Tree: t, sample: make(Box, t.dim), whole: make(Box, t.dim)}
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
	high, low     [block]uint8 // offsets of points on the wrong side of a cut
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
	if s.chooseCut(n) {
		mid = int32(s.partition(int(n.Lo), int(n.Hi), s.Points[n.axis], n.cut))
	}
	n.Left = int32(len(nodes))
	return append(nodes, Node{Lo: n.Lo, Hi: mid}, Node{Lo: mid, Hi: n.Hi})
}

// chooseCut halves the widest side of a sample's box. That keeps cells plump,
// as the middle of the whole box would, and the tree shallow, as the median
// would. It reports false if all points are equal.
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

// partition moves the points whose key is at most cut to the front of the slots
// from lo to hi, and returns where the others start. As in BlockQuicksort
// (Edelkamp and Weiss, 2016), it lists misplaced points block by block from both
// ends, with no branch on the data, and then swaps them a column at a time.
func (s *splitter) partition(lo, hi int, keys []float64, cut float64) int {
	var (
		high, low     []uint8
		highAt, lowAt int
	)
	mid := lo + countAtMost(keys[lo:hi], cut)
	for left, right := lo, mid; ; {
		for len(high) == 0 && left < mid {
			highAt, left = left, min(left+block, mid)
			high = listAbove(&s.high, keys[highAt:left], cut)
		}
		if len(high) == 0 {
			return mid
		}
		for len(low) == 0 {
			lowAt, right = right, min(right+block, hi)
			low = listAtMost(&s.low, keys[lowAt:right], cut)
		}
		k := min(len(high), len(low))
		for _, values := range s.Points {
			swap(values[highAt:], values[lowAt:], high[:k], low)
		}
		swap(s.Index[highAt:], s.Index[lowAt:], high[:k], low)
		high, low = high[k:], low[k:]
	}
}

func countAtMost(keys []float64, cut float64) (n int) {
	for _, v := range keys {
		n += bit(cut >= v)
	}
	return n
}

func listAbove(list *[block]uint8, keys []float64, cut float64) []uint8 {
	n := 0
	for i, v := range keys {
		list[uint8(n)] = uint8(i)
		n += bit(v > cut)
	}
	return list[:n]
}

func listAtMost(list *[block]uint8, keys []float64, cut float64) []uint8 {
	n := 0
	for i, v := range keys {
		list[uint8(n)] = uint8(i)
		n += bit(cut >= v)
	}
	return list[:n]
}

func swap[T any](a, b []T, inA, inB []uint8) {
	inB = inB[:len(inA)]
	for k, i := range inA {
		j := inB[k]
		a[i], b[j] = b[j], a[i]
	}
}

// bit compiles to a flag move, not a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
