// Insight says what limits the runs in some traces: imbalance, waiting
// or communication, and how a series of them scales.
package main

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/insight/chart"
	"github.com/perfwarp/perfwarp/query/load"
)

type flags struct {
	Traces     []string      `arg:"positional,required" placeholder:"TRACE" help:"a .prv, a .prv.gz, an .otf2 or a PyTorch trace; several make a scaling series"`
	JSON       bool          `arg:"--json" help:"print an array with one object for each trace"`
	HTML       string        `arg:"--html" placeholder:"FILE" help:"write one page with the findings, timelines, phases and traffic; nothing else is then drawn unless --outdir is given"`
	Top        int           `arg:"--top" default:"8" placeholder:"N" help:"print this many findings, regions and clusters"`
	Scaling    insight.Study `arg:"--scaling" placeholder:"strong|weak" help:"whether the problem of a series stays the same or grows with the threads [default: weak if the instructions grow so, else strong]"`
	From       cli.Duration  `arg:"--from" placeholder:"TIME" help:"analyse only what follows this time: nanoseconds, or with a unit as in 1.5s"`
	To         cli.Duration  `arg:"--to" placeholder:"TIME" help:"analyse only what precedes this time"`
	NoClusters bool          `arg:"--no-clusters" help:"do not cluster a trace that has no cluster ids"`
	Outdir     string        `arg:"--outdir" placeholder:"DIR" help:"where to write efficiencies.csv, and draw the table and the timelines [default: .]"`
	NoPlots    bool          `arg:"--no-plots" help:"draw nothing, and write no file at all unless --outdir is given"`
	memoryFlags
	shardFlags
	cli.Reading
}

func (flags) Description() string {
	return "Say what limits the runs in Paraver, OTF2 or PyTorch traces, and how a series of them scales."
}

func (flags) Epilogue() string {
	return "Examples:\n  insight --outdir pictures run_4.prv run_8.prv run_16.prv.gz\n  insight --html run.html run_16.prv.gz\n  insight --from 2s --to 3.5s run_16.prv.gz\n" +
		"  insight --memory 1GB --scratch /local/tmp huge.prv\n\n" +
		"On many machines, with each I from 0 to N-1:\n  insight huge.prv --shard I/N\n  insight --merge insight-*.arrow"
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	switch {
	case f.Top < 1:
		return cli.Usagef("--top must be at least 1")
	case f.JSON && f.HTML == "-":
		return cli.Usagef("--json and --html - cannot share standard output")
	case f.To != 0 && f.To <= f.From:
		return cli.Usagef("--to must come after --from")
	case f.Scratch != "" && f.Memory == 0:
		return cli.Usagef("--scratch is used only with --memory")
	}
	if f.Shard != nil || f.Merge {
		return runShards(ctx, env, f)
	}
	cli.CollectOften()
	return f.within(ctx, func(ctx context.Context) error { return assess(ctx, env, f) })
}

func assess(ctx context.Context, env *cli.Env, f *flags) error {
	traces := make([]*insight.Trace, len(f.Traces))
	for i, path := range f.Traces {
		env.Protect(load.Parts(ctx, path)...)
		events, err := load.Trace(ctx, path, load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}, env.Progress("reading"))
		if err != nil {
			return err
		}
		if traces[i], err = insight.ReadSource(ctx, events); err != nil {
			return err
		}
		cli.Warn(env, traces[i].Warnings)
	}

	opts := insight.SeriesOptions{Study: f.Scaling}
	opts.From, opts.To = time.Duration(f.From), time.Duration(f.To)
	if !f.NoClusters {
		opts.Cluster, opts.Track = phase.Label, phase.LabelSeries
	}
	series, err := insight.AnalyzeSeries(ctx, traces, opts)
	if err != nil {
		return err
	}
	if err := writeFiles(env, f, series); err != nil {
		return err
	}
	if err := writePage(ctx, env, f, series); err != nil || f.HTML == "-" {
		return err
	}
	return env.Write("-", func(w io.Writer) error {
		if !f.JSON {
			return series.WriteText(w, f.Top)
		}
		out := json.NewEncoder(w)
		out.SetIndent("", "  ")
		return out.Encode(series.Runs)
	})
}

func writeFiles(env *cli.Env, f *flags, series *insight.Series) error {
	if (f.NoPlots || f.HTML != "") && f.Outdir == "" {
		return nil
	}
	if err := env.Write(filepath.Join(f.Outdir, "efficiencies.csv"), series.WriteCSV); err != nil || f.NoPlots {
		return err
	}
	for name, figure := range chart.Figures(series) {
		path := filepath.Join(f.Outdir, name)
		if err := env.Write(path, figure.WritePNG); err != nil {
			return err
		}
		env.Notef("drew %s", path)
	}
	return nil
}
