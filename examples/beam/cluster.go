package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

func init() {
	register.DoFn2x2[context.Context, int, string, error](&sampleShard{})
	register.DoFn3x2[context.Context, []byte, []string, []byte, error](&fitModel{})
	register.DoFn3x2[context.Context, int, []byte, string, error](&labelShard{})
	register.DoFn3x1[context.Context, []byte, []string, error](&writeTrace{})
}

// A clusterJob is what every step knows.
type clusterJob struct {
	Trace, Outdir string
	Features      []string
	MinDuration   time.Duration
	Shards        int
}

// buildCluster adds the two rounds. The model travels as Arrow IPC. Samples and labels
// go by files, whose merging checks that the trace has not changed meanwhile.
func buildCluster(s beam.Scope, flags *flag.FlagSet, args []string) error {
	var job clusterJob
	flags.Func("feature", "what to cluster by; may be repeated (default d_PAPI_TOT_INS and d_IPC, or Duration without counters)", addTo(&job.Features))
	flags.DurationVar(&job.MinDuration, "min-duration", 0, "filter out shorter bursts")
	flags.IntVar(&job.Shards, "shards", 16, "shares of the trace")
	flags.StringVar(&job.Outdir, "outdir", ".", "folder for the clustered trace, the model and the shards")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if job.Trace = flags.Arg(0); flags.NArg() != 1 || job.Shards < 1 {
		return errors.New("cluster needs at least one shard, and one trace after the flags")
	}
	shards := indices(s, job.Shards)
	samples := beam.ParDo(s, &sampleShard{job}, shards)
	model := beam.ParDo(s, &fitModel{job}, beam.Impulse(s), beam.SideInput{Input: samples})
	labels := beam.ParDo(s, &labelShard{job}, shards, beam.SideInput{Input: model})
	beam.ParDo0(s, &writeTrace{job}, model, beam.SideInput{Input: labels})
	return nil
}

func (j clusterJob) plan(ctx context.Context) (*phase.Plan, error) {
	var opts phase.PlanOptions
	opts.Features, opts.Bursts.MinDuration = j.Features, j.MinDuration
	return phase.NewPlan(ctx, j.Trace, opts)
}

func (j clusterJob) planAndModel(ctx context.Context, stored []byte) (*phase.Plan, *pipeline.Model, error) {
	plan, err1 := j.plan(ctx)
	model, err2 := pipeline.ReadModel(ctx, bytes.NewReader(stored), pipeline.ReadOptions{})
	return plan, model, errors.Join(err1, err2)
}

func (j clusterJob) shardPath(kind string, index int) string {
	return filepath.Join(j.Outdir, "shards", fmt.Sprintf("%s-%d-of-%d.arrow", kind, index, j.Shards))
}

// write makes a file appear whole or not at all, as a runner may do a step twice,
// even at the same time.
func (j clusterJob) write(ctx context.Context, path string, write func(io.Writer) error) error {
	return cli.WriteFile(ctx, path, paraver.Files(j.Trace), write)
}

type sampleShard struct{ Job clusterJob }

func (f *sampleShard) ProcessElement(ctx context.Context, index int) (path string, err error) {
	plan, err := f.Job.plan(ctx)
	if err != nil {
		return "", err
	}
	path = f.Job.shardPath("sample", index)
	return path, f.Job.write(ctx, path, func(w io.Writer) error {
		_, err := plan.WriteSample(ctx, w, phase.Shard{Index: index, Count: f.Job.Shards})
		return err
	})
}

type fitModel struct{ Job clusterJob }

func (f *fitModel) ProcessElement(ctx context.Context, _ []byte, paths []string) ([]byte, error) {
	plan, err := f.Job.plan(ctx)
	if err != nil {
		return nil, err
	}
	sample, err := plan.MergeSamples(ctx, paths)
	if err != nil {
		return nil, err
	}
	result, err := plan.Fit(ctx, sample)
	if err != nil {
		return nil, err
	}
	return bytesOf(result.Model.Write)
}

type labelShard struct{ Job clusterJob }

func (f *labelShard) ProcessElement(ctx context.Context, index int, stored []byte) (path string, err error) {
	plan, model, err := f.Job.planAndModel(ctx, stored)
	if err != nil {
		return "", err
	}
	path = f.Job.shardPath("labels", index)
	return path, f.Job.write(ctx, path, func(w io.Writer) error {
		_, err := plan.WriteLabels(ctx, w, model, phase.Shard{Index: index, Count: f.Job.Shards})
		return err
	})
}

type writeTrace struct{ Job clusterJob }

func (f *writeTrace) ProcessElement(ctx context.Context, stored []byte, paths []string) error {
	plan, model, err := f.Job.planAndModel(ctx, stored)
	if err != nil {
		return err
	}
	var summary *phase.Summary
	stem := filepath.Join(f.Job.Outdir, filepath.Base(paraver.Stem(f.Job.Trace))+".clustered")
	err = f.Job.write(ctx, stem+".prv", func(w io.Writer) (err error) {
		summary, err = plan.MergeLabels(ctx, phase.Outputs{Trace: w}, model, paths)
		return err
	})
	if err != nil {
		return err
	}
	warn(ctx, summary.Warnings) // those of the shards' passes too
	return errors.Join(
		f.Job.write(ctx, stem+".pcf", summary.WritePCF),
		f.Job.write(ctx, stem+".row", summary.WriteRow),
		f.Job.write(ctx, filepath.Join(f.Job.Outdir, "model.arrow"), model.Write),
	)
}

func bytesOf(write func(io.Writer) error) ([]byte, error) {
	var b bytes.Buffer
	err := write(&b)
	return b.Bytes(), err
}
