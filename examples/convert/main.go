// Convert turns any file that perfwarp reads into a table for other tools, or into
// a timeline for Perfetto.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
	"github.com/perfwarp/perfwarp/query/table/parquet"
	"github.com/perfwarp/perfwarp/query/table/perfetto"
)

type flags struct {
	Input      string       `arg:"positional,required" help:"trace, profile, recording, report or table; its content tells which"`
	Output     string       `arg:"positional,required" help:"a name that ends in .arrow, .parquet, .csv or .json, or - for standard output"`
	Format     string       `arg:"--format" help:"arrow, parquet, csv or perfetto; by default the output's name tells, and - is csv"`
	Table      string       `arg:"--table" placeholder:"NAME" help:"the table to write; by default the first of those below"`
	Text       []string     `arg:"--text,separate" placeholder:"COLUMN" help:"keep this column of a CSV file as text, though it looks like numbers; may be repeated"`
	SymFS      string       `arg:"--symfs" placeholder:"DIR" help:"look for the binaries of a perf recording under this folder"`
	NoClusters bool         `arg:"--no-clusters" help:"do not cluster a trace that has no cluster ids for its timeline"`
	From       cli.Duration `arg:"--from" placeholder:"TIME" help:"cut a trace or a timeline before this time: nanoseconds, or with a unit as in 1.5s"`
	To         cli.Duration `arg:"--to" placeholder:"TIME" help:"cut it after this time"`
	cli.Reading
}

func (flags) Description() string {
	return "Write a table of a file as Arrow IPC, Parquet or CSV, or its timeline as Trace Event JSON for Perfetto."
}

func (flags) Epilogue() string {
	var tables strings.Builder
	for format, names := range load.Formats() {
		fmt.Fprintf(&tables, "  %-27s %s\n", format, strings.Join(names, ", "))
	}
	return "Tables:\n" + tables.String() + `
Examples:
  convert run.prv bursts.parquet --table bursts
  convert perf.data timeline.json`
}

var (
	writers = map[string]func(io.Writer, array.RecordReader) error{
		"arrow": table.CopyIPC, "parquet": parquet.Copy, "csv": table.CopyCSV, "perfetto": perfetto.Copy,
	}
	formats = map[string]string{
		".arrow": "arrow", ".ipc": "arrow", ".feather": "arrow", ".parquet": "parquet", ".csv": "csv", ".json": "perfetto",
	}
)

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	format := cmp.Or(strings.ToLower(f.Format), formats[strings.ToLower(filepath.Ext(f.Output))])
	if format == "" && f.Output == "-" {
		format = "csv"
	}
	write := writers[format]
	if write == nil {
		return cli.Usagef("give the output a known ending, or a --format of arrow, parquet, csv or perfetto")
	}
	if f.To != 0 && f.To <= f.From {
		return cli.Usagef("--to must come after --from")
	}

	opts := load.TableOptions{Table: f.Table, Text: f.Text, AsTyped: format == "csv", Progress: env.Progress("converting")}
	opts.Options = load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits(), SymFS: f.SymFS}
	opts.From, opts.To = time.Duration(f.From), time.Duration(f.To)
	if format == "perfetto" {
		opts.Table = cmp.Or(f.Table, "timeline")
	}
	if !f.NoClusters {
		opts.Cluster = phase.Learn
	}
	env.Protect(load.Parts(ctx, f.Input)...)
	t, err := load.OpenTable(ctx, f.Input, opts)
	if err != nil {
		return err
	}
	defer t.Release()

	if err := env.Write(f.Output, func(w io.Writer) error { return write(w, t) }); err != nil {
		return err
	}
	cli.Warn(env, t.Warnings())
	if opts.Table == "" && len(t.Others) > 0 {
		env.Notef("wrote the table %s; --table chooses another: %s", t.Name, strings.Join(t.Others, ", "))
	}
	return nil
}
