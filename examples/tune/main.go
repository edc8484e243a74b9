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
	Runs       int              `arg:"--runs" default:"40" placeholder:"N" help:"runs that explore, those in the table included"`
	Warmup     int              `arg:"--warmup" default:"1" placeholder:"N" help:"runs to make first and to discard, as caches are cold"`
	Repeats    int              `arg:"--repeats" default:"5" placeholder:"N" help:"how often to measure the three leaders and a typical setting again, to tell a winner from noise"`
	RunsCSV    string           `arg:"--runs-csv" default:"tune-runs.csv" placeholder:"FILE" help:"table of runs, saved after each; one of the same command and objective is resumed"`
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
	case f.Runs < 1 || f.Warmup < 0:
		return cli.Usagef("--runs must be at least 1, and --warmup at least 0")
	case f.Repeats != 0 && f.Repeats < 3:
		return cli.Usagef("--repeats must be 0 or at least 3, as fewer do not show the noise")
	case f.Profile == "" && f.Select.String() != calltree.All().String():
		return cli.Usagef("--select needs --profile")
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
	if err := f.check(); err != nil {
		return err
	}
	search := tune.Search{Space: f.Parameters, Options: tune.Options{Maximize: f.Maximize, Seed: f.Seed}, Runs: f.Runs, Repeats: f.Repeats}
	command := tune.Command{
		Args: f.Command, Timeout: f.Timeout, Match: f.Match,
		Profile: f.Profile, Load: load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}), Query: query.Query{Metric: f.Metric, Select: f.Select},
	}
	unlock, err := cli.Lock(f.RunsCSV)
	if err != nil {
		return err
	}
	defer unlock()
	env.KeepPrivate() // The table holds the command's arguments.
	table, err := f.resume(ctx, env, search.Space, command.Origin(search.Options))
	if err != nil {
		return err
	}
	if err := f.measure(ctx, env, search, command, table); err != nil {
		return err
	}
	verdict, ok := search.Verdict(table.Runs)
	if !ok {
		return fmt.Errorf("no setting succeeded; %s has the causes", f.RunsCSV)
	}
	env.Printf("%s", verdict.Format(search.Space))
	return nil
}

// resume returns the table of the runs so far, which may be empty.
func (f *flags) resume(ctx context.Context, env *cli.Env, space tune.Space, origin tune.Origin) (*tune.Table, error) {
	table, err := tune.ReadRunsFile(ctx, f.RunsCSV, space, tune.ReadOptions{KeepPartial: f.KeepPartial, Limits: f.Limits()})
	if errors.Is(err, fs.ErrNotExist) {
		return &tune.Table{Origin: origin}, nil
	} else if err != nil {
		return nil, err
	}
	if err := origin.Check(table.Origin); err != nil {
		return nil, fmt.Errorf("cannot resume %s: %w; choose another --runs-csv, or delete that comment in it if the runs still hold", f.RunsCSV, err)
	}
	cli.Warn(env, table.Warnings)
	env.Notef("resuming after the %d runs in %s", len(table.Runs), f.RunsCSV)
	if !table.Origin.Known() {
		env.Notef("warning: the table does not say which command it is of, and is taken for this one's")
	}
	table.Origin = origin
	return table, nil
}

// measure makes the runs that the search still wants, and saves the table after each.
func (f *flags) measure(ctx context.Context, env *cli.Env, search tune.Search, command tune.Command, table *tune.Table) error {
	for made := 0; ; made++ {
		next, err := search.Next(table.Runs)
		if err != nil || next.Setting == nil {
			return err
		}
		result, err := command.Run(ctx, next.Setting)
		if err != nil {
			return err
		}
		if made == 0 || result.Failed() {
			cli.Warn(env, result.Warnings)
		}
		outcome := fmt.Sprintf("%s: %.6g", search.Space.Format(next.Setting), result.Objective)
		if result.Failed() {
			outcome = search.Space.Format(next.Setting) + ": failed: " + result.Failure
		}
		if made < f.Warmup {
			env.Notef("warm-up: %s", outcome)
			continue
		}
		result.Repeat = next.Repeat
		table.Runs = append(table.Runs, result)
		if err := env.Write(f.RunsCSV, func(w io.Writer) error { return table.Write(w, search.Space) }); err != nil {
			return err
		}
		if err := env.Commit(); err != nil {
			return err
		}
		if next.Repeat {
			env.Notef("again: %s", outcome)
		} else {
			env.Notef("run %d of %d: %s", search.Explored(table.Runs), f.Runs, outcome)
		}
	}
}
