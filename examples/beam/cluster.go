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
	"github.com/perfwarp/perfwarp/fscm/results"
	"github.com/perfwarp/perfwarp/paraver"
)

func init() {
	register.DoFn2x2[context.Context, int, string, error](&sampleShard{})
	register.DoFn3x2[context.Context, []byte, []string, []byte, error](&fitModel{})
	register.DoFn3x2[context.Context, int, []byte, string, error](&writePart{})
	register.DoFn4x2[context.Context, int, []byte, []string, int, error](&placeParts{})
	register.DoFn4x1[context.Context, []byte, []string, []int, error](&joinParts{})
}

// A clusterJob is what every step knows.
type clusterJob struct {
	Trace, Outdir string
	Features      []string
	MinDuration   time.Duration
	Shards        int
}

// buildCluster adds the steps. The model travels as Arrow IPC. Samples, the survey and the
// parts go by files. Each step waits for its side inputs, so it finds those files whole.
func buildCluster(s beam.Scope, flags *flag.FlagSet, args []string) error {
	var job clusterJob
	flags.Func("feature", "what to cluster by; may be repeated (default d_PAPI_TOT_INS and d_IPC, or Duration without counters)", addTo(&job.Features))
	flags.DurationVar(&job.MinDuration, "min-duration", 0, "filter out shorter bursts")
	flags.IntVar(&job.Shards, "shards", 16, "shares of the trace")
	flags.StringVar(&job.Outdir, "outdir", ".", "folder for the clustered trace, its tables, the model and the shards")
	if err := flags.Parse(args); err != nil {
		return err
	}
	job.Trace = flags.Arg(0)
	if flags.NArg() != 1 || job.Shards < 1 {
		return errors.New("cluster needs at least one shard, and one trace after the flags")
	}
	shards := indices(s, job.Shards)
	samples := beam.ParDo(s, &sampleShard{job}, shards)
	model := beam.ParDo(s, &fitModel{job}, beam.Impulse(s), beam.SideInput{Input: samples})
	parts := beam.ParDo(s, &writePart{job}, shards, beam.SideInput{Input: model})
	placed := beam.ParDo(s, &placeParts{job}, shards, beam.SideInput{Input: model}, beam.SideInput{Input: parts})
	beam.ParDo0(s, &joinParts{job}, model, beam.SideInput{Input: parts}, beam.SideInput{Input: placed})
	return nil
}

// A step has what a worker needs. Its files appear whole or not at all, as a runner may
// do a step twice, even at the same time.
type step struct {
	env            *cli.Env
	plan           *phase.Plan
	model          *pipeline.Model // It is nil before the fit.
	outdir, shards results.Folder
	stem           string
}

// do runs a step, with the stored model if there is one yet.
func (j clusterJob) do(ctx context.Context, model []byte, f func(step) error) (err error) {
	var opts phase.PlanOptions
	opts.Features, opts.Bursts.MinDuration = j.Features, j.MinDuration
	s := step{stem: filepath.Base(paraver.Stem(j.Trace))}
	if s.plan, err = phase.NewPlan(ctx, j.Trace, opts); err != nil {
		return err
	}
	if model != nil {
		if s.model, err = pipeline.ReadModel(ctx, bytes.NewReader(model), pipeline.ReadOptions{}); err != nil {
			return err
		}
	}
	return cli.WriteFiles(ctx, paraver.Files(j.Trace), func(env *cli.Env) error {
		s.env, s.outdir, s.shards = env, results.Folder{Files: env, Dir: j.Outdir}, results.Folder{Files: env, Dir: filepath.Join(j.Outdir, "shards")}
		return f(s)
	})
}

func (j clusterJob) shard(index int) phase.Shard { return phase.Shard{Index: index, Count: j.Shards} }

type sampleShard struct{ Job clusterJob }

func (f *sampleShard) ProcessElement(ctx context.Context, index int) (path string, err error) {
	err = f.Job.do(ctx, nil, func(s step) error {
		path = s.shards.Path(fmt.Sprintf("sample-%d-of-%d.arrow", index, f.Job.Shards))
		return s.env.Write(path, func(w io.Writer) error {
			_, err := s.plan.WriteSample(ctx, w, f.Job.shard(index))
			return err
		})
	})
	return path, err
}

type fitModel struct{ Job clusterJob }

func (f *fitModel) ProcessElement(ctx context.Context, _ []byte, samples []string) (model []byte, err error) {
	err = f.Job.do(ctx, nil, func(s step) error {
		result, err := s.shards.FitShards(ctx, s.plan, samples)
		if err != nil {
			return err
		}
		model, err = bytesOf(result.Model.Write)
		return err
	})
	return model, err
}

type writePart struct{ Job clusterJob }

func (f *writePart) ProcessElement(ctx context.Context, index int, model []byte) (path string, err error) {
	err = f.Job.do(ctx, model, func(s step) error {
		survey, err := s.plan.ReadSurvey(s.shards.Path(results.SurveyFile))
		if err != nil {
			return err
		}
		path, _, err = s.shards.WritePart(ctx, s.plan, s.model, survey, f.Job.shard(index))
		return err
	})
	return path, err
}

type placeParts struct{ Job clusterJob }

func (f *placeParts) ProcessElement(ctx context.Context, index int, model []byte, parts []string) (int, error) {
	return index, f.Job.do(ctx, model, func(s step) error {
		return s.outdir.PlaceParts(ctx, s.env, s.stem, s.plan, s.model, parts, f.Job.shard(index))
	})
}

type joinParts struct{ Job clusterJob }

func (f *joinParts) ProcessElement(ctx context.Context, model []byte, parts []string, _ []int) error {
	return f.Job.do(ctx, model, func(s step) error {
		summary, err := s.outdir.JoinParts(ctx, s.env, s.stem, s.plan, s.model, parts)
		if err == nil {
			warn(ctx, summary.Warnings) // They include those of the shards.
		}
		return err
	})
}

func bytesOf(write func(io.Writer) error) ([]byte, error) {
	var b bytes.Buffer
	err := write(&b)
	return b.Bytes(), err
}
