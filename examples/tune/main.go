// Tune searches for the parameters with which a command runs best: it runs the
// command, measures, asks package query/tune what to try next, and repeats.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/tune"
)

type flags struct {
	Parameters []tune.Parameter `arg:"--param,separate,required" placeholder:"SPEC" help:"NAME=LO..HI, NAME=LO..HI:log or NAME=A,B,C; give one for each parameter"`
	Runs       int              `arg:"--runs" default:"40" placeholder:"N" help:"runs in all, those in the table included"`
	RunsCSV    string           `arg:"--runs-csv" default:"tune-runs.csv" placeholder:"FILE" help:"table of runs, saved after each; an existing one is resumed"`
	Maximize   bool             `arg:"--maximize" help:"seek the greatest objective, not the least"`
	Seed       uint64           `arg:"--seed" placeholder:"N" help:"seed of the search"`

	Timeout time.Duration      `arg:"--timeout" placeholder:"TIME" help:"stop a run after this long, such as 90s, and count it as failed"`
	Match   *regexp.Regexp     `arg:"--match" placeholder:"REGEXP" help:"take the objective from the group of the last match in the command's output"`
	Profile string             `arg:"--profile" placeholder:"FILE" help:"take the objective from the profile that the command writes here"`
	Metric  string             `arg:"--metric" help:"metric or metadata key of that profile"`
	Select  calltree.Selection `arg:"--select" placeholder:"EXPR" help:"regions of that profile to count; all if not given"`
	Command []string           `arg:"positional,required" help:"the command, after --, with {NAME} where a parameter's value goes"`
	cli.Reading
}

func (flags) Description() string {
	return "Search for the parameters with which a command runs best. The objective is its wall time in seconds,\nunless --match or --profile names another."
}

func (flags) Epilogue() string {
	return `Example:
  tune --param block=4..512:log --param order=ijk,ikj -- ./matmul -block {block} -order {order}

The command runs with no shell. For an environment variable, start it with: env OMP_NUM_THREADS={threads}`
}

func (f *flags) check() error {
	switch {
	case f.Match != nil && f.Profile != "":
		return cli.Usagef("give one of --match and --profile")
	case f.Match != nil && f.Match.NumSubexp() != 1:
		return cli.Usagef(`--match needs one group around the number, as in 'seconds (\S+)'`)
	case (f.Profile == "") != (f.Metric == ""):
		return cli.Usagef("--profile and --metric go together")
	}
	for _, p := range f.Parameters {
		if slot := "{" + p.Name() + "}"; !strings.Contains(strings.Join(f.Command, " "), slot) {
			return cli.Usagef("the command has no %s, so that parameter would change nothing", slot)
		}
	}
	return nil
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	space, opts := tune.Space(f.Parameters), tune.Options{Maximize: f.Maximize, Seed: f.Seed}
	if err := f.check(); err != nil {
		return err
	}
	command := tune.Command{
		Args: f.Command, Timeout: f.Timeout, Match: f.Match,
		Profile: f.Profile, Load: load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}), Query: query.Query{Metric: f.Metric, Select: f.Select},
	}
	var runs []tune.Run
	switch table, err := tune.ReadRunsFile(ctx, f.RunsCSV, space, tune.ReadOptions{KeepPartial: f.KeepPartial, Limits: f.Limits()}); {
	case err == nil:
		runs = table.Runs
		cli.Warn(env, table.Warnings)
		env.Notef("resuming after the %d runs in %s", len(runs), f.RunsCSV)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}

	for len(runs) < f.Runs {
		setting, err := tune.Suggest(space, runs, opts)
		if err != nil {
			return err
		}
		result, err := command.Run(ctx, setting)
		if err != nil {
			return err
		}
		runs = append(runs, result)
		if err := env.Write(f.RunsCSV, func(w io.Writer) error { return tune.WriteRuns(w, space, runs) }); err != nil {
			return err
		}
		if err := env.Commit(); err != nil {
			return err
		}
		outcome := fmt.Sprintf("%.6g", result.Objective)
		if result.Failed() {
			outcome = "failed: " + result.Failure
		}
		env.Notef("run %d of %d: %s: %s", len(runs), f.Runs, space.Format(setting), outcome)
	}

	best, ok := tune.Best(runs, opts)
	if !ok {
		return fmt.Errorf("no run succeeded; %s has the causes", f.RunsCSV)
	}
	env.Printf("best of %d runs: %s: %.6g\n", len(runs), space.Format(best.Setting), best.Objective)
	return nil
}
