package dbscan

import "github.com/perfwarp/perfwarp/internal/spatial"

// A borderSearch labels the points of a tree, a leaf at a time.
type borderSearch struct {
	*Labeler
	tree *spatial.Tree

	// The following fields describe the leaf that is being labelled.
	leaf       *spatial.Node
	box        spatial.Box
	nearby     []rival    // the nodes of core points that may reach its points
	inReach    labelRange // the labels of those core points
	covered    bool       // whether one of those nodes reaches all its points
	byDistance bool       // whether distances decide, and not labels alone

	p       []float64
	squares [spatial.MaxLeaf]float64
}

// A rival is a node of core points that competes for the points of the leaf. Its set has
// a bit for each point that it may reach.
type rival struct {
	node int32
	set  uint64
}

// A claim is a core point's offer of its label to a border point. The nearest claim
// wins, and the lowest label breaks a tie.
type claim struct {
	square float64 // their squared distance, or eps squared if distances do not decide
	label  int32
}

func (c claim) beats(d claim) bool {
	return c.square < d.square || c.square == d.square && c.label < d.label
}

// label labels those points of a leaf that have a bit in set. It stores each label at
// the point's index in the input.
func (s *borderSearch) label(node int32, set uint64, labels []int32) {
	if set == 0 {
		return
	}
	leaf := &s.tree.Nodes[node]
	s.leaf, s.box, s.nearby, s.inReach, s.covered = leaf, s.tree.Box(node), s.nearby[:0], noLabels, false
	s.gather(0, set, max(s.box.Diagonal(), s.cores.limit))
	contested := s.inReach.least < s.inReach.most
	s.byDistance = contested && s.border == NearestCore

	start := claim{s.cores.limit, noLabels.least}
	if s.covered && !contested {
		start.label, s.nearby = s.inReach.least, s.nearby[:0]
	}
	var best [spatial.MaxLeaf]claim
	for i := range members(set) {
		best[i] = start
	}
	open := set
	for _, other := range s.nearby {
		for i := range members(open & other.set) {
			s.tree.Points.At(int(leaf.Lo+i), s.p)
			s.visit(other.node, &best[i])
			if !s.byDistance && best[i].label == s.inReach.least {
				open &^= 1 << i
			}
		}
	}
	for i := range members(set) {
		if best[i].label == noLabels.least {
			best[i].label = Noise
		}
		labels[s.tree.Index[leaf.Lo+i]] = best[i].label
	}
}

// gather lists the rivals under node for a set of points. It does not descend into
// nodes whose squared diagonal is at most diagonal, so the list stays short however
// dense the core points are.
func (s *borderSearch) gather(node int32, set uint64, diagonal float64) {
	if s.ranges[node] == noLabels {
		return
	}
	n, box := &s.cores.Nodes[node], s.cores.Box(node)
	near, far := s.box.Range(box)
	if near > s.cores.limit {
		return
	}
	set = s.tree.Near(box, s.leaf, set, s.cores.limit)
	switch {
	case set == 0:
	case n.Leaf() || box.Diagonal() <= diagonal:
		s.nearby, s.inReach = append(s.nearby, rival{node, set}), s.inReach.union(s.ranges[node])
		s.covered = s.covered || far <= s.cores.limit
	default:
		s.gather(n.Left, set, diagonal)
		s.gather(n.Left+1, set, diagonal)
	}
}

// visit replaces best with any better claim on s.p from the core points under node.
func (s *borderSearch) visit(node int32, best *claim) {
	r := s.ranges[node]
	if r == noLabels || !s.claim(s.cores.Box(node).Gap(s.p), r.least).beats(*best) {
		return
	}
	switch n := &s.cores.Nodes[node]; {
	case !n.Leaf():
		near, far, _ := n.Sides(s.p)
		s.visit(near, best)
		s.visit(far, best)
	case s.byDistance:
		for i, square := range s.cores.Squares(s.p, n, &s.squares) {
			if c := (claim{square, s.labels[int(n.Lo)+i]}); c.beats(*best) && c.label != Noise {
				*best = c
			}
		}
	default:
		for i := range members(s.cores.core[node] & s.cores.Within(s.p, n, s.cores.limit)) {
			best.label = min(best.label, s.labels[n.Lo+i])
			if best.label == r.least {
				break
			}
		}
	}
}

func (s *borderSearch) claim(square float64, label int32) claim {
	if !s.byDistance {
		square = max(square, s.cores.limit)
	}
	return claim{square, label}
}
