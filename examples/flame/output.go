package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/flame"
	"github.com/perfwarp/perfwarp/calltree/pprof"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/report"
)

// write writes each output that was named.
func (j *job) write(ctx context.Context, r *report.Run) error {
	cli.Warn(j.env, r.Warnings())
	if j.machine != nil {
		r.Machine = *j.machine
	}
	if err := j.output(j.ThreadsCSV, r.WriteThreadsCSV); err != nil {
		return err
	}
	if cmp.Or(j.SVG, j.Pprof, j.Folded) != "" {
		if err := j.writeStacks(r); err != nil {
			return err
		}
	}
	if err := j.output(j.HTML, func(w io.Writer) error { return r.WriteHTML(ctx, w, j.view) }); err != nil {
		return err
	}
	if j.HTML != "" && j.HTML != "-" {
		j.env.Notef("wrote %s", j.HTML)
	}
	return nil
}

func (j *job) writeStacks(r *report.Run) error {
	p, err := r.Stacks(j.view)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(p.Metrics[0].Values, func(v float64) bool { return v > 0 }) {
		j.env.Notef("no stack has a cost for this event and selection")
	}
	graph := flame.GraphOptions{Title: p.Metrics[0].Name + " of " + j.view.Title}
	if p.Metrics[0].Name == perfdata.WallTime && p.Metric(perfdata.BlockedTime) != nil {
		graph.OffCPU = []string{perfdata.BlockedTime, perfdata.PreemptedTime}
	}
	costs, draw := p, func(w io.Writer) error { return flame.WriteSVG(w, p, graph) }
	if j.view.Base != nil {
		base, err := j.view.Base.Stacks(report.Options{Event: p.Metrics[0].Name, Select: j.view.Select})
		if err != nil {
			return fmt.Errorf("%s: %w", j.Diff, err)
		}
		if costs, err = calltree.Difference(p, base); err != nil {
			return err
		}
		draw = func(w io.Writer) error { return flame.WriteDiffSVG(w, p, base, graph) }
	}
	return cmp.Or(
		j.output(j.SVG, draw),
		j.output(j.Pprof, func(w io.Writer) error { return pprof.Write(w, costs) }),
		j.output(j.Folded, func(w io.Writer) error { return flame.WriteFolded(w, costs, "") }),
	)
}

func (j *job) output(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return j.env.Write(path, write)
}
