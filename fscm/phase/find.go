package phase

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/paraver"
)

// Options adjust the clustering. The zero value needs no tuning.
type Options struct {
	// Options shape a new model. The default Weight is Duration.
	pipeline.Options
	// Model, unless it is nil, labels the bursts in place of a new one, so that
	// they get the cluster ids of an earlier run. It brings its own features, and
	// of the other options only Weight and Mask then apply.
	Model *pipeline.Model
}

// forBursts returns the pipeline's options, with the defaults that suit some bursts.
func (o Options) forBursts(bursts arrow.Record) pipeline.Options {
	o.Weight = cmp.Or(o.Weight, "Duration")
	if len(o.Features) == 0 {
		o.Features = feature.ForBursts(bursts)
	}
	return o.Options
}

var errNoClusters = errors.New("there is no model with clusters to label by")

// Phases are the clusters of bursts that are held in memory.
type Phases struct {
	// Result has the model, and a label for each burst. Package fscm/chart draws it.
	Result *pipeline.Result
	// Clusters has Paraver's id for each burst. It is nil if NoDBSCAN stopped the fit.
	Clusters *paraver.Clusters

	bursts arrow.Record
}

// Find clusters the bursts, which must not be released while the result is in
// use. It returns [pipeline.ErrNoRows] if none has all features.
func Find(ctx context.Context, bursts *paraver.Bursts, opts Options) (*Phases, error) {
	run := pipeline.Run
	if opts.Model != nil {
		if run = opts.Model.Apply; opts.Model.NumClusters() == 0 {
			return nil, errNoClusters
		}
	}
	result, err := run(ctx, bursts.Record, opts.forBursts(bursts.Record))
	if err != nil {
		return nil, err
	}
	p := &Phases{Result: result, bursts: bursts.Record}
	if opts.NoDBSCAN && opts.Model == nil {
		return p, nil
	}
	if p.Clusters, err = bursts.Label(result.Labels, result.Model.Columns()...); err != nil {
		return nil, err
	}
	return p, nil
}

// Write writes the outputs. The trace is read once more, so the bursts must come
// from [paraver.ReadBurstsFile]. The summary is nil if NoDBSCAN stopped the fit.
func (p *Phases) Write(ctx context.Context, out Outputs) (*Summary, error) {
	if p.Clusters == nil {
		return nil, out.writePoints(p.Result)
	}
	var group errgroup.Group
	if out.Trace != nil { // it takes one core, so the tables are written beside it
		group.Go(parallel.Guard(func() error { return p.Clusters.WriteTrace(ctx, out.Trace) }))
	}
	err := out.writeTables(p.bursts, p.Result)
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	return &Summary{&p.Clusters.Summary, pipeline.Totals{Clusters: p.Result.Clusters, Noise: p.Result.Noise}}, nil
}

// Label returns the labels that [Find] gives with no options, for any record of
// bursts that has a column Duration. It returns nil if there are none.
func Label(ctx context.Context, bursts arrow.Record) ([]int32, error) {
	result, err := pipeline.Run(ctx, bursts, Options{}.forBursts(bursts))
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return result.Labels, nil
}
