package phase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// Sample is the first pass, over one shard or, for the zero Shard, the whole
// trace. Its warnings come again in the summary of [Plan.Write].
func (p *Plan) Sample(ctx context.Context, part Shard) (*pipeline.Sample, []paraver.Warning, error) {
	sample, pass, err := p.sample(ctx, part)
	return sample, pass.warnings, err
}

func (p *Plan) sample(ctx context.Context, part Shard) (*pipeline.Sample, pass, error) {
	sample, err := p.newSample()
	if err != nil {
		return nil, pass{}, err
	}
	done, err := p.each(ctx, part, func(bursts arrow.Record) error { return sample.Add(bursts, nil) })
	if err != nil {
		return nil, pass{}, err
	}
	return sample, done, nil
}

func (p *Plan) newSample() (*pipeline.Sample, error) {
	if p.model != nil {
		return p.model.NewSample(p.schema, p.fitting)
	}
	return pipeline.NewSample(p.schema, p.fitting)
}

// WriteSample stores the [Plan.Sample] of a shard and its share of the [Survey], for [Plan.MergeShards].
func (p *Plan) WriteSample(ctx context.Context, w io.Writer, part Shard) ([]paraver.Warning, error) {
	sample, pass, err := p.sample(ctx, part)
	if err != nil {
		return nil, err
	}
	read, err := p.hash(ctx, pass.extent)
	if err != nil {
		return nil, err
	}
	source := p.source
	source.Part = surveyed{read, pass.legs}.text()
	return pass.warnings, sample.WriteShard(w, source, orWhole(part))
}

// MergeShards joins what [Plan.WriteSample] stored for all shards, in any order. A shard
// that is there twice counts once. It is an error, which names the shard, if one is
// missing, is of another trace, options or split, or read bytes that have changed since.
// The survey is nil if an earlier release has stored some of the shards.
func (p *Plan) MergeShards(ctx context.Context, paths []string) (*pipeline.Sample, *Survey, error) {
	sample, err := p.newSample()
	if err != nil {
		return nil, nil, err
	}
	var shards []surveyed
	check := p.checker(ctx)
	err = sample.MergeShards(ctx, paths, p.source, pipeline.ReadOptions{Limits: p.reading.Limits, CheckPart: func(text string) error {
		s, err := parseSurveyed(text)
		if err != nil {
			return err
		}
		shards = append(shards, s)
		return check(s.Read)
	}})
	if err != nil {
		return nil, nil, err
	}
	return sample, newSurvey(p.source, shards), nil
}

// MergeSamples is [Plan.MergeShards] for the sample alone.
func (p *Plan) MergeSamples(ctx context.Context, paths []string) (*pipeline.Sample, error) {
	sample, _, err := p.MergeShards(ctx, paths)
	return sample, err
}

// Fit returns the clusters of a sample, under a new model or that of the options.
// The result's rows are the sample's, as in [pipeline.Sample.Run].
func (p *Plan) Fit(ctx context.Context, sample *pipeline.Sample) (*pipeline.Result, error) {
	own, err := p.newSample() // A sample that was stored has lost the rules of the plan.
	if err != nil {
		return nil, err
	}
	if own.Merge(sample) == nil {
		sample = own
	}
	switch {
	case sample.Rows() == 0:
		return nil, fmt.Errorf("%w: no burst both passes the filters, the window included, and has all features", pipeline.ErrNoRows)
	case p.model != nil:
		result, err := p.model.ApplySample(ctx, sample)
		if err != nil {
			return nil, err
		}
		return result, checkFit(ctx, result)
	}
	return sample.Run(ctx)
}

// Write is the second pass, which labels the bursts and writes what [Phases.Write]
// does. The model is that of [Plan.Fit], or nil for that of the options.
func (p *Plan) Write(ctx context.Context, out Outputs, model *pipeline.Model) (*Summary, error) {
	model = cmp.Or(model, p.model)
	if model == nil {
		return nil, errNoClusters
	}
	if p.fitting.NoDBSCAN && model.NumClusters() == 0 {
		return nil, p.writePoints(ctx, out, model)
	}
	return p.write(ctx, out, model, labelBy(ctx, model))
}

// MergeLabels is [Plan.Write] with the labels that [Plan.WriteLabels] stored for
// all shards, under the rules of [Plan.MergeShards] and for the same model. It reads and
// writes the whole trace on one machine, which [Plan.WritePart] shares out.
func (p *Plan) MergeLabels(ctx context.Context, out Outputs, model *pipeline.Model, paths []string) (*Summary, error) {
	model = cmp.Or(model, p.model)
	if model == nil {
		return nil, errNoClusters
	}
	stored, err := p.openLabels(ctx, paths, model.Digest())
	if err != nil {
		return nil, err
	}
	defer stored.stop()
	return p.write(ctx, out, model, stored.label)
}

func (p *Plan) write(ctx context.Context, out Outputs, model *pipeline.Model, label labelFunc) (*Summary, error) {
	t := new(tally)
	ids, err := p.writeRange(ctx, out, t, model, label, paraver.Range{}, nil)
	if err != nil {
		return nil, err
	}
	return t.summary(ids), nil
}

// writeRange writes the outputs for the lines that start in a range of the trace, and adds their bursts to a tally.
func (p *Plan) writeRange(ctx context.Context, out Outputs, t *tally, model *pipeline.Model, label labelFunc, bytes paraver.Range, legs paraver.Legs) (*paraver.Summary, error) {
	if out.Trace == nil {
		out.Trace = io.Discard
	}
	opts := p.reading
	opts.Bytes = bytes
	return paraver.LabelPart(ctx, out.Trace, p.path, paraver.Labeler{
		Needs: model.Columns(), Rows: p.rows, Peek: labelBy(ctx, model),
		Label: func(bursts arrow.Record) ([]int32, error) {
			labels, err := label(bursts)
			if err != nil {
				return nil, err
			}
			result, err := model.ApplyLabels(ctx, bursts, labels, p.fitting)
			if err != nil && model.NumClusters() == 0 && ctx.Err() == nil { // The fit stopped after the warp.
				return nil, errNoClusters
			} else if err != nil {
				return nil, err
			}
			t.add(bursts, result)
			return labels, out.writeTables(bursts, result)
		},
	}, opts, legs)
}

// A labelFunc gives each of a batch of bursts its label.
type labelFunc func(bursts arrow.Record) ([]int32, error)

func labelBy(ctx context.Context, model *pipeline.Model) labelFunc {
	return func(bursts arrow.Record) ([]int32, error) { return model.Label(ctx, bursts, nil) }
}

// writePoints is the second pass for a model with no clusters.
func (p *Plan) writePoints(ctx context.Context, out Outputs, model *pipeline.Model) error {
	_, err := p.each(ctx, Shard{}, func(bursts arrow.Record) error {
		result, err := model.Apply(ctx, bursts, p.fitting)
		if errors.Is(err, pipeline.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return out.writePoints(result)
	})
	return err
}
