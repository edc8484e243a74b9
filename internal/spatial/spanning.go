package spatial

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// An Edge joins two points, by their indices in the original set.
type Edge struct {
	A, B   int32
	Length float64
}

// SpanningTree returns the n-1 edges, shortest first, of a minimum spanning tree under
// the mutual reachability distance. That is the largest of the distance between two
// points and their two core distances. The edges up to eps therefore join exactly the
// core points of each DBSCAN cluster at that eps (Campello, Moulavi and Sander, 2013).
// If core is nil, the tree is the Euclidean one.
//
// It uses Borůvka's algorithm, on one core: in each round, every component finds its
// shortest edge to another component. Ties may close a cycle, but only a cycle of equal
// edges, so leaving any of them out keeps the tree minimal.
func (t *Tree) SpanningTree(ctx context.Context, core []float64) ([]Edge, error) {
	f := newForest(t, core)
	edges := make([]Edge, 0, max(t.Len()-1, 0))
	for len(edges) < cap(edges) {
		f.startRound()
		if err := f.findExits(ctx); err != nil {
			return nil, err
		}
		for slot, e := range f.exit {
			if f.owner[slot] == int32(slot) && f.sets.Join(e.A, e.B) {
				if e.Length == farthest {
					e.Length = math.Inf(1)
				}
				edges = append(edges, Edge{t.Index[e.A], t.Index[e.B], Root(e.Length)})
			}
		}
	}
	slices.SortFunc(edges, func(a, b Edge) int { return cmp.Compare(a.Length, b.Length) })
	return edges, nil
}

const (
	none     = -1
	farthest = math.MaxFloat64 // stands for an infinite core distance, so that a search still finds it
)

// A forest is the state of Borůvka's algorithm between rounds. Points are identified by
// their slots, and all lengths are squared.
type forest struct {
	*Tree
	sets Sets

	// These are indexed by slot.
	core    []float64
	owner   []int32   // the component at the start of the round
	exit    []Edge    // at the representative of a component, its shortest outgoing edge so far
	floor   []float64 // no edge from the point to another component is shorter
	partner []int32   // the far end of an edge as short as floor, or none

	// These are indexed by node.
	leastCore []float64 // the lowest core distance under the node
	soleOwner []int32   // the component of all its points, or none if there are several

	squares [MaxLeaf]float64
}

func newForest(t *Tree, core []float64) *forest {
	n := t.Len()
	f := &forest{
		Tree: t, sets: NewSets(n),
		core: make([]float64, n), owner: make([]int32, n), exit: make([]Edge, n), partner: slices.Repeat([]int32{none}, n),
		leastCore: make([]float64, len(t.Nodes)), soleOwner: make([]int32, len(t.Nodes)),
	}
	if core != nil {
		for slot, i := range t.Index {
			f.core[slot] = min(core[i]*core[i], farthest)
		}
	}
	f.floor = slices.Clone(f.core)
	for i, n := range slices.Backward(t.Nodes) {
		switch {
		case !n.Leaf():
			f.leastCore[i] = min(f.leastCore[n.Left], f.leastCore[n.Left+1])
		case n.Len() > 0:
			f.leastCore[i] = slices.Min(f.core[n.Lo:n.Hi])
		}
	}
	return f
}

// startRound records the component of each point, and gives each component the best edge
// that is known from earlier rounds.
func (f *forest) startRound() {
	for slot := range f.owner {
		f.owner[slot] = f.sets.Find(int32(slot))
		f.exit[slot].Length = math.Inf(1)
	}
	for slot, partner := range f.partner {
		if partner == none {
			continue
		}
		if owner := f.owner[slot]; f.owner[partner] == owner {
			f.partner[slot] = none
		} else if f.floor[slot] < f.exit[owner].Length {
			f.exit[owner] = Edge{int32(slot), partner, f.floor[slot]}
		}
	}
	for i, n := range slices.Backward(f.Nodes) {
		owners := f.soleOwner[n.Left:][:min(2, len(f.Nodes))]
		if n.Leaf() {
			owners = f.owner[n.Lo:n.Hi]
		}
		f.soleOwner[i] = owners[0]
		if slices.ContainsFunc(owners, func(o int32) bool { return o != owners[0] }) {
			f.soleOwner[i] = none
		}
	}
}

// findExits searches from each point that might improve on its component's shortest
// outgoing edge.
func (f *forest) findExits(ctx context.Context) error {
	s := exitSearch{forest: f, p: make([]float64, f.dim)}
	for slot, owner := range f.owner {
		if slot%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		exit := &f.exit[owner]
		if f.floor[slot] >= exit.Length {
			continue
		}
		f.Points.At(slot, s.p)
		s.from, s.least, s.best, s.to = owner, f.floor[slot], exit.Length, none
		s.visit(0)
		f.floor[slot], f.partner[slot] = s.best, s.to
		if s.to != none {
			*exit = Edge{int32(slot), s.to, s.best}
		}
	}
	return nil
}

// An exitSearch looks for the shortest edge from p to another component.
type exitSearch struct {
	*forest
	p     []float64
	from  int32   // the component of p
	to    int32   // the slot at the far end of the best edge, or none
	least float64 // a lower bound on the length, at which the search can stop
	best  float64 // the length to beat
}

func (s *exitSearch) visit(node int32) {
	if s.soleOwner[node] == s.from || s.leastCore[node] >= s.best {
		return
	}
	n := &s.Nodes[node]
	if n.Leaf() {
		s.scan(n)
		return
	}
	near, far, plane := n.Sides(s.p)
	if s.Box(near).Gap(s.p) < s.best {
		s.visit(near)
	}
	if plane < s.best && s.least < s.best && s.Box(far).Gap(s.p) < s.best {
		s.visit(far)
	}
}

func (s *exitSearch) scan(leaf *Node) {
	for i, square := range s.Squares(s.p, leaf, &s.squares) {
		if slot := leaf.Lo + int32(i); square < s.best && s.owner[slot] != s.from {
			if length := max(square, s.least, s.core[slot]); length < s.best {
				s.best, s.to = length, slot
			}
		}
	}
}
