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
	core  []uint64 // for each leaf node, a bit for each of its core points
}

// findCores marks the core points. It counts neighbours for all points of a leaf
// together, from that leaf outwards through the tree, and stops counting for a point
// once it has enough. Where the bounding boxes settle the matter, as they do in dense
// places, no distance between two points is computed.
func findCores(ctx context.Context, tree *spatial.Tree, mass spatial.Mass, limit float64) (*coreTree, error) {
	t := &coreTree{tree, limit, make([]uint64, len(tree.Nodes))}
	parts, _ := divide(tree)
	return t, parallel.Each(ctx, len(parts), func(task int) error {
		w := coreWalk{coreTree: t, ctx: ctx, mass: mass, p: make([]float64, t.Points.Dim())}
		w.visit(parts[task], othersOf(tree, parts[task]))
		return ctx.Err()
	})
}

// divide cuts a tree into subtrees that are each one parallel task. It also returns the
// nodes above those subtrees, level by level from the root. An empty tree has neither.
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
	ctx  context.Context
	mass spatial.Mass
	p    []float64

	// The following fields describe the leaf whose neighbours are being counted.
	leaf *spatial.Node
	box  spatial.Box
	open uint64                 // its points that are not yet known to be core points
	all  int64                  // the mass found within eps of all its points
	held [spatial.MaxLeaf]int64 // the further mass found for each point
}

// visit marks the core points under node. The rest of the tree is under the
// nodes in others, of which the last lies nearest.
func (w *coreWalk) visit(node int32, others []int32) {
	switch n := &w.Nodes[node]; {
	case w.mass.Of(n.Lo, n.Hi) >= w.mass.Need && w.Box(node).Diagonal() <= w.limit:
		for leaf := range w.Leaves(node) {
			w.core[leaf] = w.Nodes[leaf].All()
		}
	case n.Leaf():
		w.leaf, w.box, w.open, w.all, w.held = n, w.Box(node), n.All(), 0, [spatial.MaxLeaf]int64{}
		w.count(node, w.open)
		for i := len(others) - 1; i >= 0 && w.open != 0; i-- {
			w.count(others[i], w.open)
		}
		w.core[node] = n.All() &^ w.open
	case w.ctx.Err() == nil:
		others = append(others, n.Left+1)
		w.visit(n.Left, others)
		others[len(others)-1] = n.Left
		w.visit(n.Left+1, others)
	}
}

// count adds the points under node to the neighbours of the leaf's open points. The
// caller knows that only the points in set can be within eps of node.
func (w *coreWalk) count(node int32, set uint64) {
	n, box := &w.Nodes[node], w.Box(node)
	mass := w.mass.Of(n.Lo, n.Hi)
	set &= w.open
	if set == 0 || mass == 0 {
		return
	}
	switch near, far := w.box.Range(box); {
	case near > w.limit:
	case far <= w.limit:
		w.all += mass
		for i := range members(w.open) {
			w.credit(i, 0)
		}
	case n.Leaf():
		for i := range members(w.Near(box, w.leaf, set, w.limit)) {
			w.credit(i, w.mass.OfSet(n, w.Within(w.Points.At(int(w.leaf.Lo+i), w.p), n, w.limit)))
		}
	default:
		set = w.Near(box, w.leaf, set, w.limit)
		if set != 0 {
			nearer, farther, _ := n.Sides(w.Points.At(int(w.leaf.Lo+lowest(set)), w.p))
			w.count(nearer, set)
			w.count(farther, set)
		}
	}
}

func (w *coreWalk) credit(i int32, mass int64) {
	w.held[i] += mass
	if w.all+w.held[i] >= w.mass.Need {
		w.open &^= 1 << i
	}
}

// othersOf returns the siblings of a node's ancestors, from the root down, and then the
// node's own sibling. Together they hold all points outside the node.
func othersOf(t *spatial.Tree, node int32) []int32 {
	others := make([]int32, 0, 64) // with room for the walk below
	for at := int32(0); at != node; {
		towards, other := t.Nodes[at].Left, t.Nodes[at].Left+1
		if t.Nodes[node].Lo >= t.Nodes[other].Lo {
			towards, other = other, towards
		}
		at, others = towards, append(others, other)
	}
	return others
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
