package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"

	"github.com/perfwarp/perfwarp/perfdata/record"
	"github.com/perfwarp/perfwarp/perfdata/report"
	"github.com/perfwarp/perfwarp/query/load"
)

// record runs a command under perf, or attaches perf to a process. Ctrl-C ends the
// recording, and the outputs then show it so far, as they do if a command fails.
func (j *job) record(ctx context.Context, command []string) error {
	if err := j.checkOutputs(); err != nil {
		return err
	}
	j.env.WriteAfterInterrupt()
	steady := context.WithoutCancel(ctx)
	recorder := report.Recorder{
		PID: j.PID, Duration: j.Duration, Machine: j.machine, Show: j.liveReport(steady), Read: j.readOptions(j.view.Title),
		Perf: record.Options{Frequency: j.Frequency, CallGraph: j.CallGraph, Events: j.Events},
	}
	if len(command) > 0 {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, recorder.Command = j.env.Stdin, j.env.Stdout, j.env.Stderr, cmd
		if slices.Contains(j.outputs(), "-") {
			cmd.Stdout = j.env.Stderr
		}
	}
	var r *report.Run
	var failure error
	if j.Recording == "" {
		r, failure = recorder.Record(ctx)
	} else {
		r, failure = j.recordAndKeep(ctx, recorder)
	}
	if r == nil {
		return failure
	}
	if err := j.write(steady, r); err != nil || failure == nil {
		return err
	}
	return fmt.Errorf("%s: %w", j.view.Title, failure)
}

// recordAndKeep commits the recording at once, so that a failing view does not cost it.
func (j *job) recordAndKeep(ctx context.Context, recorder report.Recorder) (r *report.Run, failure error) {
	err := j.env.Write(j.Recording, func(kept io.Writer) error {
		recorder.Perf.Copy = kept
		r, failure = recorder.Record(ctx)
		if r == nil {
			return failure
		}
		return nil
	})
	if err == nil && failure != nil {
		err = j.spareEarlierRecording()
	}
	if err := cmp.Or(err, j.env.Commit()); err != nil {
		return nil, err
	}
	if err := record.KeepBinaries(context.WithoutCancel(ctx), r.Recording, recorder.Perf); err != nil {
		j.env.Notef("warning: %v", err)
	}
	return r, failure
}

// spareEarlierRecording gives the recording of a run that failed another name, if its own is taken.
func (j *job) spareEarlierRecording() error {
	name, err := j.env.Divert(j.Recording, ".failed")
	if err == nil && name != j.Recording {
		j.env.Notef("the run failed, so %s stays, and the new recording is %s", j.Recording, name)
	}
	return err
}

// liveReport returns what keeps the report up to date while a run goes on, or nil.
func (j *job) liveReport(ctx context.Context) func(*report.Run) {
	if j.HTML == "" || j.HTML == "-" {
		return nil
	}
	return func(sofar *report.Run) {
		if j.writeHTML(ctx, sofar) == nil { // A failure that lasts is reported by the final write.
			_ = j.env.Commit()
		}
	}
}

// checkOutputs fails before the command runs if one of the outputs could not be written after it.
func (j *job) checkOutputs() error {
	check := j.env.CheckOutput
	return cmp.Or(check(j.Recording, load.Perf), check(j.HTML, load.Page), check(j.SVG, load.SVG),
		check(j.Pprof, load.Pprof), check(j.Folded, load.Folded), check(j.ThreadsCSV, load.Threads))
}
