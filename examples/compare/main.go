// Compare tells whether the runs after a change are slower than those before it, and in
// which regions. Its exit status suits a test in continuous integration.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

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
	Threshold percent             `arg:"--threshold" default:"5" placeholder:"PERCENT" help:"a regression makes a region, or the run, slower by more than this"`
	MinShare  percent             `arg:"--min-share" default:"0.1" placeholder:"PERCENT" help:"a regression also costs at least this much of the whole run"`
	CSV       string              `arg:"--csv" placeholder:"FILE" help:"also write every region's change"`
	SymFS     string              `arg:"--symfs" placeholder:"DIR" help:"look for the binaries of perf recordings under this folder"`
	cli.Runs
	cli.Reading
}

// A percent is a flag that is written as 5 or as 5%.
type percent float64

func (p *percent) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "%"), 64)
	if err != nil || !(v >= 0) {
		return fmt.Errorf("want a percentage of 0 or more, not %q", text)
	}
	*p = percent(v)
	return nil
}

// fraction returns p as [gate.Options] takes it, where a negative value stands for 0.
func (p percent) fraction() float64 { return cmp.Or(float64(p)/100, -1) }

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
		Threshold: f.Threshold.fraction(), MinShare: f.MinShare.fraction(),
	})
	if err != nil {
		return 0, err
	}
	cli.Warn(env, report.Warnings)
	if report.Verdict == gate.CannotTell && len(report.Cases) > 1 {
		env.Notef("runs are compared only if they agree on %q; if trials differ in such a key, add --ignore-metadata KEY", report.Parameters)
	}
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
