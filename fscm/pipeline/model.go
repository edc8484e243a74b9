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
	scales []feature.Scale
	mesh   *gsom.Mesh
	mode   Mode
	warp   *fscm.Map // nil in mode None, and for a flat mesh
	atlas  *atlas    // nil if nothing was clustered
	notes  []string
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
	if m.atlas == nil {
		return 0
	}
	return m.atlas.Clusters
}

// Notes returns what was chosen when the model was fitted, and why.
func (m *Model) Notes() []string { return slices.Clone(m.notes) }

// Label returns a cluster, Noise or Unlabeled for each row of rec. Unless mask is
// nil, only rows that are true in it take part. A row's label depends on no other
// row, and one that is far from all that the model has seen is noise.
func (m *Model) Label(ctx context.Context, rec arrow.Record, mask []bool) ([]int32, error) {
	in, err := source{Features: m.source.Features}.read(rec, mask)
	if err != nil {
		return nil, err
	}
	_, labels, err := m.assign(ctx, in)
	if err != nil {
		return nil, err
	}
	return spread(labels, in.index, int(rec.NumRows())), nil
}

// Apply is [Model.Label] with a whole result, in which clusters keep the model's
// ids and may be empty. Of the options it uses Weight and Mask.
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
	return source{m.source.Features, weight}.read(rec, opts.Mask)
}

// assign places the rows, and returns a label for each beside that result.
func (m *Model) assign(ctx context.Context, in rows) (*Result, []int32, error) {
	r, err := m.place(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	labels, err := m.label(ctx, r)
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

// place returns a result that has its points, but no labels yet.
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
				if into[i] = scale.Apply(v); !(math.Abs(into[i]) < farthest) {
					into[i] = math.Copysign(farthest, into[i])
				}
			}
		}
	})
	return x
}

// project returns nil if the model has no map.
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
func (m *Model) label(ctx context.Context, r *Result) ([]int32, error) {
	switch {
	case m.atlas == nil:
		return nil, nil
	case m.atlas.Warped:
		return m.atlas.label(ctx, points.Set(r.Warped))
	default:
		return m.atlas.label(ctx, points.Set(r.Normalized))
	}
}
