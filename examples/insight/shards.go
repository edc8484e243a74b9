package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

type shardFlags struct {
	Shard *insight.Shard `arg:"--shard" placeholder:"I/N" help:"measure only every Nth rank, from rank I on, and write insight-I-of-N.arrow"`
	Merge bool           `arg:"--merge" help:"take the files of all shards in place of a trace; print the table, and write efficiencies.csv and profile.arrow"`
}

func runShards(ctx context.Context, env *cli.Env, f *flags) error {
	switch {
	case f.Shard != nil && (f.Merge || f.JSON || len(f.Traces) > 1):
		return cli.Usagef("--shard takes one trace, and neither --merge nor --json")
	case f.From != 0 || f.To != 0 || f.HTML != "" || f.Memory != 0:
		return cli.Usagef("--shard and --merge take none of --from, --to, --html and --memory")
	case f.Merge:
		return mergeShards(ctx, env, f)
	}
	parts := load.Parts(ctx, f.Traces[0])
	env.Protect(parts...)
	stamp, err := cli.Stamp(parts...)
	if err != nil {
		return err
	}
	events, err := load.Trace(ctx, f.Traces[0], load.Options{KeepPartial: f.KeepPartial, Limits: f.Limits()}, env.Progress("reading"))
	if err != nil {
		return err
	}
	path := filepath.Join(f.Outdir, fmt.Sprintf("insight-%d-of-%d.arrow", f.Shard.Index, f.Shard.Count))
	return env.Write(path, func(w io.Writer) error {
		return insight.WriteShard(ctx, w, events, insight.ShardOptions{Shard: *f.Shard, Input: stamp})
	})
}

func mergeShards(ctx context.Context, env *cli.Env, f *flags) error {
	env.Protect(f.Traces...)
	merged, err := insight.MergeShards(ctx, f.Traces, f.Limits())
	if err != nil {
		return err
	}
	cli.Warn(env, merged.Warnings)
	if err := env.Write(filepath.Join(f.Outdir, "efficiencies.csv"), merged.WriteCSV); err != nil {
		return err
	}
	if err := writeProfile(env, filepath.Join(f.Outdir, "profile.arrow"), merged); err != nil {
		return err
	}
	if !f.JSON {
		return env.Write("-", merged.WriteText)
	}
	return env.Write("-", func(w io.Writer) error { return json.NewEncoder(w).Encode([]insight.Efficiency{merged.Efficiency}) })
}

// writeProfile says why if there is none, and then leaves no earlier one in its place.
func writeProfile(env *cli.Env, path string, merged *insight.Merged) error {
	profile, err := merged.Profile()
	if err != nil {
		env.Notef("no profile: %v", err)
		return env.Supersede(path)
	}
	rec := profile.Record()
	defer rec.Release()
	return env.Write(path, func(w io.Writer) error { return table.WriteIPC(w, rec) })
}
