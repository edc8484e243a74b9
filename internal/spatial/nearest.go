package spatial

import (
	"context"
	"math"

	"github.com/perfwarp/perfwarp/internal/parallel"
)

// A Neighbour is a point, by its index in the original set, and its distance.
type Neighbour struct {
	Index    int32
	Distance float64
}

// Nearest returns the k points nearest to p, or all if there are fewer, nearest
// first. A point of the tree is its own neighbour. Which of several equally far
// points are returned depends on the set alone. The result reuses buf, which may
// be nil, and needs no allocation if that has room for k+1.
func (t *Tree) Nearest(p []float64, k int, buf []Neighbour) []Neighbour {
	if k <= 0 {
		return buf[:0]
	}
	s := nearestSearch{Tree: t, mass: Mass{Need: int64(k)}, found: buf}
	s.run(p)
	for i, n := range s.found {
		s.found[i] = Neighbour{t.Index[n.Index], Root(n.Distance)}
	}
	return s.found
}

// CoreDistances returns for each point the least eps at which it is a core
// point: the weights within eps, its own included, add up to minPoints. That is
// +Inf if all weights together fall short. Nil weights are each 1.
func (t *Tree) CoreDistances(ctx context.Context, minPoints int, weights []float64) ([]float64, error) {
	mass, err := t.Mass(minPoints, weights)
	if err != nil {
		return nil, err
	}
	core := make([]float64, t.Len())
	enough := mass.Of(0, int32(t.Len())) >= mass.Need
	return core, parallel.Ranges(ctx, t.Len(), 1<<10, func(lo, hi int) error {
		s, p := nearestSearch{Tree: t, mass: mass, bound: math.Inf(1)}, make([]float64, t.dim)
		for slot := lo; slot < hi; slot++ {
			if enough {
				s.run(t.Points.At(slot, p))
			}
			core[t.Index[slot]] = Root(s.bound)
		}
		return nil
	})
}

// A nearestSearch finds the fewest nearest points that have the needed mass.
type nearestSearch struct {
	*Tree
	mass    Mass
	found   []Neighbour // slots and squared distances, nearest first
	held    int64       // the mass of found
	bound   float64     // the squared distance of the last found point once the mass is enough; +Inf before
	squares [MaxLeaf]float64
}

func (s *nearestSearch) run(p []float64) {
	s.found, s.held, s.bound = s.found[:0], 0, math.Inf(1)
	s.visit(p, 0)
}

func (s *nearestSearch) visit(p []float64, node int32) {
	n := &s.Nodes[node]
	if s.mass.Of(n.Lo, n.Hi) == 0 {
		return
	}
	if n.Leaf() {
		for i, square := range s.Squares(p, n, &s.squares) {
			if square < s.bound {
				s.add(n.Lo+int32(i), square)
			}
		}
		return
	}
	near, far, plane := n.Sides(p)
	if math.IsInf(s.bound, 1) || s.Box(near).Gap(p) < s.bound {
		s.visit(p, near)
	}
	if plane < s.bound && s.Box(far).Gap(p) < s.bound {
		s.visit(p, far)
	}
}

// Sides returns the child on the same side of the cut as p, the other child, and the
// squared distance from p to the cut.
func (n *Node) Sides(p []float64) (near, far int32, plane float64) {
	d := p[n.axis] - n.cut
	right := int32(bit(d > 0))
	return n.Left + right, n.Left + 1 - right, d * d
}

func (s *nearestSearch) add(slot int32, square float64) {
	mass := s.mass.Of(slot, slot+1)
	if mass == 0 {
		return
	}
	s.found = append(s.found, Neighbour{})
	found, i := s.found, len(s.found)-1
	for ; i > 0 && found[i-1].Distance > square; i-- {
		found[i] = found[i-1]
	}
	found[i] = Neighbour{slot, square}
	for s.held += mass; s.held >= s.mass.Need; {
		last := s.found[len(s.found)-1]
		rest := s.held - s.mass.Of(last.Index, last.Index+1)
		if rest < s.mass.Need {
			s.bound = last.Distance
			return
		}
		s.found, s.held = s.found[:len(s.found)-1], rest
	}
}
