package density

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// Shares of the weight.
const (
	// Apart makes a cluster of points on an island of their own, however few they are.
	Apart = 0.001
	// heavy is where the weight of a cluster counts for more than its points.
	heavy = 0.005
)

// islands divide weighted points by plain distance. A few long bursts can hold
// most of a run's time, and are too few for any test of density. Each thread also
// repeats its own bursts closely, which looks like more evidence than it is. So
// among heavy groups distance decides, unless a valley is beyond doubt.
type islands struct {
	*graph
	shares []float64      // of the weight, by point
	of     []int32        // the island of each point
	links  []spatial.Edge // within islands, shortest first
}

// findIslands returns nil if the points have no weight. A gap parts two islands if
// it is wide both for the points' range and for the heavier island's own spacing.
func findIslands(ctx context.Context, g *graph, weights []float64) (*islands, error) {
	const (
		resolution = 0.025 // of the range, as the eps that analysts give ClusteringSuite
		spacings   = 6
	)
	total := floats.Sum(weights)
	if total == 0 {
		return nil, nil
	}
	edges, err := g.tree.SpanningTree(ctx, nil)
	if err != nil {
		return nil, err
	}
	s := &islands{graph: g, shares: make([]float64, len(weights)), of: make([]int32, len(weights))}
	// An island's spacing is the mean length of its links, by the weight that each brought in.
	type island struct{ share, linked, length float64 }
	all := make([]island, len(weights))
	for i, w := range weights {
		s.shares[i] = w / total
		all[i].share = s.shares[i]
	}
	sets := spatial.NewSets(len(weights))
	for _, e := range edges {
		a, b := all[sets.Find(e.A)], all[sets.Find(e.B)]
		if a.share < b.share {
			a, b = b, a
		}
		if e.Length <= resolution*g.extent || e.Length*a.linked < spacings*a.length {
			sets.Join(e.A, e.B)
			all[sets.Find(e.A)] = island{a.share + b.share, a.linked + b.linked + b.share, a.length + b.length + b.share*e.Length}
			s.links = append(s.links, e)
		}
	}
	for i := range s.of {
		s.of[i] = sets.Find(int32(i))
	}
	return s, nil
}

// apply changes labels so that heavy groups follow the islands, and slight ones do
// not clutter them. It leaves gaps in the clusters' numbers.
func (s *islands) apply(labels []int32) {
	if s == nil {
		return
	}
	s.split(labels)
	n := int(slices.Max(labels)) + 1
	clusters, shares := &groups{spatial.NewSets(n), make([][]int32, n)}, make([]float64, n)
	for i, label := range labels {
		if label != Noise {
			clusters.members[label] = append(clusters.members[label], int32(i))
			shares[label] += s.shares[i]
		}
	}
	borders := s.borders(labels)
	s.uniteHeavy(clusters, shares, borders)
	s.absorbSlight(clusters, shares, borders)
	for i, label := range labels {
		if label != Noise {
			labels[i] = clusters.sets.Find(label)
		}
	}
}

// split makes a cluster of each part of a cluster, or of the noise, that lies on an
// island of its own and weighs enough. Other parts stay with the part that has most points.
func (s *islands) split(labels []int32) {
	type part struct{ label, island int32 }
	shares, sizes, main := map[part]float64{}, map[part]int{}, map[int32]part{}
	for i, label := range labels {
		p := part{label, s.of[i]}
		shares[p] += s.shares[i]
		sizes[p]++
		if most, ok := main[label]; !ok || sizes[p] > sizes[most] {
			main[label] = p
		}
	}
	apart := func(p part) bool {
		if p.label != Noise {
			return shares[p] >= Apart && p != main[p.label]
		}
		// Much background can weigh much too, by its mere number.
		return shares[p] >= heavy && (sizes[p] <= s.k || shares[p]*float64(len(labels)) > 2*float64(sizes[p]))
	}
	next, ids := slices.Max(labels)+1, map[part]int32{}
	for i, label := range labels {
		p := part{label, s.of[i]}
		if !apart(p) {
			continue
		}
		if _, ok := ids[p]; !ok {
			ids[p] = next
			next++
		}
		labels[i] = ids[p]
	}
}

// A border is the shortest link between two clusters on one island.
type border struct {
	a, b int32
	link spatial.Edge
}

// borders returns them shortest first.
func (s *islands) borders(labels []int32) (all []border) {
	seen := map[[2]int32]bool{}
	for _, e := range s.links {
		a, b := min(labels[e.A], labels[e.B]), max(labels[e.A], labels[e.B])
		if a != Noise && a != b && !seen[[2]int32{a, b}] {
			all, seen[[2]int32{a, b}] = append(all, border{a, b, e}), true
		}
	}
	return all
}

// uniteHeavy joins heavy clusters across each border that is not a valley of six standard deviations.
func (s *islands) uniteHeavy(clusters *groups, shares []float64, borders []border) {
	valleys := newValleyTest(s.set)
	for _, b := range borders {
		if min(shares[b.a], shares[b.b]) >= heavy && !clusters.together(b.a, b.b) &&
			!valleys.parts(clusters.of(b.a), clusters.of(b.b), b.link, 6*6) {
			clusters.join(b.a, b.b)
		}
	}
}

// absorbSlight joins a cluster with little weight and under a hundredth of the points
// to its nearest neighbour. Counters are so exact that short bursts form hundreds of those.
func (s *islands) absorbSlight(clusters *groups, shares []float64, borders []border) {
	slight := func(label int32) bool {
		return shares[clusters.sets.Find(label)] < heavy && 100*len(clusters.of(label)) < len(s.shares)
	}
	for _, b := range borders {
		if !clusters.together(b.a, b.b) && (slight(b.a) || slight(b.b)) {
			share := shares[clusters.sets.Find(b.a)] + shares[clusters.sets.Find(b.b)]
			clusters.join(b.a, b.b)
			shares[clusters.sets.Find(b.a)] = share
		}
	}
}
