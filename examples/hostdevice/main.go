// Hostdevice says whether the host or the device limits a PyTorch or SambaTune run, and
// what to look at next.
package main

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/snprof/chart"
)

type flags struct {
	Paths   []string `arg:"positional,required" placeholder:"PATH" help:"a PyTorch trace, or a folder with one for each rank; SambaTune's breakdown as CSV or JSON, or its output folder"`
	JSON    bool     `arg:"--json" help:"print one JSON object, or an array of them for several paths"`
	Outdir  string   `arg:"--outdir" default:"." placeholder:"DIR" help:"where to draw hostdevice.png"`
	NoPlots bool     `arg:"--no-plots" help:"draw nothing"`
	cli.Reading
}

func (flags) Description() string {
	return "Says whether the host or the device limits a PyTorch or SambaTune run, and what to look at next."
}

func (flags) Epilogue() string {
	return "Examples:\n  hostdevice log/rank0.pt.trace.json.gz\n  hostdevice --json out/reports/snprof/summary.csv"
}

func main() { cli.Main(run) }

type result struct {
	Path string `json:"path"`
	load.Diagnosis
	Warnings []string `json:"warnings,omitempty"`
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	env.Protect(f.Paths...)
	var results []result
	var runs []chart.Run
	for _, path := range f.Paths {
		found, err := load.Diagnose(ctx, path, load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()})
		if err != nil {
			return err
		}
		cli.Warn(env, found.Warnings)
		r := result{Path: path, Diagnosis: *found}
		for _, w := range found.Warnings {
			r.Warnings = append(r.Warnings, w.String())
		}
		results, runs = append(results, r), append(runs, chart.Run{Name: path, Diagnosis: found.Diagnosis})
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
		env.Printf("%s: %s\n%sNext: %s\n", r.Path, r.Verdict, r.Evidence(), r.NextStep)
	}
	return nil
}
