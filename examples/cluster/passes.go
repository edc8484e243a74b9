package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// inPasses clusters a trace without holding its bursts: all in one process, or as
// one of the steps that many processes share.
func (j *job) inPasses(ctx context.Context) error {
	f := j.f
	if isForeign(ctx, f.Traces[0]) {
		return cli.Usagef("--memory, --shard and --merge take only a Paraver trace; --from, --to and --tasks take a part of any")
	}
	if f.Memory != 0 {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(f.Memory) / 2))
	}
	opts := phase.PlanOptions{Options: j.options(), Bursts: f.burstOptions(j.env), Memory: int64(f.Memory)}
	plan, err := phase.NewPlan(ctx, f.Traces[0], opts)
	switch {
	case errors.Is(err, pipeline.ErrNoRows):
		return j.noBursts(ctx, f.Traces[0])
	case err != nil:
		return err
	case f.Survey != "":
		return j.writePart(ctx, plan)
	case f.mergesParts():
		return j.joinParts(ctx, plan)
	case f.Shard != nil && j.Model == nil:
		return j.writeShard("sample", func(w io.Writer) ([]paraver.Warning, error) { return plan.WriteSample(ctx, w, *f.Shard) })
	case f.Shard != nil:
		return j.writeShard("labels", func(w io.Writer) ([]paraver.Warning, error) { return plan.WriteLabels(ctx, w, j.Model, *f.Shard) })
	case len(f.Merge) > 0 && j.Model == nil:
		return j.fitShards(ctx, plan)
	case len(f.Merge) > 0:
		if err := j.WriteModel(j.Model); err != nil {
			return err
		}
		return j.finish(nil, func(out phase.Outputs) (*phase.Summary, error) { return plan.MergeLabels(ctx, out, j.Model, f.Merge) })
	}
	result, err := j.fit(ctx, plan)
	if err != nil {
		return err
	}
	return j.finish(result, func(out phase.Outputs) (*phase.Summary, error) { return plan.Write(ctx, out, result.Model) })
}

// finish runs the last pass, and prints what it found.
func (j *job) finish(result *pipeline.Result, fill func(phase.Outputs) (*phase.Summary, error)) error {
	summary, err := j.WriteTrace(j.stem, !j.f.NoDBSCAN, fill)
	if err != nil {
		return err
	}
	if summary != nil {
		cli.Warn(j.env, summary.Warnings)
	}
	return j.print(summary, result)
}

// fit takes the sample, and writes its model and its pictures.
func (j *job) fit(ctx context.Context, plan *phase.Plan) (*pipeline.Result, error) {
	sample, warnings, err := plan.Sample(ctx, phase.Shard{})
	if j.f.NoDBSCAN { // There will be no summary to tell of them.
		cli.Warn(j.env, warnings)
	}
	if err != nil {
		return nil, err
	}
	result, err := plan.Fit(ctx, sample)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.f.Traces[0], err)
	}
	return result, j.WriteSample(ctx, j.stem, plan.PCF, result)
}

// fitShards writes the model, the survey and the pictures from the samples of all shards.
func (j *job) fitShards(ctx context.Context, plan *phase.Plan) error {
	result, err := j.FitShards(ctx, plan, j.f.Merge)
	if err != nil {
		return err
	}
	if err := j.WriteSample(ctx, j.stem, plan.PCF, result); err != nil {
		return err
	}
	return j.print(nil, result)
}

// writePart writes a shard's part of the trace and of the tables, and prints the path of the file that describes it.
func (j *job) writePart(ctx context.Context, plan *phase.Plan) error {
	survey, err := plan.ReadSurvey(j.f.Survey)
	if err != nil {
		return err
	}
	path, warnings, err := j.WritePart(ctx, plan, j.Model, survey, *j.f.Shard)
	if err != nil {
		return err
	}
	cli.Warn(j.env, warnings)
	j.env.Printf("%s\n", path)
	return nil
}

// joinParts makes the outputs of all parts or, for a shard, copies its share of them into place.
func (j *job) joinParts(ctx context.Context, plan *phase.Plan) error {
	if j.f.Shard != nil {
		return j.PlaceParts(ctx, j.env, j.stem, plan, j.Model, j.f.Merge, *j.f.Shard)
	}
	summary, err := j.JoinParts(ctx, j.env, j.stem, plan, j.Model, j.f.Merge)
	if err != nil {
		return err
	}
	cli.Warn(j.env, summary.Warnings)
	return j.print(summary, nil)
}

// writeShard writes a partial result, and prints its path.
func (j *job) writeShard(kind string, write func(io.Writer) ([]paraver.Warning, error)) error {
	path := j.Path(fmt.Sprintf("%s-%d-of-%d.arrow", kind, j.f.Shard.Index, j.f.Shard.Count))
	err := j.env.Write(path, func(w io.Writer) error {
		warnings, err := write(w)
		cli.Warn(j.env, warnings)
		return err
	})
	if err == nil {
		j.env.Printf("%s\n", path)
	}
	return err
}
