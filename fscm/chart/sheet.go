package chart

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/fscm"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A sheet is the two-dimensional part of a mesh that a panel shows.
type sheet struct {
	rows, columns int
	x, y          []float64 // the positions of the nodes, row-major
	factors       []float64 // the magnification of each cell, row-major; nil if not known
}

// cut returns the sheet of a mesh in the plane of coordinates a and b. Of a mesh in
// three or four dimensions it is the slice through the most magnified cell. A mesh
// in one dimension becomes rungs across the panel.
func cut(mesh *gsom.Mesh, factors []float64, a, b int) *sheet {
	switch {
	case mesh.Flat():
		return &sheet{mesh.Shape[0], mesh.Shape[1], mesh.Nodes[a], mesh.Nodes[b], factors}
	case mesh.Dim() == 1:
		n := mesh.Shape[0]
		x := slices.Concat(slices.Repeat([]float64{-1}, n), slices.Repeat([]float64{2}, n))
		return &sheet{2, n, x, slices.Repeat(mesh.Nodes[0], 2), factors}
	}
	s := &sheet{rows: mesh.Shape[a], columns: mesh.Shape[b]}
	cells := make([]int, len(mesh.Shape))
	for axis, side := range mesh.Shape {
		cells[axis] = side - 1
	}
	at := position(floats.MaxIdx(factors), cells)
	for at[a] = 0; at[a] < s.rows; at[a]++ {
		for at[b] = 0; at[b] < s.columns; at[b]++ {
			node := index(at, mesh.Shape)
			s.x, s.y = append(s.x, mesh.Nodes[a][node]), append(s.y, mesh.Nodes[b][node])
			if at[a] < cells[a] && at[b] < cells[b] {
				s.factors = append(s.factors, factors[index(at, cells)])
			}
		}
	}
	return s
}

// index returns the row-major index of a position in an array of the given shape.
func index(position, shape []int) (i int) {
	for axis, side := range shape {
		i = i*side + position[axis]
	}
	return i
}

// position is the inverse of index.
func position(i int, shape []int) []int {
	at := make([]int, len(shape))
	for axis, side := range slices.Backward(shape) {
		at[axis], i = i%side, i/side
	}
	return at
}

// magnification returns the factor by which straightening enlarges each cell. A flat
// mesh has no map, so there it is the mean area of all cells divided by the cell's area.
func magnification(mesh *gsom.Mesh) ([]float64, error) {
	if !mesh.Flat() {
		m, err := fscm.New(mesh)
		if err != nil {
			return nil, err
		}
		return m.Jacobians(), nil
	}
	nodes, columns := points.Set(mesh.Nodes), mesh.Shape[1]
	rising, falling, from := make([]float64, mesh.Dim()), make([]float64, mesh.Dim()), make([]float64, mesh.Dim())
	var areas []float64
	for p := range nodes.Len() - columns {
		if p%columns < columns-1 {
			floats.Sub(nodes.At(p+columns+1, rising), nodes.At(p, from))
			floats.Sub(nodes.At(p+columns, falling), nodes.At(p+1, from))
			across := floats.Dot(rising, falling)
			areas = append(areas, math.Sqrt(max(1e-40, floats.Dot(rising, rising)*floats.Dot(falling, falling)-across*across)))
		}
	}
	mean := floats.Sum(areas) / float64(len(areas))
	for c, area := range areas {
		areas[c] = mean / area
	}
	return areas, nil
}

// straightened returns the regular lattice between a mesh's corners.
func straightened(mesh *gsom.Mesh) *gsom.Mesh {
	l, last := lattice.Regular(mesh.Shape, 0, 1), len(mesh.Nodes[0])-1
	regular := points.New(len(l.Nodes), mesh.Dim())
	for a, values := range mesh.Nodes {
		for p, u := range l.Nodes {
			if mesh.Flat() {
				near := values[0] + u[1]*(values[l.Stride[0]-1]-values[0])
				far := values[last] + (1-u[1])*(values[last+1-l.Stride[0]]-values[last])
				regular[a][p] = near + u[0]*(far-near)
			} else {
				regular[a][p] = values[0] + u[a]*(values[last]-values[0])
			}
		}
	}
	return &gsom.Mesh{Shape: mesh.Shape, Nodes: regular}
}

func (s *sheet) node(r *raster, p int) pixel { return r.at(s.x[p], s.y[p]) }

// wire draws the edges, fainter if there are so many that they would hide the points.
func (s *sheet) wire(r *raster, opacity float64) {
	opacity *= min(1, 60/float64(max(s.rows, s.columns)))
	for p := range s.x {
		if p%s.columns < s.columns-1 {
			r.line(s.node(r, p), s.node(r, p+1), meshBlue, opacity)
		}
		if p+s.columns < len(s.x) {
			r.line(s.node(r, p), s.node(r, p+s.columns), meshBlue, opacity)
		}
	}
}

func (s *sheet) shade(r *raster, heat *heatScale) {
	for c, factor := range s.factors {
		p := c + c/(s.columns-1)
		corners := [4]pixel{s.node(r, p), s.node(r, p+1), s.node(r, p+s.columns+1), s.node(r, p+s.columns)}
		r.fill(corners, heat.color(math.Log10(factor)))
	}
}
