package dbscan

import (
	"context"
	"iter"
	"math/bits"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A coreTree is a tree in which the core points are marked.
type coreTree struct {
	*spatial.Tree
	limit float64  // eps squared
	core  []uint64 // by node, in a leaf: a bit for each of its core points
}

// findCores compares whole nodes with each other. Where their boxes settle the
// matter, as they do in a dense place, no distance of two points is computed.
func findCores(ctx context.Context, tree *spatial.Tree, mass spatial.Mass, limit float64) (*coreTree, error) {
	t := &coreTree{tree, limit, make([]uint64, len(tree.Nodes))}
	parts, _ := divide(tree)
	return t, parallel.Each(ctx, len(parts), func(task int) error {
		w := coreWalk{coreTree: t, ctx: ctx, mass: mass, stack: []int32{0}, p: make([]float64, t.Points.Dim())}
		w.visit(parts[task], w.stack, 0)
		return ctx.Err()
	})
}

// divide cuts a tree into subtrees that each make a task, and the levels of
// nodes above those, from the top. An empty tree has neither.
func divide(t *spatial.Tree) (parts []int32, levels [][]int32) {
	const partPoints = 1 << 13
	for next := []int32{0}; len(next) > 0 && t.Len() > 0; {
		var level, children []int32
		for _, node := range next {
			if n := &t.Nodes[node]; n.Len() <= partPoints {
				parts = append(parts, node)
			} else {
				level, children = append(level, node), append(children, n.Left, n.Left+1)
			}
		}
		levels, next = append(levels, level), children
	}
	return parts, levels
}

// A coreWalk marks the core points of a subtree.
type coreWalk struct {
	*coreTree
	ctx   context.Context
	mass  spatial.Mass
	stack []int32 // the unsure nodes of each call of visit under way
	p     []float64
}

// visit marks the core points under node. Each has the mass sure within eps, and
// its other neighbours lie in the unsure nodes.
func (w *coreWalk) visit(node int32, unsure []int32, sure int64) {
	n := &w.Nodes[node]
	if w.mass.Of(n.Lo, n.Hi) >= w.mass.Need && w.Box(node).Diagonal() <= w.limit {
		w.markAll(node)
		return
	}
	base := len(w.stack)
	for _, other := range unsure {
		sure += w.sift(node, other, w.mass.Need-sure)
	}
	switch unsure = w.stack[base:]; {
	case sure >= w.mass.Need:
		w.markAll(node)
	case n.Leaf():
		w.core[node] = w.count(node, unsure, sure)
	case w.ctx.Err() == nil:
		w.visit(n.Left, unsure, sure)
		w.visit(n.Left+1, unsure, sure)
	}
	w.stack = w.stack[:base]
}

// sift returns the mass under other that is within eps of all of node, and
// stacks what is within eps of only some, cut to the size of node. It gives up
// once it has found the lacking mass.
func (w *coreWalk) sift(node, other int32, lacking int64) (sure int64) {
	n, o := &w.Nodes[node], &w.Nodes[other]
	mass := w.mass.Of(o.Lo, o.Hi)
	if lacking <= 0 || mass == 0 {
		return 0
	}
	switch near, far := w.Box(node).Range(w.Box(other)); {
	case near > w.limit:
	case far <= w.limit:
		sure = mass
	case o.Leaf() || !n.Leaf() && o.Len() <= n.Len():
		w.stack = append(w.stack, other)
	default:
		sure = w.sift(node, o.Left, lacking)
		sure += w.sift(node, o.Left+1, lacking-sure)
	}
	return sure
}

func (w *coreWalk) markAll(node int32) {
	if n := &w.Nodes[node]; n.Leaf() {
		w.core[node] = n.All()
	} else {
		w.markAll(n.Left)
		w.markAll(n.Left + 1)
	}
}

// count returns the core points of a leaf, by counting their neighbours in the
// unsure leaves until there are enough.
func (w *coreWalk) count(node int32, unsure []int32, sure int64) uint64 {
	leaf, most := &w.Nodes[node], sure
	for i, other := range unsure {
		most += w.mass.Of(w.Nodes[other].Lo, w.Nodes[other].Hi)
		if other == node { // it is the likeliest to suffice
			unsure[0], unsure[i] = other, unsure[0]
		}
	}
	if most < w.mass.Need {
		return 0
	}
	var held [spatial.MaxLeaf]int64
	open := leaf.All()
	for _, other := range unsure {
		o := &w.Nodes[other]
		for i := range members(open & w.Near(w.Box(other), leaf, w.limit)) {
			held[i] += w.mass.OfSet(o, w.Within(w.Points.At(int(leaf.Lo+i), w.p), o, w.limit))
			if sure+held[i] >= w.mass.Need {
				open &^= 1 << i
			}
		}
		if open == 0 {
			break
		}
	}
	return leaf.All() &^ open
}

// lowest returns the position of the lowest bit of a set that is not empty.
func lowest(set uint64) int32 { return int32(bits.TrailingZeros64(set)) }

// members yields the positions of the bits of set.
func members(set uint64) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for set != 0 && yield(lowest(set)) {
			set &= set - 1
		}
	}
}
