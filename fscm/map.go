package fscm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/lattice"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

const (
	block     = 4096 // points in one task
	groupSize = 64
)

// A Map straightens a mesh: it carries each bent cell to the same cell of the
// regular lattice over the same box. It is safe for use by many goroutines.
type Map struct {
	bent     *lattice.Lattice // in the unit box
	lo, span lattice.Vec      // the lower corner and the sides of the mesh's box
	cells    []int32          // the first node of each cell
	hints    hints
	bounds   func() []bounds // the box of each cell, computed on first use since few points need it
}

// Options tune [Map.Project]. The zero value is the default.
type Options struct {
	// Robust finds each point by Newton's iteration alone. Otherwise a mesh in
	// two dimensions is inverted in closed form, with the iteration as a fallback.
	Robust bool
}

// New returns the map of a mesh, which must pass [gsom.Mesh.Check] and not be flat.
func New(mesh *gsom.Mesh) (*Map, error) {
	if err := mesh.Check(); err != nil {
		return nil, err
	}
	if mesh.Flat() {
		return nil, fmt.Errorf("a flat mesh in %d dimensions defines no projection; at most %d can be warped", mesh.Dim(), gsom.MaxDim)
	}
	m := &Map{bent: lattice.InUnitBox(mesh.Shape, mesh.Nodes)}
	for a, values := range mesh.Nodes {
		m.lo[a], m.span[a] = values[0], values[len(values)-1]-values[0]
	}
	m.cells = m.bent.Cells()
	m.hints = newHints(m.bent, m.cells)
	m.bounds = sync.OnceValue(m.cellBounds)
	return m, nil
}

// Project returns the rows of rec in the straightened space, as float64 columns of
// the same names, which the caller releases. Rec has one numeric column for each
// dimension of the mesh, and no null, NaN or infinite value.
//
// A point outside the mesh moves along with the nearest point of the mesh's box, and
// stays as far outside as it was. The map is therefore continuous and one to one
// everywhere. Each point is projected independently of all others.
func (m *Map) Project(ctx context.Context, rec arrow.Record, opts Options) (arrow.Record, Report, error) {
	from, err := m.points(rec)
	if err != nil {
		return nil, Report{}, err
	}
	to := points.New(from.Len(), from.Dim())
	reports := make([]Report, (from.Len()+block-1)/block)
	err = parallel.Ranges(ctx, from.Len(), block, func(lo, hi int) error {
		reports[lo/block] = m.project(from, to, lo, hi, opts)
		return nil
	})
	if err != nil {
		return nil, Report{}, err
	}
	total := Report{OnBorder: make([]int, from.Dim())}
	for _, r := range reports {
		total.add(r)
	}
	return to.Record(points.Names(rec)...), total, nil
}

// Warp is [Map.Project] with the default options and no report, as dbscan.AutoOptions takes it.
func (m *Map) Warp(ctx context.Context, rec arrow.Record) (arrow.Record, error) {
	warped, _, err := m.Project(ctx, rec, Options{})
	return warped, err
}

// A group is a few points on their way through the map. Each stage takes all of
// them in turn, so that the slow steps of different points overlap in the processor.
type group struct {
	n       int
	x, u    [groupSize]lattice.Vec // in the unit box, and in the lattice
	cell    [groupSize]int32       // the first node of a cell near the point
	found   [groupSize]bool
	outside [groupSize]bool
}

func (m *Map) project(from, to points.Set, lo, hi int, opts Options) Report {
	var g group
	report := Report{Points: hi - lo, OnBorder: make([]int, from.Dim())}
	for ; lo < hi; lo += groupSize {
		g.n = min(groupSize, hi-lo)
		clear(g.outside[:])
		for a, values := range from {
			origin, scale := m.lo[a], 1/m.span[a]
			for k, v := range values[lo : lo+g.n] {
				g.x[k][a] = lattice.Clamp((v-origin)*scale, 0, 1)
			}
		}
		m.hints.find(g.x[:g.n], g.cell[:g.n])
		report.Iterated += m.locate(&g, opts)
		for a, values := range from {
			origin, width, warped := m.lo[a], m.span[a]/float64(m.bent.Shape[a]-1), to[a][lo:lo+g.n]
			for k, v := range values[lo : lo+g.n] {
				beyond := m.beyond(a, v)
				warped[k] = origin + width*g.u[k][a] + beyond
				g.outside[k] = g.outside[k] || beyond != 0
			}
		}
		report.count(&g)
	}
	return report
}

// beyond returns how far the coordinate v lies outside the box along an axis.
func (m *Map) beyond(axis int, v float64) float64 {
	return v - lattice.Clamp(v, m.lo[axis], m.lo[axis]+m.span[axis])
}

// Unproject is the inverse of [Map.Project].
func (m *Map) Unproject(ctx context.Context, rec arrow.Record) (arrow.Record, error) {
	from, err := m.points(rec)
	if err != nil {
		return nil, err
	}
	to := points.New(from.Len(), from.Dim())
	err = parallel.Ranges(ctx, from.Len(), block, func(lo, hi int) error {
		var u lattice.Vec
		var t lattice.Tangent
		for i := lo; i < hi; i++ {
			for a := range from {
				u[a] = lattice.Clamp((from[a][i]-m.lo[a])/m.span[a], 0, 1) * float64(m.bent.Shape[a]-1)
			}
			m.bent.Eval(&u, &t)
			for a := range from {
				to[a][i] = m.lo[a] + m.span[a]*t.At[a] + m.beyond(a, from[a][i])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return to.Record(points.Names(rec)...), nil
}

// Jacobians returns the factor by which the map enlarges the length, area or
// volume at the middle of each cell, in row-major order of the cells. In one and
// two dimensions that is the factor for the whole cell.
func (m *Map) Jacobians() []float64 {
	factors := make([]float64, len(m.cells))
	var middle lattice.Vec
	var t lattice.Tangent
	for c, first := range m.cells {
		m.bent.Middle(int(first), &middle)
		m.bent.Eval(&middle, &t)
		factors[c] = 1 / math.Abs(t.Det()*float64(len(m.cells)))
	}
	return factors
}

func (m *Map) points(rec arrow.Record) (points.Set, error) {
	if m == nil || m.bent == nil {
		return nil, errors.New("the map was not made by New")
	}
	set, err := points.FromRecord(rec)
	if err == nil && set.Dim() != m.bent.Dim {
		err = fmt.Errorf("the points have %d coordinates, but the mesh has %d", set.Dim(), m.bent.Dim)
	}
	return set, err
}
