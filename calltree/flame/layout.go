package flame

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
)

const (
	minWidth = 0.2  // in pixels; a narrower frame is not drawn
	maxRows  = 1000 // a deeper frame is not drawn
)

// A box is a frame as it is drawn.
type box struct {
	node, row int
	x, width  float64
}

// A layout places the frames of one metric of a profile.
type layout struct {
	tree   *calltree.Tree
	metric calltree.Metric
	total  []float64 // by node, inclusive
	sum    float64   // over the roots
	boxes  []box
	rows   int
	notes  []string
}

func newLayout(p *calltree.Profile, metric string, width float64) (*layout, error) {
	m, err := p.Cost(metric)
	if err != nil {
		return nil, err
	}
	l := &layout{tree: p.Tree, metric: m}
	l.total, l.sum = totals(p.Tree, m.Values)
	if math.IsInf(l.sum, 0) {
		return nil, fmt.Errorf("the sum of metric %q is infinite", m.Name)
	}
	if slices.ContainsFunc(m.Values, func(v float64) bool { return v < -1e-4*l.sum }) {
		l.notes = append(l.notes, "negative values are drawn as 0")
	}
	if l.sum > 0 {
		l.place(width)
	}
	return l, nil
}

// totals sums exclusive values over subtrees, and over the whole tree. A width
// cannot be absent or negative, so such values count as 0.
func totals(t *calltree.Tree, exclusive []float64) (byNode []float64, sum float64) {
	byNode = make([]float64, t.Len())
	for node, v := range slices.Backward(exclusive) {
		byNode[node] += positive(v)
		if parent := t.Parent(node); parent >= 0 {
			byNode[parent] += byNode[node]
		} else {
			sum += byNode[node]
		}
	}
	return byNode, sum
}

func positive(v float64) float64 {
	if v > 0 {
		return v
	}
	return 0
}

func (l *layout) place(width float64) {
	var next [maxRows + 1]float64 // by row, where the next frame starts
	deeper := false
	for node := 0; node < l.tree.Len(); {
		row := l.tree.Depth(node)
		b := box{node, row, next[row], l.total[node] / l.sum * width}
		next[row] += b.width
		if b.width < minWidth || row == maxRows {
			deeper = deeper || b.width >= minWidth
			node = l.tree.End(node)
			continue
		}
		l.boxes, l.rows = append(l.boxes, b), max(l.rows, row+1)
		next[row+1] = b.x
		node++
	}
	if deeper {
		l.notes = append(l.notes, fmt.Sprintf("only the first %d levels are drawn", maxRows))
	}
}
