package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/perfdata/report"
)

// write writes each output that was named.
func (j *job) write(ctx context.Context, r *report.Run) error {
	warnings, err := r.Check(j.view)
	if err != nil {
		return err
	}
	if err := j.summarize(r); err != nil {
		return err
	}
	unmatched, err := r.CheckNames(j.view)
	cli.Warn(j.env, slices.Concat(warnings, unmatched))
	switch {
	case err != nil && len(j.Files) > 0 && j.Files[0] != "-":
		return fmt.Errorf("--select: %w", err)
	case err != nil: // A live run cannot be read again, so its outputs are written.
		j.env.Notef("--select: %v", err)
	}
	if err := j.output(j.ThreadsCSV, r.WriteThreadsCSV); err != nil {
		return err
	}
	if cmp.Or(j.SVG, j.Pprof, j.Folded) != "" {
		if err := j.writeStacks(r); err != nil {
			return err
		}
	}
	if err := j.writeHTML(ctx, r); err != nil {
		return err
	}
	if err := j.env.Commit(); err != nil {
		return err
	}
	if j.HTML != "" && j.HTML != "-" {
		j.env.Notef("wrote %s", j.HTML)
	}
	return nil
}

// summarize prints the main findings of the page. They are about the whole recording, so a
// selection goes without them.
func (j *job) summarize(r *report.Run) error {
	switch {
	case r.Recording == nil || j.HTML == "" || j.Select != "" || slices.Contains(j.outputs(), "-"):
		return nil
	case len(j.Files) == 0: // Standard output belongs to the recorded command.
		return r.Recording.WriteSummary(j.env.Stderr, "")
	}
	return r.Recording.WriteSummary(j.env.Stdout, j.view.Event)
}

func (j *job) writeHTML(ctx context.Context, r *report.Run) error {
	r.Machine = *cmp.Or(j.machine, &r.Machine)
	return j.output(j.HTML, func(w io.Writer) error { return r.WriteHTML(ctx, w, j.view) })
}

func (j *job) writeStacks(r *report.Run) error {
	s, err := r.Stacks(j.view)
	if err != nil {
		return err
	}
	if s.Empty() {
		j.env.Notef("no stack has a cost for this event and selection")
	}
	return cmp.Or(j.output(j.SVG, s.WriteSVG), j.output(j.Pprof, s.WritePprof), j.output(j.Folded, s.WriteFolded))
}

func (j *job) output(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return j.env.Write(path, write)
}
