// Package clustering is what the programs cluster and curvature share: GeeWarp's
// options as flags.
package clustering

import (
	"context"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/fscm/results"
	"github.com/perfwarp/perfwarp/gsom"
)

// Flags are to be embedded in a program's own.
type Flags struct {
	Outdir      string `arg:"--outdir" default:"." placeholder:"DIR" help:"folder for the outputs, made if need be"`
	NoPlots     bool   `arg:"--no-plots" help:"skip the four pictures"`
	AreaHeatmap bool   `arg:"--plot-area-heatmap" help:"also draw how much each cell is magnified"`
	Model       string `arg:"--model" placeholder:"FILE" help:"label by the model.arrow of an earlier run, so with its cluster ids"`
	Fitting
	cli.Reading
}

// Fitting holds the flags that shape a new model. One that is not given is nil.
type Fitting struct {
	Eps          *float64       `arg:"--eps" help:"DBSCAN's radius, on features scaled to 0..1 [default: automatic]"`
	MinPoints    *int           `arg:"--min-points" placeholder:"N" help:"points within eps of a core point, itself included [default: automatic]"`
	NoDBSCAN     bool           `arg:"--no-dbscan" help:"stop after the warp, and find no clusters"`
	Mode         *pipeline.Mode `arg:"--fscm-mode" placeholder:"MODE" help:"hybrid (closed form, else iteration), robust (iteration only) or none (no warp) [default: hybrid]"`
	Seed         *int64         `arg:"--seed" help:"chooses the samples [default: 0]"`
	SampleSize   *int           `arg:"--gsom-sample-size" placeholder:"N" help:"most points that the mesh is trained on; 0 lifts the limit [default: 4000]"`
	Trainer      *gsom.Trainer  `arg:"--trainer" help:"batch, or online as published, which any --warmup option selects [default: batch]"`
	Grid         *gsom.Grid     `arg:"--grid" help:"nodes of the mesh: RxC, N or auto [default: auto]"`
	GridScale    *float64       `arg:"--grid-scale" placeholder:"X" help:"multiplies each side of the grid [default: 1]"`
	Epochs       *int           `arg:"--epochs" placeholder:"N" help:"passes over the sample; online, draws of one point [default: 40; 3500]"`
	Alpha        *float64       `arg:"--alpha" help:"learning rate, at most 1 [default: 0.15; online 0.003]"`
	Sigma        *float64       `arg:"--sigma" help:"neighbourhood radius: in cells from 1 up, else a share of the range [default: 0.14; online 0.25]"`
	RadiusCutoff bool           `arg:"--radius-cutoff" help:"end the neighbourhood at 2 sigma, not at 4"`
	ZCap         *float64       `arg:"--zcap" help:"most magnification; online, most gravity of a node [default: 1000; 3]"`
	WarmupIters  *int           `arg:"--warmup-iters" placeholder:"N" help:"draws of a plain SOM before the online trainer [default: 500 with another --warmup option]"`
	WarmupAlpha  *float64       `arg:"--warmup-alpha" placeholder:"ALPHA" help:"the warm-up's learning rate [default: 0.01]"`
	WarmupSigma  *float64       `arg:"--warmup-sigma" placeholder:"SIGMA" help:"the warm-up's radius [default: 0.35]"`
}

// A Job is a checked command line.
type Job struct {
	// Options have the features that the user named, and no weight yet.
	Options pipeline.Options
	// Model is that of --model, or nil.
	Model *pipeline.Model

	// Folder is that of --outdir.
	results.Folder

	modelPath string
	env       *cli.Env
}

// Start checks the flags and loads any model, so that a mistake shows before a
// long read. It refuses a flag that would have no effect. Features are those that
// the user named, if any.
func (f *Flags) Start(ctx context.Context, env *cli.Env, features []string) (*Job, error) {
	opts, err := f.options()
	if err != nil {
		return nil, err
	}
	opts.Features, opts.Progress = features, env.Progress("clustering")
	job := &Job{Options: opts, modelPath: f.Model, env: env}
	job.Folder = results.Folder{Files: env, Dir: f.Outdir, NoPictures: f.NoPlots, AreaHeatmap: f.AreaHeatmap}
	if f.Model == "" {
		return job, nil
	}
	if name := f.firstGiven(); name != "" {
		return nil, cli.Usagef("%s shapes a new model, so it cannot go with --model", name)
	}
	if len(features) > 0 {
		return nil, cli.Usagef("--model brings its own features, so name none")
	}
	env.Protect(f.Model)
	if job.Model, err = pipeline.ReadModelFile(ctx, f.Model, pipeline.ReadOptions{Limits: f.Limits()}); err != nil {
		return nil, err
	}
	if job.Model.NumClusters() == 0 {
		return nil, fmt.Errorf("%s has no clusters to label by, as when it was made with --no-dbscan", f.Model)
	}
	source, _ := os.Stat(f.Model) // A file that is missing is the same as no other.
	target, _ := os.Stat(job.Path("model.arrow"))
	job.KeepModel = os.SameFile(source, target)
	return job, nil
}

// Run clusters rec, or labels it by the saved model.
func (j *Job) Run(ctx context.Context, rec arrow.Record) (*pipeline.Result, error) {
	if j.Model == nil {
		return pipeline.Run(ctx, rec, j.Options)
	}
	return j.Model.Apply(ctx, rec, j.Options)
}

// PrintStages prints how the clusters were found.
func (j *Job) PrintStages(result *pipeline.Result) {
	j.env.Printf("%s", results.Stages(result))
	if j.Model != nil {
		j.env.Printf("Labelled by the model %s.\n", j.modelPath)
	}
}

func (f *Fitting) options() (pipeline.Options, error) {
	var zero string // a flag given as 0, which the library would take for its default
	opts := pipeline.Options{
		Eps: nonzero(f.Eps, "--eps", &zero), MinPoints: nonzero(f.MinPoints, "--min-points", &zero),
		NoDBSCAN: f.NoDBSCAN, Mode: value(f.Mode), Seed: uint64(value(f.Seed)),
		Mesh: gsom.Options{
			Trainer: value(f.Trainer), Grid: value(f.Grid), GridScale: nonzero(f.GridScale, "--grid-scale", &zero),
			Epochs: nonzero(f.Epochs, "--epochs", &zero), Alpha: nonzero(f.Alpha, "--alpha", &zero),
			Sigma: nonzero(f.Sigma, "--sigma", &zero), ZCap: nonzero(f.ZCap, "--zcap", &zero),
			RadiusCutoff: f.RadiusCutoff, SampleSize: value(f.SampleSize), WarmupIters: value(f.WarmupIters),
			WarmupAlpha: nonzero(f.WarmupAlpha, "--warmup-alpha", &zero), WarmupSigma: nonzero(f.WarmupSigma, "--warmup-sigma", &zero),
		},
	}
	warmup := f.WarmupIters != nil || f.WarmupAlpha != nil || f.WarmupSigma != nil
	switch err := opts.Check(); {
	case zero != "":
		return opts, cli.Usagef("%s must be above 0", zero)
	case err != nil:
		return opts, cli.Usagef("%v", err)
	case warmup && f.Trainer != nil && *f.Trainer != gsom.Online:
		return opts, cli.Usagef("only the online trainer has a warm-up")
	case warmup:
		opts.Mesh.Trainer = gsom.Online
	}
	if f.WarmupIters != nil && *f.WarmupIters == 0 {
		opts.Mesh.WarmupAlpha, opts.Mesh.WarmupSigma = 0, 0
	}
	if f.SampleSize != nil && *f.SampleSize == 0 {
		opts.Mesh.SampleSize = math.MaxInt32
	}
	return opts, nil
}

// firstGiven returns the name of the first flag that was given, or "".
func (f *Fitting) firstGiven() string {
	for field, v := range reflect.ValueOf(*f).Fields() {
		if !v.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("arg"), ",")
			return name
		}
	}
	return ""
}

func value[T any](given *T) (v T) {
	if given != nil {
		v = *given
	}
	return v
}

// nonzero is value, and puts the flag's name in zero if it was given as 0.
func nonzero[T int | float64](given *T, name string, zero *string) T {
	if given != nil && *given == 0 {
		*zero = name
	}
	return value(given)
}
