package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

func init() {
	register.DoFn2x2[context.Context, int, string, error](&measureShard{})
	register.DoFn3x1[context.Context, []byte, []string, error](&writeMeasures{})
}

// buildInsight adds the table of efficiencies and the profile of a trace. Each shard takes a share of the ranks.
func buildInsight(s beam.Scope, flags *flag.FlagSet, args []string) error {
	var job measureShard
	flags.IntVar(&job.Shards, "shards", 8, "shares of the ranks")
	flags.StringVar(&job.Outdir, "outdir", ".", "folder for efficiencies.csv, profile.arrow and the shards")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 || job.Shards < 1 {
		return errors.New("insight needs at least one shard, and one trace after the flags")
	}
	job.Trace = flags.Arg(0)
	paths := beam.ParDo(s, &job, indices(s, job.Shards))
	beam.ParDo0(s, &writeMeasures{job.Outdir}, beam.Impulse(s), beam.SideInput{Input: paths})
	return nil
}

type measureShard struct {
	Trace, Outdir string
	Shards        int
}

func (f *measureShard) ProcessElement(ctx context.Context, index int) (path string, err error) {
	inputs := load.Parts(ctx, f.Trace)
	stamp, err1 := cli.Stamp(inputs...)
	events, err2 := load.Trace(ctx, f.Trace, load.Options{}, nil)
	if err := errors.Join(err1, err2); err != nil {
		return "", err
	}
	path = filepath.Join(f.Outdir, "shards", fmt.Sprintf("insight-%d-of-%d.arrow", index, f.Shards))
	return path, cli.WriteFile(ctx, path, inputs, func(w io.Writer) error {
		return insight.WriteShard(ctx, w, events, insight.ShardOptions{Shard: insight.Shard{Index: index, Count: f.Shards}, Input: stamp})
	})
}

type writeMeasures struct{ Outdir string }

func (f *writeMeasures) ProcessElement(ctx context.Context, _ []byte, paths []string) error {
	merged, err := insight.MergeShards(ctx, paths, perfwarp.Limits{})
	if err != nil {
		return err
	}
	warn(ctx, merged.Warnings)
	if err := cli.WriteFile(ctx, filepath.Join(f.Outdir, "efficiencies.csv"), paths, merged.WriteCSV); err != nil {
		return err
	}
	profile, err := merged.Profile()
	if err != nil {
		return err
	}
	rec := profile.Record()
	defer rec.Release()
	return cli.WriteFile(ctx, filepath.Join(f.Outdir, "profile.arrow"), paths, func(w io.Writer) error { return table.WriteIPC(w, rec) })
}
