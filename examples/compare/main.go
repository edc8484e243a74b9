// Compare tells whether the runs after a change are slower than those before it, and in
// which regions. Its exit status suits a test in continuous integration.
package main

import (
	"cmp"
	"context"
	"io"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/gate"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/study"
	"github.com/perfwarp/perfwarp/query/table"
)

type flags struct {
	Base      string              `arg:"positional,required" placeholder:"BASE" help:"the runs before the change: a folder of profiles of any format, or a file"`
	New       string              `arg:"positional,required" placeholder:"NEW" help:"the runs after it"`
	Metric    string              `arg:"--metric" help:"what to compare, of which more is worse; by default the time"`
	Select    *calltree.Selection `arg:"--select" placeholder:"EXPR" help:"compare only the regions of a selection"`
	Threshold float64             `arg:"--threshold" default:"5" placeholder:"PERCENT" help:"a regression makes a region, or the run, slower by more than this"`
	MinShare  float64             `arg:"--min-share" default:"0.1" placeholder:"PERCENT" help:"and costs at least this much of the whole run"`
	CSV       string              `arg:"--csv" placeholder:"FILE" help:"also write every region's change"`
	SymFS     string              `arg:"--symfs" placeholder:"DIR" help:"look for the binaries of perf recordings under this folder"`
	cli.Runs
	cli.Reading
}

func (flags) Description() string {
	return "Compares runs before and after a change, by region. Give it 3 or more runs of each, and better 5."
}

func (flags) Epilogue() string {
	return `The exit status is 1 for a significant regression, 0 for none, and 2 if it cannot tell.

Examples:
  compare main/ branch/
  compare old/ new/ --threshold 10 --where jobsize=64 --select 'subtree("Solve")'`
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if !(f.Threshold >= 0 && f.MinShare >= 0) {
		return cli.Usagef("--threshold and --min-share must not be negative")
	}
	verdict, err := compare(ctx, env, f)
	switch {
	case err != nil: // A failure must not pass for a regression.
		return cli.Exit(int(gate.CannotTell), "cannot tell: "+err.Error())
	case verdict != gate.Passed:
		return cli.Exit(int(verdict), "")
	}
	return nil
}

func compare(ctx context.Context, env *cli.Env, f *flags) (_ gate.Verdict, err error) {
	loader := load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits(), SymFS: f.SymFS})
	var sides [2]*query.Ensemble
	for i, path := range []string{f.Base, f.New} {
		opts := study.Options{Where: f.Where, Derive: f.Derive, Ignore: f.Ignore, Progress: env.Progress("reading"), Found: env.Protect}
		if sides[i], err = study.Load(ctx, []string{path}, loader, opts); err != nil {
			return 0, err
		}
		cli.Warn(env, sides[i].Warnings())
		cli.Warn(env, sides[i].Skipped)
	}
	report, err := gate.Judge(sides[0], sides[1], gate.Options{
		Metric: f.Metric, Ranks: f.Ranks, Select: *cmp.Or(f.Select, new(calltree.All())),
		Threshold: cmp.Or(f.Threshold/100, -1), MinShare: cmp.Or(f.MinShare/100, -1),
	})
	if err != nil {
		return 0, err
	}
	cli.Warn(env, report.Warnings)
	if f.CSV != "" {
		rec := report.Record()
		defer rec.Release()
		err = env.Write(f.CSV, func(w io.Writer) error { return table.WriteCSV(w, rec) })
	}
	if f.CSV != "-" {
		err = cmp.Or(err, env.Write("-", report.WriteText))
	}
	return report.Verdict, cmp.Or(err, env.Commit())
}
