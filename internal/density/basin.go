package density

import (
	"context"

	"github.com/perfwarp/perfwarp/internal/spatial"
)

// groups divide the points, and know their members.
type groups struct {
	sets    spatial.Sets
	members [][]int32 // by the name of a set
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

func (g *groups) labels() []int32 {
	labels := make([]int32, len(g.members))
	for i := range labels {
		labels[i] = g.sets.Find(int32(i))
	}
	return labels
}

// findBasins lets eps grow along the edges of the spanning tree, as DBSCAN would,
// but keeps two groups apart if each is a cluster by then. The edges between
// those are the passes, which it returns from the densest on.
func findBasins(g *graph, edges []spatial.Edge) (basins *groups, passes []spatial.Edge) {
	basins = singletons(g.set.Len())
	for _, e := range edges {
		// Many edges tie at a point's own core distance, and the tree has any of them.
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

// joinOverShallowPasses joins the groups on both sides of each pass that does not
// lie in a true valley. Whenever a group grows, its other passes are tried again.
func joinOverShallowPasses(ctx context.Context, g *graph, basins *groups, passes []spatial.Edge) error {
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
			if !g.farAbove(pass, a, b) && !valleys.parts(a, b, pass, g.neededEvidence(a, b)) {
				basins.join(pass.A, pass.B)
				joined = true
			}
		}
	}
	return nil
}
