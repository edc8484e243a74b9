package pipeline

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A Model labels rows: it holds the features and their scales, the mesh and the
// clusters. It does not change, so many goroutines may use it at once.
type Model struct {
	source
	scales  []feature.Scale
	mesh    *gsom.Mesh
	mode    Mode
	warp    *fscm.Map // nil in mode None, and for a flat mesh
	labeler *labeler  // nil if nothing was clustered
	notes   []string
}

// Features returns the features, in the order of the coordinates.
func (m *Model) Features() []feature.Feature { return slices.Clone(m.source.Features) }

// Columns returns the names of the columns that the features are made of.
func (m *Model) Columns() []string {
	var names []string
	for _, f := range m.source.Features {
		names = append(names, f.Column, f.Divisor)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Scales returns the scale of each feature.
func (m *Model) Scales() []feature.Scale { return slices.Clone(m.scales) }

// Mesh returns the trained mesh, in normalised units. It must not be changed.
func (m *Model) Mesh() *gsom.Mesh { return m.mesh }

// NumClusters returns the number of clusters.
func (m *Model) NumClusters() int {
	if m.labeler == nil {
		return 0
	}
	return m.labeler.Clusters
}

// Eps returns the [Options.Eps] that the model was fitted with, or 0 if the clusters
// were found without one.
func (m *Model) Eps() float64 {
	if m.labeler == nil {
		return 0
	}
	return m.labeler.Eps
}

// Notes returns what was chosen when the model was fitted, and why.
func (m *Model) Notes() []string { return slices.Clone(m.notes) }

// Ranges returns, for each cluster, the least and the greatest value of each feature
// among the labelled points that the model stores. Both are NaN for a cluster with no
// such point.
func (m *Model) Ranges(ctx context.Context) (least, greatest [][]float64, err error) {
	if m.labeler == nil {
		return nil, nil, nil
	}
	x := m.labeler.landmarks
	if m.labeler.Warped {
		warped := x.Record()
		defer warped.Release()
		straight, err := m.warp.Unproject(ctx, warped)
		if err != nil {
			return nil, nil, err
		}
		defer straight.Release()
		if x, err = points.FromRecord(straight); err != nil {
			return nil, nil, err
		}
	}
	in := rows{index: points.Indices(x.Len()), values: points.New(x.Len(), x.Dim())}
	for a, scale := range m.scales {
		for i, v := range x[a] {
			in.values[a][i] = scale.Invert(v)
		}
	}
	r, labels := Result{Model: m}, slices.Clone(m.labeler.labels)
	m.labeler.IDs.relabel(labels)
	r.setLabels(len(labels), in, labels)
	for _, c := range r.Clusters {
		least, greatest = append(least, c.Min), append(greatest, c.Max)
	}
	return least, greatest, nil
}

// Label returns a label for each row of rec, as in [Result.Labels]. Unless mask is nil,
// only rows that are true in it take part. Each row is labelled independently of the
// others. A row is noise if it lies far from everything that the model has seen in its
// group. If rec lacks the columns of [Options.Groups], a row may match any group.
func (m *Model) Label(ctx context.Context, rec arrow.Record, mask []bool) ([]int32, error) {
	in, err := m.sourceIn(rec.Schema(), "").read(rec, mask)
	if err != nil {
		return nil, err
	}
	_, labels, err := m.assign(ctx, in)
	if err != nil {
		return nil, err
	}
	return spread(labels, in.index, int(rec.NumRows())), nil
}

// Apply is like [Model.Label], but returns a whole result. Its clusters keep the model's
// ids, so some may be empty. Only Weight and Mask are used from the options.
func (m *Model) Apply(ctx context.Context, rec arrow.Record, opts Options) (*Result, error) {
	in, err := m.readRows(rec, opts)
	if err != nil {
		return nil, err
	}
	if len(in.index) == 0 {
		return nil, ErrNoRows
	}
	r, labels, err := m.assign(ctx, in)
	if err != nil {
		return nil, err
	}
	r.setLabels(int(rec.NumRows()), in, labels)
	return r, nil
}

// readRows returns the model's features of rec, under the weight and mask of opts.
func (m *Model) readRows(rec arrow.Record, opts Options) (rows, error) {
	weight, err := resolveWeight(rec.Schema(), opts.Weight)
	if err != nil {
		return rows{}, err
	}
	return m.sourceIn(rec.Schema(), weight).read(rec, opts.Mask)
}

// sourceIn returns the columns that the model reads from a table. It leaves out the
// groups if the table lacks any of their columns.
func (m *Model) sourceIn(schema *arrow.Schema, weight string) source {
	s := source{Features: m.source.Features, Weight: weight}
	if !slices.ContainsFunc(m.Groups, func(name string) bool { return !schema.HasField(name) }) {
		s.Groups = m.Groups
	}
	return s
}

// assign returns the result of place for the rows, and a label for each row.
func (m *Model) assign(ctx context.Context, in rows) (*Result, []int32, error) {
	r, err := m.place(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	labels, err := m.label(ctx, r, in.groups)
	return r, labels, err
}

// setMesh gives the model its mesh and, where there is one, its map.
func (m *Model) setMesh(mesh *gsom.Mesh) (err error) {
	m.mesh = mesh
	if m.mode == None || mesh.Flat() {
		return mesh.Check()
	}
	m.warp, err = fscm.New(mesh)
	return err
}

// place normalises and warps the rows. The result has its points, but no labels yet.
func (m *Model) place(ctx context.Context, in rows) (*Result, error) {
	x := m.normalize(in.values)
	warped, report, err := m.project(ctx, x)
	return &Result{
		Model: m, Rows: in.index, Weights: in.weights,
		Original: Points(in.values), Normalized: Points(x), Warped: Points(warped), Projection: report,
	}, err
}

// farthest bounds a normalised coordinate, so that squares of new points stay finite.
const farthest = 1e100

func (m *Model) normalize(values points.Set) points.Set {
	x := points.New(values.Len(), values.Dim())
	parallel.Do(values.Len(), taskRows, func(lo, hi int) {
		for a, scale := range m.scales {
			into := x[a][lo:hi]
			for i, v := range values[a][lo:hi] {
				into[i] = scale.Apply(v)
				if !(math.Abs(into[i]) < farthest) {
					into[i] = math.Copysign(farthest, into[i])
				}
			}
		}
	})
	return x
}

// project maps normalised points into the warped space. It returns nil if the model has
// no map.
func (m *Model) project(ctx context.Context, x points.Set) (points.Set, fscm.Report, error) {
	if m.warp == nil {
		return nil, fscm.Report{}, nil
	}
	rec := x.Record()
	defer rec.Release()
	out, report, err := m.warp.Project(ctx, rec, fscm.Options{Robust: m.mode == Robust})
	if err != nil {
		return nil, report, err
	}
	defer out.Release() // its columns are Go slices, which outlive it
	warped, err := points.FromRecord(out)
	return warped, report, err
}

// label returns a label for each point of r, or nil if the model has no clusters.
func (m *Model) label(ctx context.Context, r *Result, groups []group) ([]int32, error) {
	switch {
	case m.labeler == nil:
		return nil, nil
	case m.labeler.Warped:
		return m.labeler.label(ctx, points.Set(r.Warped), groups)
	default:
		return m.labeler.label(ctx, points.Set(r.Normalized), groups)
	}
}
