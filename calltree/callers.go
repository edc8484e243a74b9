package calltree

import (
	"math"
	"slices"
)

// Callers returns the inverted profile. Its roots are the frames that have cost
// of their own, and the children of a node are its callers. The inclusive value
// of a root is thus all that its frame spent itself, wherever it was called.
//
// Paths are cut after the given number of levels, if that is positive. One
// level gives the flat profile. Uncut, the result can have as many nodes as all
// paths have frames.
func (p *Profile) Callers(levels int) *Profile {
	t := p.Tree
	if levels <= 0 {
		levels = t.Len()
	}
	var b Builder
	frames, refs := b.internFrames(t), make([]Ref, t.Len())
	for node := range p.costly().Nodes() {
		for up, left := node, levels; up >= 0 && left > 0; up, left = t.Parent(up), left-1 {
			refs[node] = b.Child(refs[node], frames[t.frame[up]])
		}
	}
	g := b.finish(refs)
	return p.reshape(g, g, t.where(func(node int) bool { return levels > 1 || t.End(node) > node+1 }))
}

// costly returns the nodes that have an exclusive value other than 0.
func (p *Profile) costly() Set {
	nodes := p.Tree.none()
	for _, m := range p.Metrics {
		own, err := p.form(m, false)
		if err != nil {
			continue
		}
		nodes.apply(opUnion, p.Tree.where(func(node int) bool { return math.Abs(own.Values[node]) > 0 }))
		for _, v := range own.ByRank {
			if v.Value != 0 {
				nodes.add(v.Node)
			}
		}
	}
	return nodes
}

// HotPath returns the nodes from the costliest root down through each costliest
// child, for as long as that child has more than half of its parent's
// inclusive cost. The empty name stands for the first metric.
func (p *Profile) HotPath(metric string) ([]int, error) {
	m, err := p.Inclusive(metric)
	if err != nil {
		return nil, err
	}
	var path []int
	for node, bar := -1, math.Inf(-1); ; bar = m.Values[node] / 2 {
		parent := node
		for child := range p.Tree.Children(parent) {
			if m.Values[child] > bar {
				node, bar = child, m.Values[child]
			}
		}
		if node == parent {
			return slices.Clip(path), nil
		}
		path = append(path, node)
	}
}
