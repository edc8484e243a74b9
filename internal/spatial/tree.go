// Package spatial is a k-d tree over a point set, with the searches that
// density-based clustering needs: nearest neighbours, core distances and the
// minimum spanning tree. It is written by hand because gonum's tree calls an
// interface for each coordinate, and keeps neither boxes nor buckets.
//
// Distances are Euclidean. Two points are within eps if their squared distance,
// summed axis by axis with no fused operation, is at most eps*eps. Every bound
// is rounded the same way, so pruning never changes an answer, and every
// distance that is returned is the least eps that passes this test.
package spatial

import (
	"context"
	"fmt"
	"math"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

const (
	// MaxCoordinate is the largest magnitude in a tree. Beyond it squares overflow.
	MaxCoordinate = 1e150
	// MaxLeaf is the most points in a leaf, so that a word has a bit for each.
	MaxLeaf = 64

	searchLeaf = 24 // best for searches from one point
	maxPoints  = 1 << 30
)

// A Tree holds a copy of a point set, reordered so that the points of each node are
// consecutive. A position in that order is called a slot. A Tree does not change, so
// many goroutines may search it at once.
type Tree struct {
	Points points.Set // by slot
	Index  []int32    // by slot, the point's index in the original set
	Nodes  []Node     // the root first, and parents before their children

	dim    int
	coords []float64 // the backing of Points: axis a starts at a*stride
	stride int
	boxes  []Span // dim spans for each node
}

// A Node holds the points in the slots [Lo, Hi).
type Node struct {
	Lo, Hi int32
	Left   int32 // the first of two adjacent children; 0 in a leaf
	axis   int32
	cut    float64 // on the axis, the left child is at or below it and the right at or above
}

// Leaf reports whether n has no children.
func (n *Node) Leaf() bool { return n.Left == 0 }

// Len returns the number of points under n.
func (n *Node) Len() int { return int(n.Hi - n.Lo) }

// New returns a tree of the points of set, which may be empty.
func New(ctx context.Context, set points.Set) (*Tree, error) {
	return Build(ctx, set, searchLeaf)
}

// Build is like [New], but sets the largest number of points in a leaf, which is at most
// [MaxLeaf].
func Build(ctx context.Context, set points.Set, leaf int) (*Tree, error) {
	if set.Len() > maxPoints {
		return nil, fmt.Errorf("%d points are more than the limit of %d", set.Len(), maxPoints)
	}
	t := allocate(set.Len(), set.Dim())
	err := parallel.Ranges(ctx, set.Len(), 1<<16, func(lo, hi int) error { return t.load(set, lo, hi) })
	if err != nil {
		return nil, err
	}
	if err := t.grow(ctx, leaf); err != nil {
		return nil, err
	}
	return t, t.fitBoxes(ctx)
}

// Len returns the number of points.
func (t *Tree) Len() int { return len(t.Index) }

func allocate(n, dim int) *Tree {
	t := &Tree{Points: make(points.Set, dim), Index: make([]int32, n), dim: dim, stride: n}
	t.coords = make([]float64, n*dim+MaxLeaf) // vector loads may pass the last leaf's end
	for a := range dim {
		t.Points[a] = t.coords[a*n : (a+1)*n : (a+1)*n]
	}
	return t
}

func (t *Tree) load(set points.Set, lo, hi int) error {
	for a, values := range set {
		into := t.Points[a][lo:hi]
		for i, v := range values[lo:hi] {
			into[i] = v
			if !(math.Abs(v) <= MaxCoordinate) {
				return fmt.Errorf("coordinate %d is %g at index %d, but must be at most %g in magnitude", a+1, v, lo+i, MaxCoordinate)
			}
		}
	}
	for i := lo; i < hi; i++ {
		t.Index[i] = int32(i)
	}
	return nil
}

// Root returns the least r for which r*r is at least square.
func Root(square float64) float64 {
	r := math.Sqrt(square)
	if r*r < square {
		return math.Nextafter(r, math.Inf(1))
	}
	return r
}
