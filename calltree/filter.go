package calltree

import (
	"fmt"
	"slices"
)

// Filter returns the profile of the selected nodes alone. The children of a
// dropped node move up to the nearest kept ancestor or become roots, and
// siblings of one name merge. Exclusive values add up. Inclusive values are
// summed anew from their exclusive form, so they cover only what was kept.
func (p *Profile) Filter(s Selection) (*Profile, error) {
	kept, err := p.Select(s)
	if err != nil {
		return nil, err
	}
	return p.reshape(p.Tree.squash(kept, false)), nil
}

// Collapse is Filter, except that the cost of a dropped node goes to its
// nearest kept ancestor, as if the frame had been inlined. Only cost with no
// kept node above it is lost.
func (p *Profile) Collapse(s Selection) (*Profile, error) {
	kept, err := p.Select(s)
	if err != nil {
		return nil, err
	}
	return p.reshape(p.Tree.squash(kept, true)), nil
}

// Sorted returns p with the siblings in the order of their names. An ordered
// tree becomes a merged one.
func (p *Profile) Sorted() *Profile {
	b := Builder{SortByName: true}
	return p.move(b.finish(b.graft(p.Tree)))
}

// A mapping takes the nodes of one tree to those of another.
type mapping struct {
	tree *Tree
	to   []int32 // -1 for a node whose values are dropped
}

func (t *Tree) squash(kept Set, inline bool) mapping {
	var b Builder
	child := b.Child
	if t.ordered {
		child, b.ordered = b.Next, true
	}
	frames := b.adopt(t)
	refs := make([]Ref, t.Len()) // of the node or its nearest kept ancestor
	for node, parent := range t.parent {
		if parent >= 0 {
			refs[node] = refs[parent]
		}
		if kept.Has(node) {
			refs[node] = child(refs[node], frames[t.frame[node]])
		}
	}
	for node := range refs {
		if !inline && !kept.Has(node) {
			refs[node] = Top
		}
	}
	return b.finish(refs)
}

// adopt interns the frames of t.
func (b *Builder) adopt(t *Tree) []FrameID {
	ids := make([]FrameID, len(t.frames))
	for i, f := range t.frames {
		ids[i] = b.Frame(f)
	}
	return ids
}

// graft adds every path of t, and returns where each node went.
func (b *Builder) graft(t *Tree) []Ref {
	frames, refs := b.adopt(t), make([]Ref, t.Len())
	for node, parent := range t.parent {
		above := Top
		if parent >= 0 {
			above = refs[parent]
		}
		refs[node] = b.Child(above, frames[t.frame[node]])
	}
	return refs
}

// finish builds the tree, and returns the mapping that refs describe.
func (b *Builder) finish(refs []Ref) mapping { return b.mapping(b.tree(), refs) }

func (b *Builder) mapping(t *Tree, refs []Ref) mapping {
	to := make([]int32, len(refs))
	for node, ref := range refs {
		to[node] = b.number[ref]
	}
	return mapping{t, to}
}

// carry adds up the values that go to one node.
func (g mapping) carry(m Metric) Metric {
	moved := m.with(absent(g.tree.Len()))
	for node, to := range g.to {
		if to >= 0 {
			moved.Values[to] = plus(moved.Values[to], m.Values[node])
		}
	}
	moved.ByRank = moveRanks(m.ByRank, g.to)
	return moved
}

// move carries every metric over as it is stored.
func (p *Profile) move(g mapping) *Profile {
	q := p.on(g.tree)
	for _, m := range p.Metrics {
		q.Metrics = append(q.Metrics, g.carry(m))
	}
	return q
}

// reshape carries the exclusive form of every metric over, and restores the
// form that it had.
func (p *Profile) reshape(g mapping) *Profile {
	q := p.on(g.tree)
	for _, m := range p.Metrics {
		moved := g.carry(p.form(m, false))
		if m.Inclusive {
			moved = g.tree.flip(moved)
		}
		m.Values, m.ByRank = moved.Values, moved.ByRank
		q.Metrics = append(q.Metrics, m)
		if m.Inclusive && m.Statistic != Sum {
			q.warnInexact(m.Name)
		}
	}
	return q
}

func (p *Profile) warnInexact(metric string) {
	w := Warning{Count: 1, Message: fmt.Sprintf("%q is a minimum or maximum over ranks, so its sums over regions are not exact", metric)}
	if !slices.Contains(p.Warnings, w) {
		p.Warnings = append(p.Warnings, w)
	}
}
