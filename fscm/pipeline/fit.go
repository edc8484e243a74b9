package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/points"
)

// A fit is a model in the making.
type fit struct {
	draw
	opts      Options
	total     int64 // rows
	model     *Model
	x, xPrime *Trial
}

func (f *fit) notef(format string, args ...any) {
	f.model.notes = append(f.model.notes, fmt.Sprintf(format, args...))
}

func (f *fit) chosen() *Trial {
	if f.x.Chosen {
		return f.x
	}
	return f.xPrime
}

// space names the space of the chosen trial.
func (f *fit) space() string {
	if f.x.Chosen {
		return "X"
	}
	return "X'"
}

// train returns a fit whose model has its scales and its mesh.
func (s *Sample) train(ctx context.Context) (*fit, error) {
	if s.total == 0 {
		return nil, ErrNoRows
	}
	m := &Model{source: s.source, mode: s.opts.Mode}
	for a, e := range s.extents {
		m.scales = append(m.scales, e.Scale(s.Features[a].Log))
	}
	f := &fit{draw: s.draw(), opts: s.opts, total: s.total, model: m}
	s.opts.Progress(sampled, stages)

	rec := m.normalize(f.values).Record()
	defer rec.Release()
	mesh, err := gsom.Train(ctx, rec, s.opts.Mesh)
	if err != nil {
		return nil, err
	}
	s.opts.Progress(trained, stages)
	return f, m.setMesh(mesh)
}

// cluster finds the clusters of the sample in each space, and keeps the better.
func (f *fit) cluster(ctx context.Context) error {
	r, err := f.model.place(ctx, rows{values: f.values})
	if err != nil {
		return err
	}
	var a *atlas
	if f.x, a, err = f.trial(ctx, r.Normalized); err != nil {
		return err
	}
	if r.Warped != nil {
		if f.xPrime, a, err = f.trial(ctx, r.Warped); err != nil {
			return err
		}
		a.Warped = true
	}
	f.x.Chosen = !a.Warped
	f.chosen().Chosen = true
	f.notef("The clusters are those of %s.", f.space())
	f.model.atlas = a
	f.opts.Progress(clustered, stages)
	return a.index(ctx)
}

func (f *fit) trial(ctx context.Context, p Points) (*Trial, *atlas, error) {
	rec := points.Set(p).Record()
	defer rec.Release()
	found, err := dbscan.Auto(ctx, rec, dbscan.AutoOptions{MinPoints: f.opts.MinPoints, Weights: f.weights})
	if err != nil {
		return nil, nil, err
	}
	t := &Trial{Points: p, Labels: slices.Clone(found.Labels), MinPoints: found.MinPoints}
	if eps := slices.Sorted(slices.Values(found.Eps)); len(eps) > 0 {
		t.MinEps, t.Eps, t.MaxEps = eps[0], eps[len(eps)/2], eps[len(eps)-1]
	}
	a := &atlas{Clusters: found.Clusters, Axes: indices(len(p)), landmarks: points.Set(p), labels: found.Labels}
	a.reach = slices.Repeat([]float64{t.Eps}, len(a.labels))
	a.IDs, err = t.sumUp(ctx, found.Clusters, f.rows, f.weights, f.opts.Seed)
	return t, a, err
}
