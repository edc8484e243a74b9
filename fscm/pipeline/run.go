package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/plain"
)

// These are the stages that [Options.Progress] counts.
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
	f, err := s.train(ctx, s.picks(s.repeats(in, s.add(in))))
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
		labels, err = f.labelAtEps(ctx, r)
	default:
		labels, err = f.clusterAndLabel(ctx, r, in)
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

// labelAtEps labels the points of r by running textbook DBSCAN on all of them.
func (f *fit) labelAtEps(ctx context.Context, r *Result) ([]int32, error) {
	if err := f.clusterAtEps(ctx, r, nil); err != nil {
		return nil, err
	}
	labels := slices.Clone(f.chosen().Labels)
	f.rank(labels, r.Weights)
	return labels, f.sumUpTrials(ctx, nil, r.Weights)
}

// clusterAndLabel clusters the sample, and labels all rows by those clusters. The points
// of the rows are in r. It then joins and ranks the clusters by all rows, not just the
// sample.
func (f *fit) clusterAndLabel(ctx context.Context, r *Result, in rows) ([]int32, error) {
	if err := f.cluster(ctx); err != nil {
		return nil, err
	}
	labels, err := f.model.label(ctx, r, in.groups)
	if err != nil {
		return nil, err
	}
	if f.opts.Join != nil {
		ids, err := f.join(ctx, &Draft{
			Clusters: f.model.NumClusters(), Labels: labels, Weights: in.weights,
			Points: r.Original, Groups: Points(in.codes), Kept: Points(in.kept),
		})
		if err != nil {
			return nil, err
		}
		ids.relabel(labels)
	}
	f.rank(labels, in.weights)
	return labels, f.sumUpTrials(ctx, f.picked.standFor, f.picked.weights)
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
	f, err := s.train(ctx, s.picks(nil))
	if err == nil && !s.opts.NoDBSCAN {
		err = s.cluster(ctx, f)
	}
	if err != nil {
		return nil, err
	}
	s.opts.Progress(stages, stages)
	return f, nil
}

// cluster completes a fit when only the sample is available, and not all rows.
func (s *Sample) cluster(ctx context.Context, f *fit) error {
	if err := s.findClusters(ctx, f); err != nil {
		return err
	}
	if !s.counted() {
		f.rank(slices.Clone(f.chosen().Labels), f.picked.weights)
	} else if err := s.rankByHistogram(ctx, f); err != nil {
		return err
	}
	return f.sumUpTrials(ctx, f.picked.standFor, f.picked.weights)
}

func (s *Sample) findClusters(ctx context.Context, f *fit) error {
	if s.opts.Eps > 0 {
		r, err := f.model.place(ctx, f.picked.rows)
		if err != nil {
			return err
		}
		return f.clusterAtEps(ctx, r, f.picked.standFor)
	}
	if err := f.cluster(ctx); err != nil || s.opts.Join == nil {
		return err
	}
	_, err := f.join(ctx, f.draft(s))
	return err
}
