package main

import (
	"slices"

	"github.com/perfwarp/perfwarp/caliper"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/study"
)

type flags struct {
	Paths   []string            `arg:"positional,required" placeholder:"DIRECTORY" help:"folders to search for .cali files, else for Cube and HPCToolkit runs, or profiles of any format"`
	List    bool                `arg:"--list" help:"show the metrics, metadata keys and regions that the files have"`
	Show    study.View          `arg:"--show" placeholder:"VIEW" help:"print the value of each region: tree, flat, table, ranks, imbalance, statistics (over trials) or pooled (over all runs)"`
	Metric  string              `arg:"--metric" help:"the metric or metadata key to write"`
	Regions []string            `arg:"--query-regions-byname" placeholder:"REGION" help:"keep regions whose name contains one of these, with all below them"`
	Filter  []string            `arg:"--filter-regions-byname" placeholder:"PREFIX" help:"keep only regions whose name starts with one of these"`
	Exclude []string            `arg:"--exclude-regions" placeholder:"REGION" help:"drop regions whose name contains one of these, with all below them"`
	Select  *calltree.Selection `arg:"--select" placeholder:"EXPR" help:"keep the regions of a selection or a Hatchet query"`
	Columns []string            `arg:"--metadata-columns" placeholder:"COLUMN" help:"more metadata to write; profile.path is the file"`
	Compat  string              `arg:"--compat" placeholder:"benchpark" help:"give benchpark's own values, which count nested time at every level"`
	Output  string              `arg:"--output" placeholder:"FILE" help:"where to write, or - for standard output [default: query-YYYYMMDD-HHMMSS.csv]"`
	Plain   bool                `arg:"--plain" help:"write no comment lines"`
	Strict  bool                `arg:"--strict" help:"write nothing if a file cannot be read; otherwise the output names it, and the exit status is 3"`
	SymFS   string              `arg:"--symfs" placeholder:"DIR" help:"look for the binaries of perf recordings under this folder"`
	cli.Runs
	Snapshots bool   `arg:"--snapshots" help:"take each snapshot of a Caliper time series for a run, with its number as the metadata snapshot"`
	Base      string `arg:"--relative-to" placeholder:"BASE" help:"show each value divided by that in this run"`
	cli.Reading
	Shard *query.Shard `arg:"--shard" placeholder:"I/N" help:"query share I (from 0) of N of the files, and write a partial result [default output: query-shard-I-of-N.arrow]"`
	Merge bool         `arg:"--merge" help:"the arguments are the partial results of all shards: write their CSV"`
}

func (flags) Description() string {
	return "Shows the regions of profiles as a tree or a table, or writes one number for each profile to a CSV file as benchpark query does."
}

func (flags) CommonFlags() []string {
	return []string{"--list", "--metric", "--show", "--query-regions-byname", "--exclude-regions", "--select", "--where", "--ranks", "--output"}
}

func (flags) Epilogue() string {
	return `Examples:
  query wkp --list
  query wkp --metric "Avg time/rank" --query-regions-byname Solve --exclude-regions MPI_
  query wkp --metric "Avg time/rank (exc)" --select 'subtree(name ~ "Solve") - subtree(name ^= "MPI_")' --output -
  query runs --where 'jobsize>=64' --derive 'GB/s = Bytes / time / 1e9' --select '"Solve"' --ranks mean
  query run.cali --show imbalance; query new.cali --show tree --relative-to old.cali
  query series.cali --snapshots --metric memstat.vmrss --select all --output -
  query wkp --metric Final-FOM --shard 0/2; query wkp --metric Final-FOM --shard 1/2; query --merge query-shard-*.arrow`
}

func (f *flags) query() benchpark.Query {
	return benchpark.Query{
		Metric: f.Metric, Regions: f.Regions, Filter: f.Filter, Exclude: f.Exclude,
		Select: f.Select, Columns: f.Columns, Compat: f.Compat != "",
		Where: f.Where, Derive: f.Derive, Ranks: f.Ranks,
	}
}

func (f *flags) check() error {
	if f.Show == "" && f.Base != "" {
		f.Show = study.Tree
	}
	if f.Snapshots && !slices.Contains(f.Columns, caliper.SnapshotKey) {
		f.Columns = append(f.Columns, caliper.SnapshotKey)
	}
	switch {
	case f.Compat != "" && f.Compat != "benchpark":
		return cli.Usagef("--compat knows only benchpark, not %q", f.Compat)
	case f.Compat != "" && (f.Select != nil || f.Ranks != nil || f.Show != "" || f.Snapshots || len(f.Derive) > 0):
		return cli.Usagef("benchpark has no --select, --ranks, --derive, --snapshots or --show, so --compat cannot go with them")
	case f.List && f.Merge, f.Shard != nil && (f.List || f.Merge), f.Show != "" && (f.List || f.Merge || f.Shard != nil):
		return cli.Usagef("choose one of --list, --show, --shard and --merge")
	case f.List && len(f.Where)+len(f.Derive) > 0:
		return cli.Usagef("--list shows all files as they are, so --where and --derive cannot go with it")
	case len(f.Ignore) > 0 && f.Show == "":
		return cli.Usagef("--ignore-metadata has an effect only with --show")
	case f.Metric == "" && len(f.Derive) > 0:
		f.Metric = f.Derive[len(f.Derive)-1].Name
	case f.Metric == "" && !f.List && !f.Merge && f.Show == "":
		return cli.Usagef("--metric is required; --list shows the choices, and --show tree the regions")
	}
	return nil
}

func (f *flags) loader() query.Loader {
	return load.Loader(load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits(), SymFS: f.SymFS, Snapshots: f.Snapshots})
}
