// Hostdevice says whether the host or the device limits a SambaTune run, and
// what to look at next.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/snprof"
	"github.com/perfwarp/perfwarp/snprof/chart"
)

type flags struct {
	Paths   []string `arg:"positional,required" placeholder:"PATH" help:"a breakdown as CSV or JSON, or SambaTune's output folder"`
	JSON    bool     `arg:"--json" help:"print one JSON object, or an array of them for several paths"`
	Outdir  string   `arg:"--outdir" default:"." placeholder:"DIR" help:"where to draw hostdevice.png"`
	NoPlots bool     `arg:"--no-plots" help:"draw nothing"`
	cli.Reading
}

func (flags) Description() string {
	return "Says whether the host or the device limits a SambaTune run, and what to look at next."
}

func (flags) Epilogue() string {
	return "Example:\n  hostdevice --json out/reports/snprof/summary.csv"
}

func main() { cli.Main(run) }

type result struct {
	Path string `json:"path"`
	snprof.Diagnosis
	Warnings []string `json:"warnings,omitempty"`
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	env.Protect(f.Paths...)
	var results []result
	var runs []chart.Run
	for _, path := range f.Paths {
		report, err := load.ReadReport(ctx, path, load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()})
		if err != nil {
			return err
		}
		cli.Warn(env, report.Warnings)
		r := result{Path: path, Diagnosis: report.Diagnose()}
		for _, w := range report.Warnings {
			r.Warnings = append(r.Warnings, w.String())
		}
		results, runs = append(results, r), append(runs, chart.Run{Name: path, Diagnosis: r.Diagnosis})
	}
	if err := report(env, results, f.JSON); err != nil || f.NoPlots {
		return err
	}
	picture := filepath.Join(f.Outdir, "hostdevice.png")
	if err := env.Write(picture, chart.Breakdown(runs, chart.Options{}).WritePNG); err != nil {
		return err
	}
	env.Notef("drew %s", picture)
	return nil
}

func report(env *cli.Env, results []result, asJSON bool) error {
	if asJSON {
		return env.Write("-", func(w io.Writer) error {
			out := json.NewEncoder(w)
			out.SetIndent("", "  ")
			if len(results) == 1 {
				return out.Encode(results[0])
			}
			return out.Encode(results)
		})
	}
	for i, r := range results {
		if i > 0 {
			env.Printf("\n")
		}
		describe(env, r)
	}
	return nil
}

func describe(env *cli.Env, r result) {
	env.Printf("%s: %s\n", r.Path, r.Verdict)
	total := "the run"
	if !r.Unitless {
		total = fmt.Sprintf("%.3f s", r.TotalSeconds)
	}
	env.Printf("Of %s, %.3f%% is on the host and %.3f%% on the device (RUN HW).\n\n", total, r.HostPercent, 100-r.HostPercent)
	env.Printf("  %-14s %10s %9s %10s\n", "host step", "seconds", "% of run", "% of host")
	for _, s := range r.HostSteps {
		seconds := "n/a"
		if !r.Unitless {
			seconds = fmt.Sprintf("%.6f", s.Seconds)
		}
		env.Printf("  %-14s %10s %9.3f %10.1f\n", s.Step, seconds, s.Percent, s.PercentOfHost)
	}
	env.Printf("\n")
	if s := r.SlowestSection; s != nil {
		env.Printf("Slowest section: %s\n", s)
	}
	if s := r.SlowestStage; s != nil {
		env.Printf("Slowest stage: %s\n", s)
	}
	env.Printf("Next: %s\n", r.NextStep)
}
