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

// block is the number of points in one task.
const block = 4096

// A Map straightens a mesh: it carries each bent cell to the same cell of the
// regular lattice over the same box. It is safe for use by many goroutines.
type Map struct {
	bent     *lattice.Lattice // in the unit box
	lo, span lattice.Vec      // of the box
	cells    []int32          // the first node of each
	hints    hints
	bounds   func() []bounds // of each cell, which few points ever need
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
// A point outside the mesh goes where the nearest point of the mesh's box goes,
// and stays as far outside. So the map is continuous and one to one everywhere.
// Where a point goes depends on no other point.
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

// project finds the cells of a few points at a time, so that the searches for
// their hints overlap in the processor.
func (m *Map) project(from, to points.Set, lo, hi int, opts Options) Report {
	const group = 64
	var xs [group]lattice.Vec
	var starts [group]int32
	report := Report{Points: hi - lo, OnBorder: make([]int, from.Dim())}
	for ; lo < hi; lo += group {
		n := min(group, hi-lo)
		for a, values := range from {
			for k, v := range values[lo : lo+n] {
				xs[k][a] = lattice.Clamp((v-m.lo[a])/m.span[a], 0, 1)
			}
		}
		m.hints.find(xs[:n], starts[:n])
		for k := range n {
			var u lattice.Vec
			found := m.locate(&xs[k], &u, starts[k], opts, &report)
			outside := false
			for a := range from {
				beyond := m.beyond(a, from[a][lo+k])
				outside = outside || beyond != 0
				to[a][lo+k] = m.lo[a] + m.span[a]*u[a]/float64(m.bent.Shape[a]-1) + beyond
			}
			report.count(u[:len(from)], found, outside)
		}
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
			first, offset := m.bent.Cell(&u)
			m.bent.Eval(first, &offset, &t)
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
	middle := lattice.Vec{0.5, 0.5, 0.5, 0.5}
	var t lattice.Tangent
	for c, first := range m.cells {
		m.bent.Eval(int(first), &middle, &t)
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
