package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// passes cluster a trace without holding its bursts: all in one process, or as
// one of the four steps that many processes share.
type passes struct {
	env  *cli.Env
	f    *flags
	job  *clustering.Job
	plan *paraver.Plan
	rows int // in a batch
}

var wholeTrace = paraver.Shard{Index: 0, Count: 1}

func runPasses(ctx context.Context, env *cli.Env, f *flags, job *clustering.Job) error {
	if f.Memory != nil {
		// The rest is for the program's code, and for garbage between two collections.
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(*f.Memory) / 2))
	}
	if job.Model != nil && job.Model.NumClusters() == 0 {
		return fmt.Errorf("%s has no clusters to label by", f.Model)
	}
	env.Protect(f.Merge...)
	job.Options.Weight = "Duration"
	p := &passes{env: env, f: f, job: job}
	if err := p.start(ctx); err != nil {
		return err
	}
	switch {
	case f.Shard != nil && job.Model == nil:
		return p.sampleShard(ctx, *f.Shard)
	case f.Shard != nil:
		return p.labelShard(ctx, *f.Shard)
	case len(f.Merge) > 0 && job.Model == nil:
		return p.mergeSamples(ctx)
	case len(f.Merge) > 0:
		return p.mergeLabels(ctx)
	}
	return p.both(ctx)
}

// start makes the plan, and sizes the batches for the memory.
func (p *passes) start(ctx context.Context) (err error) {
	if p.plan, err = paraver.NewPlan(ctx, p.f.Trace, p.f.burstOptions(p.env)); err != nil {
		return err
	}
	if p.plan.Head.NumRows() == 0 {
		return fmt.Errorf("%s has no bursts%s", p.f.Trace, suggestEvents(ctx, p.f, 0))
	}
	// What the sample, the fit and the pictures take, and each thread and each row of a batch.
	const fixed, perThread, perRow, fewestRows, mostRows = 120e6, 3e3, 2e3, 4096, 65536
	p.rows = mostRows
	if p.f.Memory != nil {
		taken := size(fixed + perThread*len(p.plan.Header.Threads))
		if least := taken + fewestRows*perRow; *p.f.Memory < least {
			return cli.Usagef("%s needs --memory %dMB or more", p.f.Trace, least/1e6+1)
		}
		p.rows = int(min((*p.f.Memory-taken)/perRow, mostRows))
	}
	return p.f.checkTasks(p.plan.Header)
}

func (p *passes) both(ctx context.Context) error {
	sample, warnings, err := p.sample(ctx, wholeTrace)
	if err != nil {
		return err
	}
	model, err := p.fit(ctx, sample)
	switch {
	case err != nil:
		return err
	case p.f.NoDBSCAN:
		cli.Warn(p.env, warnings)
		return p.writePoints(ctx, model)
	}
	return p.write(ctx, model, p.labeler(ctx, model).Label)
}

func (p *passes) sampleShard(ctx context.Context, part paraver.Shard) error {
	sample, warnings, err := p.sample(ctx, part)
	if err != nil {
		return err
	}
	cli.Warn(p.env, warnings)
	return p.writeShard("sample", part, func(w io.Writer) error { return sample.WriteShard(w, p.plan.Source, part) })
}

func (p *passes) mergeSamples(ctx context.Context) error {
	sample, err := p.newSample()
	if err != nil {
		return err
	}
	if err := sample.MergeShards(ctx, p.f.Merge, p.plan.Source, pipeline.ReadOptions{}); err != nil {
		return err
	}
	_, err = p.fit(ctx, sample)
	return err
}

func (p *passes) labelShard(ctx context.Context, part paraver.Shard) error {
	return p.writeShard("labels", part, func(w io.Writer) error {
		warnings, err := p.plan.WriteLabels(ctx, w, part, p.labeler(ctx, p.job.Model), p.job.Model.Digest())
		cli.Warn(p.env, warnings)
		return err
	})
}

func (p *passes) mergeLabels(ctx context.Context) error {
	labels, err := p.plan.OpenLabels(ctx, p.f.Merge, p.job.Model.Digest())
	if err != nil {
		return err
	}
	defer labels.Close()
	if err := p.job.WriteModel(&pipeline.Result{Model: p.job.Model}); err != nil {
		return err
	}
	return p.write(ctx, p.job.Model, labels.Label)
}

// writeShard writes a partial result, and prints its path.
func (p *passes) writeShard(kind string, part paraver.Shard, write func(io.Writer) error) error {
	p.env.Protect(p.f.Model)
	path := p.job.Path(fmt.Sprintf("%s-%d-of-%d.arrow", kind, part.Index, part.Count))
	if err := p.env.Write(path, write); err != nil {
		return err
	}
	p.env.Printf("%s\n", path)
	return nil
}

func (p *passes) sample(ctx context.Context, part paraver.Shard) (*pipeline.Sample, []paraver.Warning, error) {
	sample, err := p.newSample()
	if err != nil {
		return nil, nil, err
	}
	warnings, err := p.plan.Each(ctx, part, p.rows, func(bursts arrow.Record) error { return sample.Add(bursts, nil) })
	return sample, warnings, err
}

// newSample returns an empty sample. The default features go by the trace's first
// bursts, so that all shards choose the same.
func (p *passes) newSample() (*pipeline.Sample, error) {
	opts, head := p.job.Options, p.plan.Head
	opts.Progress = p.env.Progress("clustering")
	if p.job.Model != nil {
		return p.job.Model.NewSample(head.Schema(), opts)
	}
	if len(opts.Features) == 0 {
		opts.Features = defaultFeatures(p.env, head, fmt.Sprintf("none of the first %d bursts", head.NumRows()))
	}
	return pipeline.NewSample(head.Schema(), opts)
}

// fit fits a model unless there is one, and writes it and the pictures of the sample.
func (p *passes) fit(ctx context.Context, sample *pipeline.Sample) (*pipeline.Model, error) {
	var result *pipeline.Result
	var err error
	if p.job.Model == nil {
		result, err = sample.Run(ctx)
	} else {
		result, err = p.job.Model.ApplySample(ctx, sample)
	}
	if errors.Is(err, pipeline.ErrNoRows) {
		return nil, fmt.Errorf("%s: no burst both passes the filters and has all features", p.f.Trace)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", p.f.Trace, err)
	}
	if err := p.job.WriteModel(result); err != nil {
		return nil, err
	}
	points := result.PointsRecord(result.Original)
	defer points.Release()
	opts := chartOptions(filepath.Base(paraver.Stem(p.f.Trace))+" (sample)", p.plan.PCF)
	opts.Time = "" // the sample does not keep it
	p.job.PrintStages(result)
	return result.Model, p.job.WritePictures(ctx, points, result, opts)
}

func (p *passes) labeler(ctx context.Context, model *pipeline.Model) paraver.Labeler {
	label := func(bursts arrow.Record) ([]int32, error) { return model.Label(ctx, bursts, nil) }
	return paraver.Labeler{Label: label, Needs: model.Columns(), Rows: p.rows}
}
