package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A fit holds a model while it is being fitted.
type fit struct {
	opts      Options
	total     int64 // the number of rows that the sample stands for
	picked    picks
	model     *Model
	x, xPrime *Trial
}

func (f *fit) notef(format string, args ...any) {
	f.model.notes = append(f.model.notes, plain.Line(fmt.Sprintf(format, args...)))
}

// train starts a fit to the picked points. It gives the model its scales and its mesh,
// but no clusters yet.
func (s *Sample) train(ctx context.Context, picked picks) (*fit, error) {
	if s.total == 0 {
		return nil, ErrNoRows
	}
	m := &Model{source: s.source, mode: s.opts.Mode}
	m.Keep = nil // Labelling has no use for those columns.
	f := &fit{opts: s.opts, total: s.total, picked: picked, model: m}
	if s.lacksJoin() {
		m.Groups = nil
		f.notef("Density alone decides, as the sample is fitted without the options that it was taken under.")
	}
	for a := range s.Features {
		m.scales = append(m.scales, s.scale(a, picked))
	}
	if s.partial() && s.opts.Eps == 0 {
		f.notef("The model was fitted to a sample of %d of the %d rows, and each row is labelled by its nearest point of that.", len(picked.entries), s.total)
	}
	s.opts.Progress(sampled, stages)

	rec := inUnitBox(m.normalize(picked.values), s.partial()).Record()
	defer rec.Release()
	mesh, err := gsom.Train(ctx, rec, s.opts.Mesh)
	if err != nil {
		return nil, err
	}
	s.opts.Progress(trained, stages)
	return f, m.setMesh(mesh)
}

// scale returns the scale of a feature. With an Eps it spans all rows, as ClusteringSuite's does.
func (s *Sample) scale(axis int, picked picks) feature.Scale {
	extent := s.extents[axis]
	scale := extent.Scale(s.Features[axis].Log)
	if s.opts.Eps > 0 {
		return scale
	}
	values, weights := picked.values[axis], picked.weights
	if s.partial() {
		values, weights = slices.Concat(values, []float64{extent.Min, extent.Max}), slices.Concat(weights, []float64{0, 0})
	}
	if s.Weight == "" {
		weights = nil
	}
	return scale.Trim(values, weights)
}

// inUnitBox returns the points that lie in the unit box, which leaves out extreme ones.
// If the points are only a sample, the caller sets corners. Two corners of the box are
// then added, so that a mesh around the points also covers the rows that were not
// sampled.
func inUnitBox(x points.Set, corners bool) points.Set {
	inside := slices.DeleteFunc(points.Indices(x.Len()), func(i int) bool {
		return slices.ContainsFunc(x, func(values []float64) bool { return values[i] < 0 || values[i] > 1 })
	})
	if len(inside) == 0 { // Each is extreme along some axis.
		return x
	}
	x = x.Take(inside)
	if corners {
		for a, values := range x {
			x[a] = append(values, 0, math.Ceil(slices.Max(values)))
		}
	}
	return x
}
