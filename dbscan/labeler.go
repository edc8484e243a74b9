package dbscan

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/spatial"
)

// A Labeler assigns new points to clusters that were found before, treating them as
// border points. Many goroutines may use it at once.
type Labeler struct {
	cores  *coreTree
	labels []int32      // by position in the tree; Noise for a point that is not a core point
	ranges []labelRange // by node
	border Border
}

// A labelRange holds the lowest and highest label of some core points. If there are no
// such points, least is above most.
type labelRange struct{ least, most int32 }

var noLabels = labelRange{math.MaxInt32, Noise}

func (r labelRange) union(s labelRange) labelRange {
	return labelRange{min(r.least, s.least), max(r.most, s.most)}
}

// NewLabeler returns a labeler for the core points in the rows of cores, which have the
// given labels. It retains neither argument. A row labelled [Noise] is ignored.
func NewLabeler(ctx context.Context, cores arrow.Record, labels []int32, eps float64, border Border) (*Labeler, error) {
	set, err := points.FromRecord(cores)
	if err != nil {
		return nil, err
	}
	if err := checkReach(eps, border); err != nil {
		return nil, err
	}
	if len(labels) != set.Len() {
		return nil, fmt.Errorf("%d labels do not fit %d core points", len(labels), set.Len())
	}
	if i := slices.IndexFunc(labels, func(l int32) bool { return l < Noise || l == noLabels.least }); i >= 0 {
		return nil, fmt.Errorf("the label at index %d, %d, is out of range", i, labels[i])
	}
	tree, err := spatial.Build(ctx, set, spatial.MaxLeaf)
	if err != nil {
		return nil, err
	}
	t, bySlot := &coreTree{tree, eps * eps, make([]uint64, len(tree.Nodes))}, make([]int32, len(labels))
	for node := range tree.Leaves(0) {
		leaf := &tree.Nodes[node]
		for i, index := range tree.Index[leaf.Lo:leaf.Hi] {
			bySlot[int(leaf.Lo)+i] = labels[index]
			if labels[index] != Noise {
				t.core[node] |= 1 << i
			}
		}
	}
	return newLabeler(ctx, t, bySlot, border)
}

func newLabeler(ctx context.Context, cores *coreTree, labels []int32, border Border) (*Labeler, error) {
	ranges := make([]labelRange, len(cores.Nodes))
	err := parallel.Ranges(ctx, len(ranges), 1<<10, func(lo, hi int) error {
		for node := lo; node < hi; node++ {
			r, own := noLabels, labels[cores.Nodes[node].Lo:]
			for i := range members(cores.core[node]) {
				r = r.union(labelRange{own[i], own[i]})
			}
			ranges[node] = r
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for node, n := range slices.Backward(cores.Nodes) {
		if !n.Leaf() {
			ranges[node] = ranges[n.Left].union(ranges[n.Left+1])
		}
	}
	return &Labeler{cores, labels, ranges, border}, nil
}

// Label returns for each row of rec the cluster that has a core point within eps
// of it, or [Noise]. The columns are matched with the core points' by position.
func (l *Labeler) Label(ctx context.Context, rec arrow.Record) ([]int32, error) {
	set, err := points.FromRecord(rec)
	if err != nil {
		return nil, err
	}
	if dim := l.cores.Points.Dim(); set.Dim() != dim {
		return nil, fmt.Errorf("the points have %d coordinates, but the clusters have %d", set.Dim(), dim)
	}
	tree, err := spatial.Build(ctx, set, spatial.MaxLeaf)
	if err != nil {
		return nil, err
	}
	labels := make([]int32, set.Len())
	err = l.eachLeaf(ctx, tree, func(s *borderSearch, node int32) {
		s.label(node, tree.Nodes[node].All(), labels)
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// finish fills in the result for the points of the labeler's own tree.
func (l *Labeler) finish(ctx context.Context, r *Result) error {
	t := l.cores
	return l.eachLeaf(ctx, t.Tree, func(s *borderSearch, node int32) {
		leaf := &t.Nodes[node]
		for i := range members(t.core[node]) {
			index := t.Index[leaf.Lo+i]
			r.Labels[index], r.Core[index] = l.labels[leaf.Lo+i], true
		}
		s.label(node, leaf.All()&^t.core[node], r.Labels)
	})
}

// eachLeaf calls f, on all cores, for each leaf of a tree of points to label.
func (l *Labeler) eachLeaf(ctx context.Context, tree *spatial.Tree, f func(s *borderSearch, leaf int32)) error {
	parts, _ := divide(tree)
	return parallel.Each(ctx, len(parts), func(task int) error {
		s := &borderSearch{Labeler: l, tree: tree, p: make([]float64, tree.Points.Dim())}
		for leaf := range tree.Leaves(parts[task]) {
			if err := ctx.Err(); err != nil {
				return err
			}
			f(s, leaf)
		}
		return nil
	})
}
