// Query writes one number for each profile under some folders to a CSV file. It
// takes the flags of "benchpark query" and writes its layout. It also shows the
// regions of profiles as a tree or a table.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/study"
)

func main() {
	cli.SpaceGC(12) // Each profile is dropped once it has given its row.
	cli.Main(run)
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	switch {
	case f.Merge:
		return merge(ctx, env, f)
	case f.Show != "":
		return show(ctx, env, f)
	}
	files, err := load.Find(ctx, f.Paths, load.FindOptions{Strict: f.Strict})
	if err != nil {
		return err
	}
	env.Protect(files.Paths...)
	loader := f.loader()
	opts := query.Options{Strict: f.Strict, Skipped: files.Skipped, Progress: env.Progress("reading")}
	if f.List {
		catalog, err := query.List(ctx, files.Paths, loader, opts)
		if err != nil {
			return err
		}
		cli.Warn(env, catalog.Warnings)
		return cmp.Or(env.Write(cmp.Or(f.Output, "-"), catalog.WriteText), cli.Skipped(env, catalog.Skipped))
	}
	if f.Shard != nil {
		opts.Shard = *f.Shard
	}
	result, err := query.Run(ctx, files.Paths, loader, f.query(), opts)
	if f.Shard != nil && err == nil {
		name := fmt.Sprintf("query-shard-%d-of-%d.arrow", f.Shard.Index, f.Shard.Count)
		return cmp.Or(write(env, cmp.Or(f.Output, name), result.Write), cli.Skipped(env, result.Skipped))
	}
	return report(env, f, f.query(), result, err)
}

func show(ctx context.Context, env *cli.Env, f *flags) error {
	opts := study.Options{Where: f.Where, Derive: f.Derive, Ignore: f.Ignore, Strict: f.Strict, Progress: env.Progress("reading"), Found: env.Protect}
	runs, err := study.Load(ctx, f.Paths, f.loader(), opts)
	if err != nil {
		return err
	}
	var base *query.Ensemble
	opts.Where, opts.Strict = nil, true
	if f.Base != "" {
		if base, err = study.Load(ctx, []string{f.Base}, f.loader(), opts); err != nil {
			return err
		}
	}
	cli.Warn(env, runs.Warnings())
	q := f.query().Documented()
	q.Columns = f.query().Columns
	return cmp.Or(env.Write(cmp.Or(f.Output, "-"), func(w io.Writer) error {
		warnings, err := study.Write(w, f.Show, runs, base, q)
		cli.Warn(env, warnings)
		return err
	}), cli.Skipped(env, runs.Skipped))
}

func merge(ctx context.Context, env *cli.Env, f *flags) error {
	env.Protect(f.Paths...)
	result, err := query.MergeFiles(ctx, f.Paths, query.ReadOptions{Limits: f.Limits()})
	if err != nil {
		return err
	}
	q, err := benchpark.QueryOf(result)
	switch {
	case err != nil:
		return err
	case f.query().String() != (benchpark.Query{}).String() && f.query().String() != q.String():
		return fmt.Errorf("the shards are of another query than these flags: %v", q)
	case f.Strict && len(result.Skipped) > 0:
		return result.Skipped[0].Err()
	}
	return report(env, f, q, result, q.Check(ctx, result, nil))
}

// report writes the CSV of a result, or says what may explain its error.
func report(env *cli.Env, f *flags, q benchpark.Query, result *query.Result, err error) error {
	var partial error
	if result != nil && len(result.Rows)+len(result.Skipped) > 1 {
		partial = cli.Skipped(env, result.Skipped)
	}
	if err != nil {
		if result != nil {
			cli.Warn(env, result.Warnings())
		}
		return err
	}
	if !q.Compat && slices.ContainsFunc(result.Rows, func(row query.Row) bool { return row.Refusal != "" }) {
		partial = cmp.Or(partial, cli.Exit(3, "the answer is partial: some profiles have no right value"))
	}
	table := q.Table(result)
	cli.Warn(env, table.Warnings)
	table.Args = env.Args
	if f.Plain {
		table.Args, table.Skipped, table.Regions = nil, nil, nil
	}
	return cmp.Or(writeTable(env, f.Output, table), partial)
}

func writeTable(env *cli.Env, output string, table *benchpark.Table) error {
	if output != "" {
		return write(env, output, table.WriteCSV)
	}
	// Queries are quick enough to meet within a second, so a name that is taken
	// moves on to the next second's.
	for at := time.Now(); ; at = at.Add(time.Second) {
		name := at.Format("query-20060102-150405.csv")
		err := env.WriteNew(name, table.WriteCSV)
		if err == nil {
			err = announce(env, name)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

func write(env *cli.Env, name string, fill func(io.Writer) error) error {
	if err := env.Write(name, fill); err != nil || name == "-" {
		return err
	}
	return announce(env, name)
}

// announce prints the name of a file once it has that name.
func announce(env *cli.Env, name string) error {
	if err := env.Commit(); err != nil {
		return err
	}
	env.Printf("%s\n", name)
	return nil
}
