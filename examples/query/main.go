// Query writes one number for each profile under some folders to a CSV file. It
// takes the flags of "benchpark query" and writes its layout.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
)

type flags struct {
	Paths   []string            `arg:"positional,required" placeholder:"DIRECTORY" help:"folders to search for .cali files, or profiles of any format"`
	Metric  string              `arg:"--metric" help:"the metric or metadata key to write"`
	Regions []string            `arg:"--query-regions-byname" placeholder:"REGION" help:"keep regions whose name contains one of these, with all below them"`
	Filter  []string            `arg:"--filter-regions-byname" placeholder:"PREFIX" help:"keep only regions whose name starts with one of these"`
	Exclude []string            `arg:"--exclude-regions" placeholder:"REGION" help:"drop regions whose name contains one of these, with all below them"`
	Select  *calltree.Selection `arg:"--select" placeholder:"EXPR" help:"keep the regions of a selection or a Hatchet query"`
	Columns []string            `arg:"--metadata-columns" placeholder:"COLUMN" help:"more metadata to write; profile.path is the file"`
	Compat  string              `arg:"--compat" placeholder:"benchpark" help:"give benchpark's own values, which count nested time at every level"`
	Output  string              `arg:"--output" placeholder:"FILE" help:"where to write, or - for standard output [default: query-YYYYMMDD-HHMMSS.csv]"`
	Plain   bool                `arg:"--plain" help:"write no comment lines"`
	List    bool                `arg:"--list" help:"show the metrics, metadata keys and regions that the files have"`
	Strict  bool                `arg:"--strict" help:"write nothing if a file cannot be read; otherwise the output names it, and the exit status is 3"`
	SymFS   string              `arg:"--symfs" placeholder:"DIR" help:"look for the binaries of perf recordings under this folder"`
	cli.Reading
	Shard *query.Shard `arg:"--shard" placeholder:"I/N" help:"query share I (from 0) of N of the files, and write a partial result [default output: query-shard-I-of-N.arrow]"`
	Merge bool         `arg:"--merge" help:"the arguments are the partial results of all shards: write their CSV"`
}

func (flags) Description() string {
	return "Writes one number for each profile to a CSV file, in the layout of benchpark query. Each second counts once."
}

func (flags) Epilogue() string {
	return `Examples:
  query wkp --list
  query wkp --metric "Avg time/rank" --query-regions-byname Solve --exclude-regions MPI_
  query wkp --metric "Avg time/rank (exc)" --select 'subtree(name ~ "Solve") - subtree(name ^= "MPI_")' --output -
  query wkp --metric Final-FOM --shard 0/2; query wkp --metric Final-FOM --shard 1/2; query --merge query-shard-*.arrow`
}

func (f *flags) query() benchpark.Query {
	return benchpark.Query{
		Metric: f.Metric, Regions: f.Regions, Filter: f.Filter, Exclude: f.Exclude,
		Select: f.Select, Columns: f.Columns, Compat: f.Compat != "",
	}
}

func (f *flags) check() error {
	switch {
	case f.Compat != "" && f.Compat != "benchpark":
		return cli.Usagef("--compat knows only benchpark, not %q", f.Compat)
	case f.Compat != "" && f.Select != nil:
		return cli.Usagef("benchpark has no --select, so --compat cannot go with it")
	case f.List && f.Merge, f.Shard != nil && (f.List || f.Merge):
		return cli.Usagef("choose one of --list, --shard and --merge")
	case f.Metric == "" && !f.List && !f.Merge:
		return cli.Usagef("--metric is required; --list shows the choices")
	}
	return nil
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	if f.Merge {
		return merge(ctx, env, f)
	}
	files, err := load.Find(ctx, f.Paths, load.FindOptions{Strict: f.Strict})
	if err != nil {
		return err
	}
	env.Protect(files.Paths...)
	loader := load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits(), SymFS: f.SymFS})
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
	table := q.Table(result)
	cli.Warn(env, table.Warnings)
	if table.Args = env.Args; f.Plain {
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
