package gsom

import (
	"errors"
	"fmt"
	"math"

	"github.com/perfwarp/perfwarp/internal/lattice"
)

// MaxDim is the most dimensions that a mesh can fill. In a space of more, it is flat.
const MaxDim = lattice.MaxDim

// A Mesh is a lattice of nodes that is drawn together where the points are dense.
// Its outline stays a box, from its first node to its last. It is plain data, and
// may be stored in any form.
type Mesh struct {
	// Shape is the number of nodes along each lattice axis. Axis a runs along
	// coordinate a, unless the mesh is flat.
	Shape []int
	// Nodes holds the positions by column, in the units of the points: Nodes[a][p]
	// is coordinate a of node p. Nodes are in row-major order, so the last
	// lattice axis varies fastest.
	Nodes [][]float64
}

// Dim returns the number of dimensions of the space.
func (m *Mesh) Dim() int { return len(m.Nodes) }

// Flat reports whether the mesh is a sheet in a space of more than [MaxDim]
// dimensions. It then has no inside, and defines no projection.
func (m *Mesh) Flat() bool { return len(m.Shape) < len(m.Nodes) }

// Check returns an error unless the mesh is well formed and, if it is not flat,
// fills a box with no folded cell. A trained mesh passes; check one that was stored.
func (m *Mesh) Check() error {
	if err := m.checkSizes(); err != nil || m.Flat() {
		return err
	}
	l := lattice.InUnitBox(m.Shape, m.Nodes)
	for p, star := range l.Stars() {
		for a := range l.Dim {
			at := l.Nodes[p][a]
			if star[a][0] == int32(p) && at != 0 || star[a][1] == int32(p) && at != 1 {
				return fmt.Errorf("node %d of the mesh is off the boundary of its box", p)
			}
		}
		if !l.Open(int32(p), &star, 0, 0) {
			return fmt.Errorf("the mesh is folded at node %d", p)
		}
	}
	return nil
}

func (m *Mesh) checkSizes() error {
	if m == nil || m.Dim() == 0 {
		return errors.New("the mesh has no nodes")
	}
	if len(m.Shape) != axesFor(m.Dim()) {
		return fmt.Errorf("a mesh in %d dimensions cannot have %d axes", m.Dim(), len(m.Shape))
	}
	count := 1.0
	for _, side := range m.Shape {
		if side < 2 {
			return fmt.Errorf("a mesh cannot have %d nodes along an axis", side)
		}
		count *= float64(side)
	}
	for a, values := range m.Nodes {
		if float64(len(values)) != count || count > math.MaxInt32 {
			return fmt.Errorf("a mesh of shape %v cannot have %d nodes", m.Shape, len(values))
		}
		for p, v := range values {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("node %d of the mesh is at %v", p, v)
			}
		}
		if !m.Flat() && values[0] >= values[len(values)-1] {
			return fmt.Errorf("the mesh has no extent along axis %d", a)
		}
	}
	return nil
}

// axesFor returns the number of lattice axes of a mesh in a space of dim dimensions.
func axesFor(dim int) int {
	if dim > MaxDim {
		return 2
	}
	return dim
}
