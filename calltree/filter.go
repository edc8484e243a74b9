package calltree

import (
	"slices"

	"github.com/perfwarp/perfwarp"
)

// Filter returns the profile of the selected nodes alone. The children of a
// dropped node move up to the nearest kept ancestor or become roots, and
// siblings of one name merge. Exclusive values combine by their rule. Inclusive values
// are combined anew from their exclusive form, so they cover only what was kept. A value
// that has no right answer then is absent, with a warning.
func (p *Profile) Filter(s Selection) (*Profile, error) {
	kept, err := p.Select(s)
	if err != nil {
		return nil, err
	}
	t := p.Tree
	cut := t.ascend(kept.clone().apply(opXor, t.all()), t.all())
	g := t.squash(kept, false)
	return p.reshape(g, g, cut), nil
}

// Collapse is like Filter, except that the cost of a dropped node goes to its
// nearest kept ancestor, as if the frame had been inlined. Only cost with no
// kept node above it is lost.
func (p *Profile) Collapse(s Selection) (*Profile, error) {
	kept, err := p.Select(s)
	if err != nil {
		return nil, err
	}
	g := p.Tree.squash(kept, true)
	return p.reshape(g, g.only(kept), Set{}), nil
}

// Keep is like Filter, except that values stay as they are stored. An inclusive one thus
// still covers the nodes that were dropped below it.
func (p *Profile) Keep(s Selection) (*Profile, error) {
	kept, err := p.Select(s)
	if err != nil {
		return nil, err
	}
	q := p.move(p.Tree.squash(kept, false))
	q.warnOfLosses()
	return q, nil
}

// Sorted returns p with the siblings in the order of their names. An ordered
// tree becomes a merged one.
func (p *Profile) Sorted() *Profile {
	b := Builder{SortByName: true}
	return p.move(b.finish(b.addTree(p.Tree)))
}

// A mapping takes the nodes of one tree to those of another.
type mapping struct {
	tree *Tree
	to   []int32 // -1 for a node whose values are dropped
}

// squash builds the tree of the kept nodes. With inline, the values of a dropped node go to its
// nearest kept ancestor.
func (t *Tree) squash(kept Set, inline bool) mapping {
	var b Builder
	child := b.Child
	if t.ordered {
		child, b.ordered = b.Next, true
	}
	frames := b.internFrames(t)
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

// internFrames interns the frames of t.
func (b *Builder) internFrames(t *Tree) []FrameID {
	ids := make([]FrameID, len(t.frames))
	for i, f := range t.frames {
		ids[i] = b.Frame(f)
	}
	return ids
}

// addTree adds every path of t, and returns where each node went.
func (b *Builder) addTree(t *Tree) []Ref {
	frames, refs := b.internFrames(t), make([]Ref, t.Len())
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

// only returns the mapping that drops all but some nodes.
func (g mapping) only(kept Set) mapping {
	to := slices.Clone(g.to)
	for node := range to {
		if !kept.Has(node) {
			to[node] = -1
		}
	}
	return mapping{g.tree, to}
}

// carry combines the values that go to one node.
func (g mapping) carry(m Metric) Metric {
	l, moved := m.combiner(), m.withValues(absent(g.tree.Len()))
	if m.Weights != nil {
		moved.Weights = absent(g.tree.Len())
	}
	for node, to := range g.to {
		if to >= 0 {
			moved.set(int(to), l.combine(moved.cell(int(to)), m.cell(node)))
		}
	}
	moved.ByRank = moveRanks(m.ByRank, g.to)
	moved.updateFromRanks()
	return moved
}

// along returns a profile with the tree and the attributes that g gives.
func (p *Profile) along(g mapping) *Profile {
	var attributes attributeTable
	attributes.add(p.Attributes, g.to)
	q := p.onTree(g.tree)
	q.Attributes = attributes.list(g.tree.Len(), nil)
	return q
}

// move returns the profile on the new tree of g, with every metric as it is stored.
func (p *Profile) move(g mapping) *Profile {
	q := p.along(g)
	for _, m := range p.Metrics {
		q.Metrics = append(q.Metrics, g.carry(m))
	}
	q.rederive()
	return q
}

// reshape moves every metric to a new tree. It moves the exclusive values by the mapping
// costs, and then sums an inclusive metric up again. An inclusive metric that has no exclusive
// form is moved as it is stored, by the mapping nodes. Its values are then lost at the nodes
// in cut, whose subtrees do not stay whole.
func (p *Profile) reshape(costs, nodes mapping, cut Set) *Profile {
	q := p.along(nodes)
	for _, m := range p.Metrics {
		own, err := p.form(m, false)
		var moved Metric
		switch {
		case m.Formula != "":
		case !m.Inclusive:
			moved = costs.carry(m)
		case err == nil && own.OverRegions != Same && (own.commutes() || len(own.ByRank) > 0):
			moved = costs.tree.otherForm(costs.carry(own))
		default:
			moved = nodes.carry(m.convert(func(_ combiner, cells []cell) []cell { return lose(cells, cut) }))
		}
		m.Values, m.Weights, m.ByRank = moved.Values, moved.Weights, moved.ByRank
		q.Metrics = append(q.Metrics, m)
	}
	q.rederive()
	q.warnOfLosses()
	return q
}

// lose marks the values at some nodes as lost.
func lose(cells []cell, nodes Set) []cell {
	for node := range nodes.Nodes() {
		if !cells[node].absent() {
			cells[node] = lostCell
		}
	}
	return cells
}

// warnOfLosses tells why each metric that has lost a value has none there.
func (p *Profile) warnOfLosses() {
	for _, m := range p.Metrics {
		if m.Formula != "" || !slices.ContainsFunc(m.Values, isLost) {
			continue
		}
		w := perfwarp.Warning{Count: 1, Message: m.refuse("value where regions were merged or dropped").Error()}
		if !slices.Contains(p.Warnings, w) {
			p.Warnings = append(p.Warnings, w)
		}
	}
}
