// Cluster finds the phases of a Paraver trace, with no tuning, and writes a trace
// that shows them. Given several traces, it tracks the phases across them. It replaces GeeWarp's run_pipeline.py and ClusteringSuite.
package main

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

func main() { cli.Main(run) }

// A job is a checked command line.
type job struct {
	*clustering.Job
	f         *flags
	env       *cli.Env
	stem      string // of the trace's name
	clustered string // the path of the clustered trace, without its extension
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	started, err := f.Start(ctx, env, f.Features)
	if err != nil {
		return err
	}
	for _, trace := range f.Traces {
		env.Protect(paraver.Files(trace)...)
	}
	env.Protect(f.Merge...)
	stem := paraver.DistinctStems(f.Traces)[0]
	j := &job{started, f, env, stem, started.Path(stem + ".clustered")}
	switch {
	case len(f.Traces) > 1:
		return j.track(ctx)
	case f.inPasses():
		return j.inPasses(ctx)
	}

	bursts, err := j.read(ctx, f.Traces[0])
	if err != nil {
		return err
	}
	defer bursts.Release()
	found, err := phase.Find(ctx, bursts, j.options())
	if err != nil {
		return fmt.Errorf("%s: %w", f.Traces[0], err)
	}
	summary, err := j.writeAll(ctx, bursts, found)
	if err != nil {
		return err
	}
	return j.print(summary, found.Result)
}

func (j *job) options() phase.Options {
	opts := phase.Options{Options: j.Options, Model: j.Model}
	if j.f.MinShare != nil {
		opts.MinShare = cmp.Or(float64(*j.f.MinShare), -1)
	}
	return opts
}

// read returns the bursts of a trace, unless there are none to cluster.
func (j *job) read(ctx context.Context, trace string) (*paraver.Bursts, error) {
	opts := j.f.burstOptions(j.env)
	events, err := load.Trace(ctx, trace, load.Options{KeepPartial: opts.KeepPartial, Limits: opts.Limits}, opts.Progress)
	if err != nil {
		return nil, err
	}
	bursts, err := paraver.BurstsOf(ctx, events, opts)
	if err != nil {
		return nil, err
	}
	cli.Warn(j.env, bursts.Warnings)
	if err := j.checkBursts(ctx, trace, bursts); err != nil {
		bursts.Release()
		return nil, err
	}
	return bursts, nil
}

// writeAll writes all the outputs of one trace. The pictures are drawn while the trace is written.
func (j *job) writeAll(ctx context.Context, bursts *paraver.Bursts, found *phase.Phases) (*phase.Summary, error) {
	var group errgroup.Group
	group.Go(func() error { return j.describe(ctx, bursts.Record, found.Result, pictureOptions(j.stem, bursts.PCF)) })
	summary, err := j.write(func(out phase.Outputs) (*phase.Summary, error) { return found.Write(ctx, out) })
	return summary, cmp.Or(group.Wait(), err)
}

// pictureOptions give each cluster the name and the colour that Paraver shows.
func pictureOptions(title string, pcf *paraver.PCF) chart.Options {
	return chart.Options{
		Title: title, Measure: "time",
		Name:  func(label int) string { return paraver.IDOf(int32(label)).String() },
		Color: func(label int) color.Color { return pcf.Color(paraver.IDOf(int32(label))) },
	}
}

// describe writes the model and the pictures.
func (j *job) describe(ctx context.Context, rec arrow.Record, result *pipeline.Result, opts chart.Options) error {
	if rec.Schema().HasField("Offset") { // A sample keeps only its features.
		opts.Time = "Begin_Time"
	}
	// The tables go with the model, so none may stay that this run does not write.
	err := j.Supersede("original_units_with_clusters.csv", "clusters_info.csv", "normalized_points.csv", "warped_points.csv")
	if err = cmp.Or(err, j.WriteModel(result.Model)); err != nil {
		return err
	}
	return j.WritePictures(ctx, rec, result, opts)
}

// write has fill write the trace and its tables, and adds the files of its summary.
func (j *job) write(fill func(phase.Outputs) (*phase.Summary, error)) (s *phase.Summary, err error) {
	paths := []string{j.Path("normalized_points.csv"), j.Path("warped_points.csv")}
	if !j.f.NoDBSCAN {
		paths = append(paths, j.Path("original_units_with_clusters.csv"), j.clustered+".prv")
	}
	err = j.env.WriteAll(paths, func(w []io.Writer) (err error) {
		out := phase.Outputs{Normalized: table.NewCSVWriter(w[0]), Warped: table.NewCSVWriter(w[1])}
		if !j.f.NoDBSCAN {
			out.Original, out.Trace = table.NewCSVWriter(w[2]), w[3]
		}
		s, err = fill(out)
		return err
	})
	if err != nil || s == nil {
		return nil, err
	}
	info := s.Info()
	defer info.Release()
	return s, cmp.Or(j.env.Write(j.clustered+".pcf", s.WritePCF), j.env.Write(j.clustered+".row", s.WriteRow), j.WriteTable("clusters_info.csv", info))
}
