package dbscan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// HDBSCANOptions adjust [HDBSCAN].
type HDBSCANOptions struct {
	// MinPoints is as for [Cluster], the point itself included. The default is 5.
	MinPoints int
	// MinClusterSize is the fewest points in a cluster, at least 2. The default is
	// a hundredth of the points, or 10 if that is more.
	MinClusterSize int
}

// HDBSCAN runs exact HDBSCAN* (Campello, Moulavi and Sander, 2013) on the rows of
// rec. Of the DBSCAN clusters at every eps, it picks the disjoint ones with the
// greatest excess of mass. The whole set is never picked, so one blob is noise
// or comes in pieces.
//
// Clusters hold only core points, and are numbered in the order of their first points.
// Edges of equal length are cut together, so the order of the rows does not matter.
func HDBSCAN(ctx context.Context, rec arrow.Record, opts HDBSCANOptions) (*Result, error) {
	set, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	minSize := cmp.Or(opts.MinClusterSize, max(10, set.Len()/100))
	if minSize < 2 {
		return nil, fmt.Errorf("the least size of a cluster is %d, but must be 2 or more", minSize)
	}
	tree, err := spatial.New(ctx, set)
	if err != nil {
		return nil, err
	}
	core, err := tree.CoreDistances(ctx, cmp.Or(opts.MinPoints, 5), nil)
	if err != nil {
		return nil, err
	}
	edges, err := tree.SpanningTree(ctx, core)
	if err != nil {
		return nil, err
	}
	return condense(set.Len(), edges, minSize).result(), nil
}

// A branch is a cluster over the range of eps in which it only gains points.
type branch struct {
	parent    int32   // the branch that it merges into, which comes later, or noBranch
	stability float64 // the sum, over its points, of the range of 1/eps for which each is in it
}

const noBranch = -1

// A hierarchy is the condensed tree of clusters, built from the least eps up.
type hierarchy struct {
	branches []branch
	entry    []int32 // by point: the first branch that holds it

	minSize int
	sets    spatial.Sets
	size    []int32 // by set
	current []int32 // by set: its branch, or noBranch while it is too small
	ring    []int32 // by point: the next in a cycle through its set, while that is too small
}

func condense(n int, edges []spatial.Edge, minSize int) *hierarchy {
	h := &hierarchy{
		entry: slices.Repeat([]int32{noBranch}, n), minSize: minSize, sets: spatial.NewSets(n),
		size: slices.Repeat([]int32{1}, n), current: slices.Repeat([]int32{noBranch}, n), ring: spatial.NewSets(n),
	}
	var parts []int32
	for len(edges) > 0 {
		tied := 1
		for tied < len(edges) && edges[tied].Length == edges[0].Length {
			tied++
		}
		parts = h.raise(edges[:tied], parts[:0])
		edges = edges[tied:]
	}
	return h
}

// raise adds edges of equal length to the hierarchy. It uses parts as scratch space, and
// returns it for the next call.
func (h *hierarchy) raise(edges []spatial.Edge, parts []int32) []int32 {
	for _, e := range edges {
		parts = append(parts, h.sets.Find(e.A), h.sets.Find(e.B))
	}
	for _, e := range edges {
		h.sets.Join(e.A, e.B)
	}
	slices.SortFunc(parts, func(a, b int32) int {
		return cmp.Or(cmp.Compare(h.sets.Find(a), h.sets.Find(b)), cmp.Compare(a, b))
	})
	for rest := slices.Compact(parts); len(rest) > 0; {
		k := 1
		for k < len(rest) && h.sets.Find(rest[k]) == rest[0] {
			k++
		}
		h.merge(rest[:k], 1/edges[0].Length)
		rest = rest[k:]
	}
	return parts
}

// merge records that some sets became one at the given density, which is 1/eps. The
// first part is the representative of the joined set.
func (h *hierarchy) merge(parts []int32, density float64) {
	whole, size, large, into := parts[0], int32(0), 0, int32(noBranch)
	for _, part := range parts {
		size += h.size[part]
		if h.current[part] != noBranch {
			large, into = large+1, h.current[part]
		}
	}
	if large != 1 && int(size) >= h.minSize {
		into, h.branches = int32(len(h.branches)), append(h.branches, branch{parent: noBranch})
	}
	for _, part := range parts {
		from, mass := h.current[part], float64(h.size[part])*density
		switch {
		case into == noBranch:
			h.ring[whole], h.ring[part] = h.ring[part], h.ring[whole]
		case from == noBranch:
			h.branches[into].stability += mass
			for p := part; h.entry[p] == noBranch; p = h.ring[p] {
				h.entry[p] = into
			}
		case from != into:
			h.branches[into].stability += mass
			h.branches[from] = branch{into, h.branches[from].stability - mass}
		}
	}
	h.size[whole], h.current[whole] = size, into
}

// choose picks the most stable branches. It returns, for each branch, the picked branch
// that contains it, or noBranch.
func (h *hierarchy) choose() []int32 {
	picked := slices.Repeat([]int32{noBranch}, len(h.branches))
	below := make([]float64, len(h.branches)) // the best total stability of a branch's descendants
	for i, b := range h.branches {
		if b.parent == noBranch {
			continue
		}
		if b.stability >= below[i] {
			picked[i] = int32(i)
		}
		below[b.parent] += max(b.stability, below[i])
	}
	for i, b := range slices.Backward(h.branches) {
		if b.parent != noBranch && picked[b.parent] != noBranch {
			picked[i] = picked[b.parent]
		}
	}
	return picked
}

func (h *hierarchy) result() *Result {
	r := &Result{Labels: slices.Repeat([]int32{Noise}, len(h.entry)), Core: make([]bool, len(h.entry))}
	picked, labels := h.choose(), slices.Repeat([]int32{Noise}, len(h.branches))
	for p, entry := range h.entry {
		if entry == noBranch || picked[entry] == noBranch {
			continue
		}
		label := &labels[picked[entry]]
		if *label == Noise {
			*label, r.NumClusters = int32(r.NumClusters), r.NumClusters+1
		}
		r.Labels[p], r.Core[p] = *label, true
	}
	return r
}
