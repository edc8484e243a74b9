package phase

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/parallel"
	"github.com/perfwarp/perfwarp/paraver"
)

// Phases are the clusters of bursts that are held in memory.
type Phases struct {
	// Result has the model, and a label for each burst. Package fscm/chart draws it.
	Result *pipeline.Result
	// Clusters has Paraver's id for each burst. It is nil if NoDBSCAN stopped the fit.
	Clusters *paraver.Clusters

	bursts func() arrow.Record // It returns a new record of them.
}

// Find clusters the bursts. It returns [pipeline.ErrNoRows] if none has all features,
// and [ErrUnlike] if the model of the options would give them wrong ids. The result
// keeps what it needs of the bursts in memory of its own, so they may be released.
func Find(ctx context.Context, bursts *paraver.Bursts, opts Options) (*Phases, error) {
	result, err := opts.run(ctx, bursts.Record)
	if err != nil {
		return nil, err
	}
	if opts.NoDBSCAN && opts.Model == nil {
		return &Phases{Result: result}, nil
	}
	return newPhases(bursts, result)
}

func (o Options) run(ctx context.Context, bursts arrow.Record) (*pipeline.Result, error) {
	switch {
	case o.Model == nil:
		return pipeline.Run(ctx, bursts, o.forBursts(bursts, 0))
	case o.Model.NumClusters() == 0:
		return nil, errNoClusters
	}
	result, err := o.Model.Apply(ctx, bursts, o.forBursts(bursts, 0))
	if err != nil {
		return nil, err
	}
	return result, checkFit(ctx, result)
}

func newPhases(bursts *paraver.Bursts, result *pipeline.Result) (*Phases, error) {
	clusters, err := bursts.Label(result.Labels, result.Model.Columns()...)
	if err != nil {
		return nil, err
	}
	return &Phases{Result: result, Clusters: clusters, bursts: bursts.Table}, nil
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
	bursts := p.bursts()
	defer bursts.Release()
	var t tally
	t.add(bursts, p.Result)
	err := out.writeTables(bursts, p.Result)
	if err = cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	return t.summary(&p.Clusters.Summary), nil
}

// Label returns the labels that [Find] gives with no options, for any record of
// bursts that has a column Duration. It goes by their order as far as the record has
// the columns of [paraver.Bursts] for that. It returns nil if there are no bursts.
//
// More than 1,048,576 bursts are labelled as by a [Plan], in 4 bytes of memory for each.
func Label(ctx context.Context, bursts arrow.Record) ([]int32, error) {
	if bursts.NumRows() > mostAtOnce {
		return labelInBatches(ctx, bursts)
	}
	result, err := Options{}.run(ctx, bursts)
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return result.Labels, nil
}

// LabelSeries returns the labels that [Track] gives the bursts of each run with no
// options. It returns nil if some run has no bursts.
func LabelSeries(ctx context.Context, runs []*paraver.Bursts) ([][]int32, error) {
	series, err := Track(ctx, runs, Options{})
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var labels [][]int32
	for _, run := range series.Runs {
		labels = append(labels, run.Result.Labels)
	}
	return labels, nil
}
