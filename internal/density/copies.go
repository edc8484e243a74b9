package density

import (
	"context"
	"slices"
	"sort"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// joinNearCopies merges spots that are copies of one another except for a little noise,
// and updates spotOf to match. A thread, for example, repeats its own bursts very
// closely, and such repeats are no more evidence of a cluster than exact copies are.
// Each axis of set is divided by its entry in widths.
func joinNearCopies(ctx context.Context, set points.Set, widths []float64, spots []spot, spotOf []int) ([]spot, error) {
	scaled := points.New(len(spots), set.Dim())
	for a, values := range scaled {
		for k, s := range spots {
			if widths[a] > 0 {
				values[k] = max(-farthest, min(set[a][s.point]/widths[a], farthest))
			}
		}
	}
	tree, err := spatial.New(ctx, scaled)
	if err != nil {
		return nil, err
	}
	edges, err := tree.SpanningTree(ctx, nil)
	if err != nil {
		return nil, err
	}
	clumps := findClumps(edges)
	if clumps == nil {
		return spots, nil
	}
	var joined []spot
	index := make([]int, len(spots))
	for k, s := range spots {
		first := int(clumps.Find(int32(k)))
		if first == k {
			index[k], joined = len(joined), append(joined, s)
			continue
		}
		index[k] = index[first]
		joined[index[k]].count += s.count
		joined[index[k]].weight += s.weight
	}
	copy(spotOf, take(index, spotOf))
	return joined, nil
}

// findClumps looks at the edges of a spanning tree, shortest first, for a length that
// links most points into many small clumps, while three times that length links few of
// those. It returns nil if there is none, as with points that are independent.
func findClumps(edges []spatial.Edge) spatial.Sets {
	n := len(edges) + 1
	// left returns the number of clumps that remain when all edges up to a length are linked.
	left := func(length float64) int {
		return n - sort.Search(len(edges), func(e int) bool { return edges[e].Length > length })
	}
	best, steadiest := 0, 0.75
	for linked := n / 3; linked < n-20; linked++ {
		steady := float64(left(3*edges[linked-1].Length)) / float64(n-linked)
		if steady > steadiest {
			best, steadiest = linked, steady
		}
	}
	if best == 0 {
		return nil
	}
	clumps, sizes := spatial.NewSets(n), make([]float64, n)
	for _, e := range edges[:best] {
		clumps.Join(e.A, e.B)
	}
	for i := range int32(n) {
		sizes[clumps.Find(i)]++
	}
	sizes = slices.DeleteFunc(sizes, func(size float64) bool { return size == 0 })
	// If most clumps are single points, the others are clusters amid noise.
	if typical := quantile(sizes, 0.4); typical < 2 || fewSpots(len(sizes), typical) {
		return nil
	}
	return clumps
}
