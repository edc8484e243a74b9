package main

import (
	"cmp"
	"context"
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

// record runs a command under perf. Ctrl-C ends the command, and the outputs
// then show what it did so far, as they do if it fails.
func (j *job) record(ctx context.Context, command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = j.env.Stdin, j.env.Stdout, j.env.Stderr
	if slices.Contains([]string{j.HTML, j.SVG, j.Pprof, j.Folded, j.ThreadsCSV, j.Recording}, "-") {
		cmd.Stdout = j.env.Stderr
	}
	opts := record.Options{Frequency: j.Frequency}
	if !slices.Contains([]string{"", perfdata.WallTime, perfdata.OnCPUTime, perfdata.BlockedTime, perfdata.PreemptedTime}, j.Event) {
		opts.Events = []string{j.Event}
	}
	j.env.WriteAfterInterrupt()
	steady := context.WithoutCancel(ctx)

	var r *report.Run
	var failure error
	run := func(kept io.Writer) error {
		opts.Copy = kept
		process, err := record.Start(ctx, cmd, opts)
		if err != nil {
			return err
		}
		r, err = j.follow(steady, process, command[0])
		failure = process.Wait()
		if err != nil {
			return cmp.Or(failure, err)
		}
		return nil
	}
	var err error
	if j.Recording == "" {
		err = run(nil)
	} else {
		err = j.env.Write(j.Recording, run)
	}
	if err != nil {
		return err
	}
	// The recording is committed first, so that a failing view does not cost it.
	if err := cmp.Or(j.env.Commit(), j.write(steady, r)); err != nil {
		return err
	}
	if failure != nil && ctx.Err() == nil {
		return cmp.Or(j.env.Commit(), fmt.Errorf("%s: %w", command[0], failure))
	}
	return nil
}

// follow reads a pipe, and meanwhile keeps the report up to date.
func (j *job) follow(ctx context.Context, pipe io.Reader, name string) (*report.Run, error) {
	opts := j.perfOptions()
	opts.Name = name
	if j.HTML == "" || j.HTML == "-" {
		rec, err := perfdata.Read(ctx, pipe, opts)
		return &report.Run{Recording: rec}, err
	}
	view := j.view
	view.Refresh = refresh
	rec, err := perfdata.Follow(ctx, pipe, refresh, func(sofar *perfdata.Recording) {
		r := report.Run{Recording: sofar, Machine: *cmp.Or(j.machine, new(roofline.Machine))}
		// A failure that lasts is reported by the final write.
		if j.env.Write(j.HTML, func(w io.Writer) error { return r.WriteHTML(ctx, w, view) }) == nil {
			_ = j.env.Commit()
		}
	}, opts)
	return &report.Run{Recording: rec}, err
}
