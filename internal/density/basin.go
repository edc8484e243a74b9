package density

import (
	"context"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// groups partitions the points into disjoint sets, and lists the members of each.
type groups struct {
	sets    spatial.Sets
	members [][]int32 // indexed by the representative of a set
}

func singletons(n int) *groups {
	g := &groups{spatial.NewSets(n), make([][]int32, n)}
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
		g.members[i] = all[i : i+1 : i+1]
	}
	return g
}

// of returns the members of the group that holds point i.
func (g *groups) of(i int32) []int32 { return g.members[g.sets.Find(i)] }

func (g *groups) together(i, j int32) bool { return g.sets.Find(i) == g.sets.Find(j) }

func (g *groups) join(i, j int32) {
	a, b := g.sets.Find(i), g.sets.Find(j)
	if !g.sets.Join(a, b) {
		return
	}
	large, small := g.members[a], g.members[b]
	if len(large) < len(small) {
		large, small = small, large
	}
	g.members[a], g.members[b] = nil, nil
	g.members[g.sets.Find(a)] = append(large, small...)
}

func (g *groups) count() (n int) {
	for _, members := range g.members {
		n += min(len(members), 1)
	}
	return n
}

func (g *groups) labels() []int32 {
	labels := make([]int32, len(g.members))
	for i := range labels {
		labels[i] = g.sets.Find(int32(i))
	}
	return labels
}

// peaks labels each point by its peak of density. A label is the index of some point of
// the peak. If rough is set, it returns too many peaks rather than too few, for a caller
// that will join some.
//
// Chance seldom produces a valley with even a fair part of the usual evidence, and
// hardly ever several. So if there are several such valleys, as among small groups that
// touch, they are all accepted.
func (g *graph) peaks(ctx context.Context, rough bool) ([]int32, error) {
	const fairly = 0.6 // as a fraction of the usual evidence
	edges, err := g.tree.SpanningTree(ctx, g.core)
	if err != nil {
		return nil, err
	}
	basins, passes := findBasins(g, edges)
	shares := []float64{fairly, 1}
	switch {
	case rough:
		err := joinOverShallowPasses(ctx, g, basins, passes, fairly, false)
		return basins.labels(), err
	case g.set.Dim() == 1: // On a line, one chance gap makes a valley.
		shares = shares[1:]
	}
	var labels []int32
	lenient := 0.0
	for _, share := range shares {
		if err := joinOverShallowPasses(ctx, g, basins, passes, share, g.set.Dim() > 1); err != nil {
			return nil, err
		}
		if g.set.Dim() == 2 {
			joinNecks(g, basins, passes)
		}
		if g.set.Dim() > 1 {
			joinCurves(g, basins, passes)
		}
		// The lenient result stands if it has at least two more clusters than the strict
		// one. It needs more where there are more clusters for chance to cut.
		if count := float64(basins.count()); lenient < 1.2+1.3*count {
			labels, lenient = basins.labels(), count
		}
	}
	return labels, nil
}

// findBasins groups the points into basins, one around each local peak of density. It
// lets eps grow along the edges of the spanning tree, as DBSCAN would, but keeps two
// groups apart if each is large enough to be a cluster by then. The edges between basins
// are called passes, as between mountains. They are returned densest first.
func findBasins(g *graph, edges []spatial.Edge) (basins *groups, passes []spatial.Edge) {
	basins = singletons(g.set.Len())
	for _, e := range edges {
		// Many edges tie at a point's own core distance, and the tree may hold any of
		// them. So a single point joins its nearest denser neighbour instead.
		for _, i := range [2]int32{e.A, e.B} {
			if len(basins.of(i)) == 1 {
				basins.join(i, g.nearestDenser(i))
			}
		}
		switch {
		case basins.together(e.A, e.B):
		case min(len(basins.of(e.A)), len(basins.of(e.B))) < g.k:
			basins.join(e.A, e.B)
		default:
			passes = append(passes, e)
		}
	}
	return basins, passes
}

// joinOverShallowPasses joins the groups on the two sides of each pass, unless the pass
// lies in a valley that has the given fraction of the usual evidence. If curves is set,
// it also joins them where the pass may lie on a thin curve. Whenever a group grows, its
// other passes are tested again.
func joinOverShallowPasses(ctx context.Context, g *graph, basins *groups, passes []spatial.Edge, share float64, curves bool) error {
	valleys := newValleyTest(g.set)
	tried := make([]int, len(passes)) // how many points the two groups had then
	for joined := true; joined; {
		joined = false
		for p, pass := range passes {
			a, b := basins.of(pass.A), basins.of(pass.B)
			if basins.together(pass.A, pass.B) || tried[p] == len(a)+len(b) {
				continue
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			tried[p] = len(a) + len(b)
			if !g.farAbove(pass, a, b) && (!valleys.parts(a, b, pass, share*g.neededEvidence(a, b)) || curves && g.onCurve(pass, a, b)) {
				basins.join(pass.A, pass.B)
				joined = true
			}
		}
	}
	return nil
}
