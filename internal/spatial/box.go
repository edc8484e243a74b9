package spatial

import (
	"context"
	"slices"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

// A Span is a closed interval on one axis.
type Span struct{ Lo, Hi float64 }

// A Box has a span for each axis. All distances that its methods return are squared.
type Box []Span

// Box returns the bounding box of the points of a node.
func (t *Tree) Box(node int32) Box {
	at := int(node) * t.dim
	return t.boxes[at : at+t.dim]
}

// Gap returns the distance from p to the nearest place in b.
func (b Box) Gap(p []float64) (sum float64) {
	p = p[:len(b)]
	for a, s := range b {
		d := min(p[a]-s.Lo, s.Hi-p[a], 0)
		sum += float64(d * d)
	}
	return sum
}

// Range returns the least and the greatest distance between a place in b and one in c.
func (b Box) Range(c Box) (near, far float64) {
	c = c[:len(b)]
	for a, s := range b {
		up, down := c[a].Hi-s.Lo, s.Hi-c[a].Lo
		n, f := min(up, down, 0), min(-up, -down)
		near += float64(n * n)
		far += float64(f * f)
	}
	return near, far
}

// Diagonal returns the distance between opposite corners of b.
func (b Box) Diagonal() (sum float64) {
	for _, s := range b {
		d := s.Hi - s.Lo
		sum += float64(d * d)
	}
	return sum
}

func (t *Tree) fitBoxes(ctx context.Context) error {
	t.boxes = make([]Span, len(t.Nodes)*t.dim)
	err := parallel.Ranges(ctx, len(t.Nodes), 1<<12, func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			if n := &t.Nodes[i]; n.Leaf() && n.Len() > 0 {
				t.fit(t.Box(int32(i)), n)
			}
		}
		return nil
	})
	for i, n := range slices.Backward(t.Nodes) {
		if !n.Leaf() {
			box, left, right := t.Box(int32(i)), t.Box(n.Left), t.Box(n.Left+1)
			for a := range box {
				box[a] = Span{min(left[a].Lo, right[a].Lo), max(left[a].Hi, right[a].Hi)}
			}
		}
	}
	return err
}

func (t *Tree) fit(box Box, n *Node) {
	for a, values := range t.Points {
		box[a] = spanOf(values[n.Lo:n.Hi])
	}
}

func spanOf(values []float64) (s Span) {
	if !vectors || len(values) < 4 {
		return plainSpan(values)
	}
	s.Lo, s.Hi = vectorSpan(values)
	return s
}

// plainSpan keeps the upper end negated, as min takes fewer instructions than max.
func plainSpan(values []float64) Span {
	lo, negHi := values[0], -values[0]
	for _, v := range values {
		lo, negHi = min(lo, v), min(negHi, -v)
	}
	return Span{lo, -negHi}
}
