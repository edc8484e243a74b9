package pipeline

import (
	"context"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// The stages that Progress counts.
const (
	sampled = iota + 1
	trained
	clustered
	stages
)

// Run clusters the rows of rec. The result depends on the rows, the options and
// the seed, but not on the number of cores, nor, unless Eps is set, on the order
// of the rows.
func Run(ctx context.Context, rec arrow.Record, opts Options) (*Result, error) {
	s, err := NewSample(rec.Schema(), opts)
	if err != nil {
		return nil, err
	}
	in, err := s.read(rec, opts.Mask)
	if err != nil {
		return nil, err
	}
	f, err := s.train(ctx, s.drawWithRepeats(in, s.add(in)))
	if err != nil {
		return nil, err
	}
	r, err := f.model.place(ctx, in)
	if err != nil {
		return nil, err
	}

	var labels []int32
	switch {
	case opts.NoDBSCAN:
	case opts.Eps > 0:
		labels, err = f.clusterAtEps(ctx, r, nil)
	default:
		labels, err = f.clusterAndLabel(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	r.X, r.XPrime, r.Notes = f.x, f.xPrime, f.model.Notes()
	if len(opts.Features) == 0 {
		r.Notes = append(r.Notes, plain.Line("No features were named, so they are the numeric columns: "+strings.Join(s.names(), ", ")+"."))
	}
	r.setLabels(int(rec.NumRows()), in, labels)
	s.opts.Progress(stages, stages)
	return r, nil
}

// clusterAndLabel labels the points of r by the clusters of the sample, which it
// orders anew, now that their exact weights are known.
func (f *fit) clusterAndLabel(ctx context.Context, r *Result) ([]int32, error) {
	if err := f.cluster(ctx); err != nil {
		return nil, err
	}
	labels, err := f.model.label(ctx, r)
	if err != nil {
		return nil, err
	}
	f.renumber(labels, r.Weights)
	return labels, nil
}

// renumber orders the clusters by the weights of some rows, and changes their labels to match.
func (f *fit) renumber(labels []int32, weights []float64) {
	ids := heaviestFirst(totals(labels, weights, f.model.NumClusters())[1:])
	ids.relabel(labels)
	ids.relabel(f.model.atlas.IDs)
	f.chosen().renumber(ids)
}

// Fit returns the model of the rows that the sample stands for. With an Eps, each
// point of the sample counts towards MinPoints as the rows that it stands for.
func (s *Sample) Fit(ctx context.Context) (*Model, error) {
	f, err := s.fit(ctx)
	if err != nil {
		return nil, err
	}
	return f.model, nil
}

func (s *Sample) fit(ctx context.Context) (*fit, error) {
	f, err := s.train(ctx, s.draw())
	if err != nil {
		return nil, err
	}
	switch {
	case s.opts.NoDBSCAN:
	case s.opts.Eps > 0:
		var r *Result
		if r, err = f.model.place(ctx, rows{values: f.drawn.values, weights: f.drawn.weights}); err == nil {
			_, err = f.clusterAtEps(ctx, r, f.drawn.rows)
		}
	default:
		err = f.cluster(ctx)
	}
	if err == nil && !s.opts.NoDBSCAN && s.counted() {
		err = f.rank(ctx, &s.census)
	}
	if err != nil {
		return nil, err
	}
	s.opts.Progress(stages, stages)
	return f, nil
}
