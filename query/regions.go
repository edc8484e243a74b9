package query

import "github.com/perfwarp/perfwarp/calltree"

// A regionUnion gathers the paths of many trees.
type regionUnion struct {
	builder calltree.Builder
	refs    []calltree.Ref // scratch: by node, where its children go
}

// add adds the kept nodes of a tree, each below its nearest kept ancestor.
func (u *regionUnion) add(t *calltree.Tree, kept func(node int) bool) {
	u.refs = u.refs[:0]
	for node := range t.Len() {
		ref := calltree.Top
		if parent := t.Parent(node); parent >= 0 {
			ref = u.refs[parent]
		}
		if kept(node) {
			ref = u.builder.Child(ref, u.builder.Name(t.Name(node)))
		}
		u.refs = append(u.refs, ref)
	}
}

func everyNode(int) bool { return true }

// tree returns the union with siblings sorted, so that the order of adding does not show.
func (u *regionUnion) tree() *calltree.Tree {
	u.builder.SortByName = true
	return u.builder.Profile().Tree
}

func addNames(to, from *calltree.Names) {
	for label := range from.Labels() {
		to.AddLabel(label)
	}
}
