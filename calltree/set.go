package calltree

import (
	"iter"
	"math/bits"
	"slices"
)

// A Set holds nodes of one tree. The zero value is empty.
type Set struct {
	words []uint64 // bits past the last node are zero
}

// Has reports whether a node is in s. It is false for -1, the parent of a root.
func (s Set) Has(node int) bool {
	i := uint(node) / 64
	return i < uint(len(s.words)) && s.words[i]>>(uint(node)%64)&1 != 0
}

// Len returns the number of nodes in s.
func (s Set) Len() int {
	n := 0
	for _, w := range s.words {
		n += bits.OnesCount64(w)
	}
	return n
}

// Nodes yields the nodes of s in pre-order.
func (s Set) Nodes() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range s.words {
			for ; w != 0; w &= w - 1 {
				if !yield(64*i + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

func (s Set) add(node int) { s.words[node/64] |= 1 << (node % 64) }

func (s Set) clone() Set { return Set{slices.Clone(s.words)} }

// apply replaces s by the result of a set operator on s and other.
func (s Set) apply(op operator, other Set) Set {
	for i, w := range other.words {
		switch op {
		case opUnion:
			s.words[i] |= w
		case opIntersect:
			s.words[i] &= w
		case opMinus:
			s.words[i] &^= w
		default:
			s.words[i] ^= w
		}
	}
	return s
}

func (t *Tree) none() Set { return Set{make([]uint64, (t.Len()+63)/64)} }

func (t *Tree) all() Set {
	s := t.none()
	for i := range s.words {
		s.words[i] = ^uint64(0) >> max(64*(i+1)-t.Len(), 0)
	}
	return s
}

// where returns the nodes that pass a test.
func (t *Tree) where(test func(node int) bool) Set {
	s := t.none()
	for node := range t.Len() {
		if test(node) {
			s.add(node)
		}
	}
	return s
}

func (t *Tree) childrenOf(s Set) Set {
	return t.where(func(node int) bool { return s.Has(t.Parent(node)) })
}

func (t *Tree) parentsOf(s Set) Set {
	parents := t.none()
	for node := range s.Nodes() {
		if p := t.Parent(node); p >= 0 {
			parents.add(p)
		}
	}
	return parents
}

// descend adds to s each descendant that can be reached through nodes of within alone.
func (t *Tree) descend(s, within Set) Set {
	for node := range within.Nodes() {
		if s.Has(t.Parent(node)) {
			s.add(node)
		}
	}
	return s
}

// ascend adds to s each ancestor that can be reached through nodes of within alone.
func (t *Tree) ascend(s, within Set) Set {
	for node := t.Len() - 1; node >= 0; node-- {
		if p := t.Parent(node); s.Has(node) && within.Has(p) {
			s.add(p)
		}
	}
	return s
}

func (t *Tree) outermost(s Set) Set {
	outer, covered := t.none(), 0
	for node := range s.Nodes() {
		if node >= covered {
			outer.add(node)
			covered = t.End(node)
		}
	}
	return outer
}
