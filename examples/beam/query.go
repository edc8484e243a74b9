package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/benchpark"
	"github.com/perfwarp/perfwarp/query/load"
)

func init() {
	register.DoFn2x2[context.Context, int, []byte, error](&queryShard{})
	register.Function2x2(mergeResults)
	register.DoFn2x1[context.Context, []byte, error](&writeCSV{})
}

// buildQuery adds the ensemble query. Partial results travel as Arrow IPC.
func buildQuery(s beam.Scope, flags *flag.FlagSet, args []string) error {
	var job queryShard
	flags.StringVar(&job.Metric, "metric", "", "the metric or metadata key to write")
	flags.Func("regions", "keep regions whose name contains this; may be repeated", addTo(&job.Regions))
	flags.Func("exclude", "drop regions whose name contains this; may be repeated", addTo(&job.Exclude))
	flags.IntVar(&job.Shards, "shards", 16, "shares of the profiles")
	output := flags.String("output", "query.csv", "where to write")
	if err := flags.Parse(args); err != nil {
		return err
	}
	job.Folders = flags.Args()
	if len(job.Folders) == 0 || job.Metric == "" || job.Shards < 1 {
		return errors.New("query needs -metric, at least one shard, and folders after the flags")
	}
	results := beam.ParDo(s, &job, indices(s, job.Shards))
	beam.ParDo0(s, &writeCSV{*output}, beam.Combine(s, mergeResults, results))
	return nil
}

type queryShard struct {
	Folders, Regions, Exclude []string
	Metric                    string
	Shards                    int
}

func (f *queryShard) ProcessElement(ctx context.Context, index int) ([]byte, error) {
	files, err := load.Find(ctx, f.Folders, load.FindOptions{})
	if err != nil {
		return nil, err
	}
	q := benchpark.Query{Metric: f.Metric, Regions: f.Regions, Exclude: f.Exclude}
	opts := query.Options{Skipped: files.Skipped, Shard: query.Shard{Index: index, Count: f.Shards}}
	return storeResult(query.Run(ctx, files.Paths, load.Loader(load.Options{}), q, opts))
}

func mergeResults(a, b []byte) ([]byte, error) {
	first, err1 := query.ReadResult(context.Background(), bytes.NewReader(a), query.ReadOptions{})
	second, err2 := query.ReadResult(context.Background(), bytes.NewReader(b), query.ReadOptions{})
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return storeResult(query.Merge(first, second))
}

func storeResult(r *query.Result, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return bytesOf(r.Write)
}

type writeCSV struct{ Path string }

func (f *writeCSV) ProcessElement(ctx context.Context, stored []byte) error {
	result, err := query.ReadResult(ctx, bytes.NewReader(stored), query.ReadOptions{})
	if err != nil {
		return err
	}
	warn(ctx, result.Skipped)
	q, err := benchpark.QueryOf(result)
	if err != nil {
		return err
	}
	if err := q.Check(ctx, result, nil); err != nil {
		return err
	}
	table := q.Table(result)
	warn(ctx, table.Warnings)
	var inputs []string
	for _, row := range result.Rows {
		inputs = append(inputs, row.Path)
	}
	if err := cli.WriteFile(ctx, f.Path, inputs, table.WriteCSV); err != nil || len(result.Skipped) == 0 {
		return err
	}
	return fmt.Errorf("%s is partial: it names the %d inputs that could not be read", f.Path, len(result.Skipped))
}

func warn[W any](ctx context.Context, warnings []W) {
	for _, w := range warnings {
		log.Warn(ctx, w)
	}
}
