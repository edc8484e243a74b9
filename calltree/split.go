package calltree

import (
	"maps"
	"slices"
)

// PartsKey is in the metadata of a profile that holds several runs or snapshots, each
// below a root of its own. Its value says what they are. Package query takes each for a
// profile.
const PartsKey = "profile.parts"

// Split returns the profile below each root, without that root. The attributes of the
// root become its metadata.
func (p *Profile) Split() []*Profile {
	var parts []*Profile
	for root := range p.Tree.Children(-1) {
		from, to := root+1, p.Tree.End(root)
		parents := slices.Clone(p.Tree.parent[from:to])
		for i := range parents {
			parents[i] -= int32(from)
		}
		q := p.onTree(newTree(p.Tree.frames, p.Tree.frame[from:to], parents, p.Tree.ordered))
		q.Metadata = maps.Collect(maps.All(p.Metadata))
		delete(q.Metadata, PartsKey)
		for _, a := range p.Attributes {
			if a.Values[root] != "" {
				q.Metadata[a.Name] = a.Values[root]
			} else {
				q.Attributes = append(q.Attributes, Attribute{a.Name, a.Values[from:to]})
			}
		}
		for _, m := range p.Metrics {
			q.Metrics = append(q.Metrics, m.slice(from, to))
		}
		parts = append(parts, q)
	}
	return parts
}

// slice returns the metric of a range of nodes, which are numbered anew from 0.
func (m Metric) slice(from, to int) Metric {
	part := m.withValues(m.Values[from:to:to])
	if m.Weights != nil {
		part.Weights = m.Weights[from:to:to]
	}
	first, _ := slices.BinarySearchFunc(m.ByRank, from, func(v RankValue, node int) int { return v.Node - node })
	for _, v := range m.ByRank[first:] {
		if v.Node >= to {
			break
		}
		v.Node -= from
		part.ByRank = append(part.ByRank, v)
	}
	return part
}
