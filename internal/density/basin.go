package density

import (
	"context"
	"math"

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

// The evidence that makes a valley true, as the square of a normal deviate.
const (
	// usualEvidence is set so that chance cuts one blob, or even noise, about once in a hundred sets.
	usualEvidence = 12
	// weightedEvidence is lower, as the islands rejoin what matters and was cut by chance.
	weightedEvidence = 9
	// stepEvidence is what a step in density between the two sides counts for.
	stepEvidence = 5
)

// joinOverShallowPasses joins the groups on both sides of each pass that does not
// lie in a true valley. Whenever a group grows, its other passes are tried again.
func (basins *groups) joinOverShallowPasses(ctx context.Context, g *graph, passes []spatial.Edge, need float64) error {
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
			if !g.farAbove(pass, a, b) && !valleys.parts(a, b, pass, need-g.step(a, b)) {
				basins.join(pass.A, pass.B)
				joined = true
			}
		}
	}
	return nil
}

// farAbove reports whether the points on both sides of a pass are far denser than
// it is. That sets apart a group too small for the valley test. The bar is set for
// points along a line, whose spacing varies most.
func (g *graph) farAbove(pass spatial.Edge, a, b []int32) bool {
	const deviations = 3.6
	if len(b) < len(a) {
		a, b = b, a
	}
	level := math.Log(pass.Length)
	for _, side := range [2][]int32{a, b} {
		var n, height float64
		for _, i := range side {
			if g.level[i] < level {
				n, height = n+1, height+level-g.level[i]
			}
		}
		if n == 0 || height/n < deviations*math.Sqrt(1/float64(g.k)+1/n) {
			return false
		}
	}
	return true
}

// step returns the evidence of the difference in density between two groups. A
// sparse cluster beside a dense one has few points to show the valley with.
func (g *graph) step(a, b []int32) float64 {
	const distinct = 0.5 // in the log of the spacing
	mean := func(group []int32) (sum float64) {
		for _, i := range group {
			sum += g.level[i]
		}
		return sum / float64(len(group))
	}
	if math.Abs(mean(a)-mean(b)) > distinct {
		return stepEvidence
	}
	return 0
}
