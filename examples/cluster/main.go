// Cluster finds the phases of a trace, with no tuning, and writes a Paraver trace that shows them.
// Given several traces, it tracks the phases across them.
// It replaces GeeWarp's run_pipeline.py and ClusteringSuite.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/load"
)

func main() { cli.Main(run) }

// A job is a checked command line.
type job struct {
	*clustering.Job
	f    *flags
	env  *cli.Env
	stem string // This is the trace's name without its extensions.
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
		env.Protect(load.Parts(ctx, trace)...)
	}
	env.Protect(f.Merge...)
	if f.Survey != "" {
		env.Protect(f.Survey)
	}
	j := &job{started, f, env, paraver.DistinctStems(f.Traces)[0]}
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
	summary, err := j.WritePhases(ctx, j.stem, bursts, found)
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

// track gives the phases of several traces the same ids.
func (j *job) track(ctx context.Context) error {
	var runs []*paraver.Bursts
	for _, trace := range j.f.Traces {
		bursts, err := j.read(ctx, trace)
		if err != nil {
			return err
		}
		defer bursts.Release()
		runs = append(runs, bursts)
	}
	series, err := phase.Track(ctx, runs, j.options())
	if failed, ok := errors.AsType[*phase.RunError](err); ok {
		return fmt.Errorf("%s: %w", j.f.Traces[failed.Run], failed.Err)
	} else if err != nil {
		return err
	}
	if err := j.WriteSeries(ctx, j.f.Traces, runs, series); err != nil {
		return err
	}
	return j.env.Write("-", func(w io.Writer) error { return series.WriteText(w, j.f.Traces...) })
}
