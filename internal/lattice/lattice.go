// Package lattice is the geometry that gsom and fscm share: a bent lattice of one
// to four axes, its piecewise multilinear map, and the test for folds.
package lattice

// MaxDim is the most axes that a lattice has. A cell has 2^d corners, so the cost
// grows too fast beyond it.
const MaxDim = 4

// A Vec is a position in space, or a lattice coordinate: node (i, j) is at
// Vec{i, j}. Components beyond the lattice's axes are zero.
type Vec = [MaxDim]float64

// A Lattice is a grid of nodes in a space of as many dimensions as it has axes.
type Lattice struct {
	Dim    int
	Shape  [MaxDim]int // nodes along each axis, at least 2; 0 beyond Dim
	Stride [MaxDim]int // index distance between neighbours; 0 beyond Dim
	Nodes  []Vec       // row-major: the last axis varies fastest
}

// Regular returns the unbent lattice that spans [lo, hi] along each axis.
func Regular(shape []int, lo, hi float64) *Lattice {
	l := &Lattice{Dim: len(shape)}
	n := 1
	for a := len(shape) - 1; a >= 0; a-- {
		l.Shape[a], l.Stride[a] = shape[a], n
		n *= shape[a]
	}
	l.Nodes = make([]Vec, n)
	for p := range l.Nodes {
		for a, side := range shape {
			t := float64(l.Index(p, a)) / float64(side-1)
			l.Nodes[p][a] = lo*(1-t) + hi*t // exact at both ends
		}
	}
	return l
}

// Index returns the position of node p along an axis.
func (l *Lattice) Index(p, axis int) int {
	return int(uint32(p) / uint32(l.Stride[axis]) % uint32(l.Shape[axis]))
}

// Cells returns the first node of each cell, in row-major order.
func (l *Lattice) Cells() []int32 {
	cells := []int32{0}
	for a := range l.Dim {
		longer := make([]int32, 0, len(cells)*(l.Shape[a]-1))
		for _, first := range cells {
			for i := range l.Shape[a] - 1 {
				longer = append(longer, first+int32(i*l.Stride[a]))
			}
		}
		cells = longer
	}
	return cells
}

// Middle sets u to the lattice coordinate of the middle of the cell whose first node is p.
func (l *Lattice) Middle(p int, u *Vec) {
	for a := range l.Dim {
		u[a] = float64(l.Index(p, a)) + 0.5
	}
}

// Cell returns the first node of the cell that holds u, and sets offset to u's
// offset from it. Hot functions fill a Vec and do not return one, as the copy
// stalls on the stores that came just before.
func (l *Lattice) Cell(u, offset *Vec) (first int) {
	for a := range l.Dim {
		i := min(int(u[a]), l.Shape[a]-2)
		first += i * l.Stride[a]
		offset[a] = u[a] - float64(i)
	}
	return first
}

// Corners returns the index distance from a cell's first node to each corner.
// Bit a of a corner's number says that it is at the far end of axis a.
func (l *Lattice) Corners() []int {
	corners := []int{0}
	for _, stride := range l.Stride[:l.Dim] {
		for _, near := range corners {
			corners = append(corners, near+stride)
		}
	}
	return corners
}

// InUnitBox returns the lattice whose nodes are given by column, scaled so that
// the first is at 0 and the last at 1 along each axis.
func InUnitBox(shape []int, columns [][]float64) *Lattice {
	l := Regular(shape, 0, 1)
	for a, values := range columns {
		lo, hi := values[0], values[len(values)-1]
		for p, v := range values {
			l.Nodes[p][a] = (v - lo) / (hi - lo)
		}
	}
	return l
}
