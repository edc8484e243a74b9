// Insight says what limits the runs in some Paraver traces: imbalance, waiting
// or communication, and how a series of them scales.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/insight/chart"
	"github.com/perfwarp/perfwarp/query/load"
)

type flags struct {
	Traces     []string `arg:"positional,required" placeholder:"TRACE" help:"a .prv or .prv.gz; several make a scaling series"`
	JSON       bool     `arg:"--json" help:"print an array with one object for each trace"`
	Top        int      `arg:"--top" default:"8" placeholder:"N" help:"print this many findings and clusters"`
	NoClusters bool     `arg:"--no-clusters" help:"do not cluster a trace that has no cluster ids"`
	Outdir     string   `arg:"--outdir" default:"." placeholder:"DIR" help:"where to draw the table and the timelines"`
	NoPlots    bool     `arg:"--no-plots" help:"draw nothing"`
	cli.Reading
}

func (flags) Description() string {
	return "Say what limits the runs in Paraver traces, and how a series of them scales."
}

func (flags) Epilogue() string {
	return "Example:\n  insight --outdir pictures run_4.prv run_8.prv run_16.prv.gz"
}

func main() { cli.Main(run) }

type result struct {
	Trace string `json:"path"`
	*insight.Report
	insight.Scaling
	Warnings []string `json:"warnings,omitempty"`
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if f.Top < 1 {
		return cli.Usagef("--top must be at least 1")
	}
	env.Protect(f.Traces...)
	var results []result
	var series []insight.Efficiency
	for _, path := range f.Traces {
		report, err := analyze(ctx, env, f, path)
		if err != nil {
			return err
		}
		r := result{Trace: path, Report: report}
		for _, w := range report.Warnings {
			r.Warnings = append(r.Warnings, w.String())
		}
		results, series = append(results, r), append(series, report.Efficiency)
	}
	for i, s := range insight.Scale(series...) {
		results[i].Scaling = s
	}
	if !f.NoPlots {
		if err := draw(env, f.Outdir, results, series); err != nil {
			return err
		}
	}
	return env.Write("-", func(w io.Writer) error {
		if f.JSON {
			out := json.NewEncoder(w)
			out.SetIndent("", "  ")
			return out.Encode(results)
		}
		for _, r := range results {
			if err := r.WriteText(w, r.Trace, f.Top); err != nil {
				return err
			}
		}
		return insight.WriteTable(w, series...)
	})
}

func analyze(ctx context.Context, env *cli.Env, f *flags, path string) (*insight.Report, error) {
	events, err := load.Trace(ctx, path, load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}, env.Progress("reading"))
	if err != nil {
		return nil, err
	}
	trace, err := insight.ReadSource(ctx, events)
	if err != nil {
		return nil, err
	}
	cli.Warn(env, trace.Warnings)
	if f.NoClusters {
		return trace.Analyze(ctx, insight.AnalyzeOptions{})
	}
	return trace.Analyze(ctx, insight.AnalyzeOptions{Cluster: phase.Label})
}

func draw(env *cli.Env, dir string, results []result, series []insight.Efficiency) error {
	figures := map[string]*chart.Figure{}
	if len(insight.Table(series...)) > 0 {
		figures["efficiencies.png"] = chart.Efficiencies(series...)
	}
	for i, r := range results {
		stem := filepath.Base(paraver.Stem(r.Trace))
		if figures[stem+".timeline.png"] != nil { // a trace of that name in another folder
			stem = fmt.Sprint(stem, "-", i+1)
		}
		if r.Useful > 0 {
			figures[stem+".timeline.png"] = chart.Timeline(r.Report, chart.Options{Title: stem})
		}
		if r.Steps > 0 {
			figures[stem+".lateness.png"] = chart.Lateness(r.Report, chart.Options{Title: stem})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		path := filepath.Join(dir, name)
		if err := env.Write(path, figures[name].WritePNG); err != nil {
			return err
		}
		env.Notef("drew %s", path)
	}
	return nil
}
