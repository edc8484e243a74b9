package dbscan

import (
	"cmp"
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A node that has no delegate has one of these values in its place.
const (
	coreless = -1 // The node has no core points.
	mixed    = -2 // Its core points are not known to be linked.
)

// A linker joins core points that are within eps of each other, from the leaves up. Once
// all core points of a node are linked, one of them, the delegate, stands for them all,
// so a single close pair is enough to link two such nodes. The work under a node touches
// only that node's points and descendants, so subtrees need no locks.
type linker struct {
	*coreTree
	ctx      context.Context
	sets     spatial.Sets // disjoint sets of slots, which are positions in the tree
	delegate []int32      // by node
	p        []float64
}

// link returns by slot the cluster of each core point, and the number of clusters.
func (t *coreTree) link(ctx context.Context) (labels []int32, clusters int, err error) {
	shared := linker{t, ctx, make(spatial.Sets, t.Len()), make([]int32, len(t.Nodes)), nil}
	each := func(nodes []int32, f func(*linker, int32)) error {
		return parallel.Each(ctx, len(nodes), func(task int) error {
			l := shared
			l.p = make([]float64, t.Points.Dim())
			f(&l, nodes[task])
			return ctx.Err()
		})
	}
	parts, levels := divide(t.Tree)
	if err := each(parts, (*linker).linkSubtree); err != nil {
		return nil, 0, err
	}
	for _, level := range slices.Backward(levels) {
		if err := each(level, (*linker).linkChildren); err != nil {
			return nil, 0, err
		}
	}
	return shared.number()
}

func (l *linker) linkSubtree(node int32) {
	n := &l.Nodes[node]
	if n.Leaf() {
		l.flood(node)
		return
	}
	l.linkSubtree(n.Left)
	l.linkSubtree(n.Left + 1)
	l.linkChildren(node)
}

// flood groups the core points of one leaf into connected sets, by a flood fill.
func (l *linker) flood(node int32) {
	leaf := &l.Nodes[node]
	for rest := l.core[node]; rest != 0; {
		seed := leaf.Lo + lowest(rest)
		front := rest & -rest
		l.sets[seed] = seed
		for rest &^= front; front != 0 && rest != 0; {
			reached := rest & l.Within(l.Points.At(int(leaf.Lo+lowest(front)), l.p), leaf, l.limit)
			for i := range members(reached) {
				l.sets[leaf.Lo+i] = seed
			}
			front, rest = front&(front-1)|reached, rest&^reached
		}
	}
	l.elect(node)
}

func (l *linker) linkChildren(node int32) {
	left := l.Nodes[node].Left
	l.join(left, left+1)
	l.elect(node)
}

// elect brings the delegate of a node up to date.
func (l *linker) elect(node int32) {
	n, delegate := &l.Nodes[node], int32(coreless)
	if !n.Leaf() {
		l.delegate[node] = l.common(l.delegate[n.Left], l.delegate[n.Left+1])
		return
	}
	for i := range members(l.core[node]) {
		if l.sets[n.Lo+i] != delegate {
			delegate = l.common(delegate, n.Lo+i)
			if delegate == mixed {
				break
			}
		}
	}
	l.delegate[node] = delegate
}

// common returns the delegate for the union of two groups of points whose delegates are
// a and b.
func (l *linker) common(a, b int32) int32 {
	switch {
	case a == mixed || b == mixed:
		return mixed
	case a == coreless && b == coreless:
		return coreless
	case a == coreless || b == coreless || l.sets.Find(a) == l.sets.Find(b):
		return l.sets.Find(max(a, b))
	}
	return mixed
}

// join links the core points under node a with those under b.
func (l *linker) join(a, b int32) {
	da, db := l.delegate[a], l.delegate[b]
	if da == coreless || db == coreless || l.common(da, db) != mixed {
		return
	}
	near, far := l.Box(a).Range(l.Box(b))
	if near > l.limit {
		return
	}
	switch na, nb := &l.Nodes[a], &l.Nodes[b]; {
	case far <= l.limit && da != mixed && db != mixed:
		l.sets.Join(da, db)
	case na.Leaf() && nb.Leaf():
		l.joinLeaves(a, b)
	case na.Len() >= nb.Len():
		l.joinChildren(a, b)
	default:
		l.joinChildren(b, a)
	}
}

func (l *linker) joinChildren(parent, other int32) {
	if l.ctx.Err() != nil {
		return
	}
	left := l.Nodes[parent].Left
	l.join(left, other)
	l.join(left+1, other)
	if l.delegate[parent] == mixed {
		l.elect(parent)
	}
}

func (l *linker) joinLeaves(a, b int32) {
	if l.delegate[a] != mixed {
		a, b = b, a // A delegate saves more work in the inner loop.
	}
	na, nb, changed := &l.Nodes[a], &l.Nodes[b], false
	for i := range members(l.Near(l.Box(b), na, l.core[a], l.limit)) {
		reached := l.core[b] & l.Within(l.Points.At(int(na.Lo+i), l.p), nb, l.limit)
		if l.delegate[b] != mixed {
			reached &= -reached
		}
		for j := range members(reached) {
			changed = l.sets.Join(na.Lo+i, nb.Lo+j) || changed
		}
		if reached != 0 && l.delegate[a] != mixed {
			return // both have a delegate, by the swap above
		}
	}
	if changed {
		l.elect(a)
		l.elect(b)
	}
}

// number turns the sets into labels, in place. Clusters are numbered in the order of
// their first points in the input, and points that are not core points become Noise.
func (l *linker) number() (labels []int32, clusters int, err error) {
	labels = l.sets
	var first []int32 // for each set, by a provisional label
	for node := range l.Leaves(0) {
		leaf, core := &l.Nodes[node], l.core[node]
		// Most leaves go whole into a set that has been seen.
		if core != 0 && core == leaf.All() && l.delegate[node] >= 0 && labels[leaf.Lo] != leaf.Lo {
			label, slots := labels[labels[leaf.Lo]], labels[leaf.Lo:leaf.Hi]
			first[label] = min(first[label], slices.Min(l.Index[leaf.Lo:leaf.Hi]))
			for i := range slots {
				slots[i] = label
			}
			continue
		}
		for slot := leaf.Lo; slot < leaf.Hi; slot, core = slot+1, core>>1 {
			switch parent := labels[slot]; {
			case core&1 == 0:
				labels[slot] = Noise
			case parent == slot:
				labels[slot], first = int32(len(first)), append(first, l.Index[slot])
			default: // a parent is a lower slot, so it has its label
				label := labels[parent]
				labels[slot], first[label] = label, min(first[label], l.Index[slot])
			}
		}
	}
	rank := ranks(first)
	return labels, len(first), parallel.Ranges(l.ctx, len(labels), 1<<16, func(lo, hi int) error {
		for i, label := range labels[lo:hi] {
			if label != Noise {
				labels[lo+i] = rank[label]
			}
		}
		return nil
	})
}

// ranks returns, for each of some distinct values, the number of smaller values.
func ranks(values []int32) []int32 {
	order, rank := spatial.NewSets(len(values)), make([]int32, len(values))
	slices.SortFunc(order, func(i, j int32) int { return cmp.Compare(values[i], values[j]) })
	for r, i := range order {
		rank[i] = int32(r)
	}
	return rank
}
