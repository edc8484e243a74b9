package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A fit is a model in the making.
type fit struct {
	opts      Options
	total     int64 // rows
	drawn     draw
	grains    []grain // by feature
	cloud     cloud
	model     *Model
	x, xPrime *Trial
}

func (f *fit) notef(format string, args ...any) {
	f.model.notes = append(f.model.notes, plain.Line(fmt.Sprintf(format, args...)))
}

func (f *fit) chosen() *Trial {
	if f.x.Chosen {
		return f.x
	}
	return f.xPrime
}

// train returns a fit to a draw of the sample, whose model has its scales and its mesh.
func (s *Sample) train(ctx context.Context, d draw) (*fit, error) {
	if s.total == 0 {
		return nil, ErrNoRows
	}
	m := &Model{source: s.source, mode: s.opts.Mode}
	f := &fit{opts: s.opts, total: s.total, drawn: d, model: m}
	for a, feature := range s.Features {
		m.scales = append(m.scales, s.extents[a].Scale(feature.Log))
		f.grains = append(f.grains, grainOf(feature.Name, d.values[a], d.counts))
	}
	f.cloud = d.spread(f.grains, max(s.opts.SampleSize, len(d.counts)))
	if s.partial() && s.opts.Eps == 0 {
		f.notef("The model was fitted to a sample of %d of the %d rows, and each row is labelled by its nearest point of that.", len(f.cloud.rows), s.total)
	}
	s.opts.Progress(sampled, stages)

	x := m.normalize(f.cloud.values)
	if s.partial() {
		x = withCorners(x)
	}
	rec := x.Record()
	defer rec.Release()
	mesh, err := gsom.Train(ctx, rec, f.meshOptions())
	if err != nil {
		return nil, err
	}
	s.opts.Progress(trained, stages)
	return f, m.setMesh(mesh)
}

// withCorners adds two corners of the unit box, so that a mesh around the points
// also holds the rows that the sample missed.
func withCorners(x points.Set) points.Set {
	for a, values := range x {
		x[a] = append(values, 0, math.Ceil(min(1, slices.Max(values))))
	}
	return x
}

func (f *fit) meshOptions() gsom.Options {
	opts := f.opts.Mesh
	if f.opts.Eps == 0 {
		// One eps needs an even density. With one for each cluster, the warp
		// should go only half of the way, and leave the valleys their depth.
		opts.Gamma = cmp.Or(opts.Gamma, 0.5)
	}
	return opts
}
