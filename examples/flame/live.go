package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/record"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

const refresh = 2 * time.Second

// record runs a command under perf, or attaches perf to a process. Ctrl-C ends the
// recording, and the outputs then show it so far, as they do if a command fails.
func (j *job) record(ctx context.Context, command []string) error {
	opts, err := j.recordOptions(ctx)
	if err != nil {
		return err
	}
	j.env.WriteAfterInterrupt()
	steady := context.WithoutCancel(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	var r *report.Run
	var failure error
	run := func(kept io.Writer) error {
		opts.Copy = kept
		process, err := j.start(ctx, command, opts)
		if err != nil {
			return err
		}
		if j.Duration > 0 {
			defer time.AfterFunc(j.Duration, stop).Stop()
		}
		r, err = j.follow(steady, process, j.view.Title)
		failure = process.Wait()
		if err != nil {
			return cmp.Or(failure, err)
		}
		return nil
	}
	if j.Recording == "" {
		err = run(nil)
	} else {
		err = j.env.Write(j.Recording, run)
	}
	// The recording is committed first, so that a failing view does not cost it.
	if err == nil {
		err = j.env.Commit()
	}
	if err != nil {
		return err
	}
	if j.Recording != "" {
		if err := record.KeepBinaries(steady, r.Recording, opts); err != nil {
			j.env.Notef("warning: %v", err)
		}
	}
	j.view = j.viewOf(r.Recording)
	if err := j.write(steady, r); err != nil {
		return err
	}
	if failure != nil && ctx.Err() == nil {
		return cmp.Or(j.env.Commit(), fmt.Errorf("%s: %w", j.view.Title, failure))
	}
	return nil
}

func isKindOfTime(event string) bool {
	return slices.Contains([]string{"", perfdata.WallTime, perfdata.OnCPUTime, perfdata.BlockedTime, perfdata.PreemptedTime}, event)
}

// recordOptions has the events that were named, and those that the roofline needs.
func (j *job) recordOptions(ctx context.Context) (record.Options, error) {
	opts := record.Options{Frequency: j.Frequency, CallGraph: j.CallGraph, Events: slices.DeleteFunc(slices.Clone(j.Events), isKindOfTime)}
	if j.machine == nil || slices.ContainsFunc(opts.Events, roofline.IsCounter) {
		return opts, nil
	}
	counters, err := record.FirstCountable(ctx, roofline.EventSets(), opts)
	if errors.Is(err, record.ErrNoCounter) {
		err = fmt.Errorf("--ceilings: %w floating-point operations and memory accesses together: it has no such counters, "+
			"or too few; leave out --ceilings, or name the counters with --event", err)
	}
	if len(opts.Events) == 0 {
		opts.Events = []string{"cpu-clock"} // stays the event that is shown
	}
	opts.Events = append(opts.Events, counters...)
	return opts, err
}

func (j *job) start(ctx context.Context, command []string, opts record.Options) (*record.Process, error) {
	if j.PID != 0 {
		return record.Attach(ctx, j.PID, opts)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = j.env.Stdin, j.env.Stdout, j.env.Stderr
	if slices.Contains([]string{j.HTML, j.SVG, j.Pprof, j.Folded, j.ThreadsCSV, j.Recording}, "-") {
		cmd.Stdout = j.env.Stderr
	}
	return record.Start(ctx, cmd, opts)
}

// viewOf names the first recorded event as perf does, which may differ from how it
// was asked for: in a list, in a group, or with more modifiers.
func (j *job) viewOf(rec *perfdata.Recording) report.Options {
	view := j.view
	if len(j.Files) == 0 && !isKindOfTime(view.Event) && len(rec.Events) > 0 {
		view.Event = rec.Events[0].Name
	}
	return view
}

// follow reads a pipe, and meanwhile keeps the report up to date.
func (j *job) follow(ctx context.Context, pipe io.Reader, name string) (*report.Run, error) {
	opts := j.perfOptions()
	opts.Name = name
	if j.HTML == "" || j.HTML == "-" {
		rec, err := perfdata.Read(ctx, pipe, opts)
		return &report.Run{Recording: rec}, err
	}
	rec, err := perfdata.Follow(ctx, pipe, refresh, func(sofar *perfdata.Recording) {
		r := report.Run{Recording: sofar, Machine: *cmp.Or(j.machine, new(roofline.Machine))}
		view := j.viewOf(sofar)
		view.Refresh = refresh
		// A failure that lasts is reported by the final write.
		if j.env.Write(j.HTML, func(w io.Writer) error { return r.WriteHTML(ctx, w, view) }) == nil {
			_ = j.env.Commit()
		}
	}, opts)
	return &report.Run{Recording: rec}, err
}
