package density

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A graph holds the nearest neighbours of each point, and the density that they imply.
type graph struct {
	set    points.Set
	tree   *spatial.Tree
	k      int
	extent float64 // the longest side of the points' box

	listed     int                 // the number of neighbours stored for each point, itself included
	neighbours []spatial.Neighbour // by point, nearest first
	// level is the logarithm of the distance to the k-th neighbour, averaged over the
	// point and its neighbours. core is the same as a distance. Low values mean high
	// density.
	level, core []float64
}

// maxListed bounds the memory for a point's neighbours, whatever k is.
const maxListed = 33

func newGraph(ctx context.Context, set points.Set, k int) (*graph, error) {
	tree, err := spatial.New(ctx, set)
	if err != nil {
		return nil, err
	}
	n := set.Len()
	g := &graph{set: set, tree: tree, k: k, listed: min(k+1, maxListed), level: make([]float64, n), core: make([]float64, n)}
	for _, span := range tree.Box(0) {
		g.extent = max(g.extent, span.Hi-span.Lo)
	}
	g.neighbours = make([]spatial.Neighbour, n*g.listed)
	own := make([]float64, n)
	err = parallel.Ranges(ctx, n, 1<<10, func(lo, hi int) error {
		p, found := make([]float64, set.Dim()), make([]spatial.Neighbour, 0, k+2)
		for slot := lo; slot < hi; slot++ {
			i := tree.Index[slot]
			found = tree.Nearest(tree.Points.At(slot, p), k+1, found)
			copy(g.around(i), found)
			own[i] = math.Log(max(found[k].Distance, g.tie()))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range int32(n) {
		for _, j := range g.around(i) {
			g.level[i] += own[j.Index]
		}
		g.level[i] /= float64(g.listed)
		g.core[i] = math.Exp(g.level[i])
	}
	return g, nil
}

// around returns the neighbours of point i. The first is the point itself, or one equal
// to it.
func (g *graph) around(i int32) []spatial.Neighbour {
	return g.neighbours[int(i)*g.listed:][:g.listed]
}

// tie stands in for a distance of 0.
func (g *graph) tie() float64 { return max(1e-12*g.extent, 1e-150) }

// nearestDenser returns the nearest point that is denser than i and within its
// core distance, or i.
func (g *graph) nearestDenser(i int32) int32 {
	for _, j := range g.around(i) {
		if g.level[j.Index] < g.level[i] && j.Distance <= g.core[i] {
			return j.Index
		}
	}
	return i
}
