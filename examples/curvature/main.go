// Curvature clusters the rows of a table, with no tuning. It replaces GeeWarp's
// curvature_map.py.
package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

type flags struct {
	Data     string   `arg:"--data,required" placeholder:"FILE" help:"a table of points: delimited text or Arrow IPC, gzipped or not"`
	Features []string `arg:"--features" placeholder:"NAME" help:"columns, or NAME=A/B; add :log for a log scale [default: all numeric columns]"`
	Label    string   `arg:"--label-column" placeholder:"NAME" help:"true clusters to score against, -1 being noise; never a feature"`
	Weight   string   `arg:"--weight-column" placeholder:"NAME" help:"how much each point matters, such as a duration"`
	clustering.Flags
	cli.Partial
}

func (flags) Description() string {
	return "Cluster the rows of a table: even out the densities with a trained mesh, then run DBSCAN."
}

func (flags) Epilogue() string {
	return `Writes clusters.csv (the input with a column "cluster": -1 is noise), normalized_points.csv,
warped_points.csv, model.arrow and four pictures. Columns may be given by number, from 1.

Example:
  curvature --data points.csv --label-column label --outdir results`
}

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	job, err := f.Start(ctx, env, f.Features)
	if err != nil {
		return err
	}
	if f.NoDBSCAN && f.Label != "" {
		env.Notef("nothing is scored, as --no-dbscan finds no clusters")
	}
	env.Protect(f.Data)
	data, err := table.ReadFile(ctx, f.Data, table.Options{KeepPartial: f.KeepPartial, Text: f.textColumns()})
	if err != nil {
		return err
	}
	defer data.Release()
	cli.Warn(env, data.Warnings)
	truth, err := f.assignColumns(env, data, job)
	if err != nil {
		return err
	}

	result, err := job.Run(ctx, data.Record)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Data, err)
	}
	if left := len(result.Labels) - len(result.Rows); left > 0 {
		env.Notef("%d of %d rows lack a feature, so their cluster is left empty", left, len(result.Labels))
	}
	if err := write(ctx, job, f, data, result); err != nil {
		return err
	}

	job.PrintStages(result)
	if f.NoDBSCAN {
		return nil
	}
	job.PrintClusters(result, "points", "share", func(label int) string { return "Cluster " + strconv.Itoa(label) })
	if truth == nil {
		return nil
	}
	return printScores(env, truth, result)
}

func write(ctx context.Context, job *clustering.Job, f *flags, data *table.Table, result *pipeline.Result) error {
	if !f.NoDBSCAN {
		if err := job.WriteTable("clusters.csv", withClusters(data, result)); err != nil {
			return err
		}
	}
	if err := job.WritePoints(result, result.PointsRecord); err != nil {
		return err
	}
	if err := job.WriteModel(result); err != nil {
		return err
	}
	return job.WritePictures(ctx, data.Record, result, chart.Options{Title: filepath.Base(f.Data)})
}

// printScores scores the rows that have both a cluster and a true label.
func printScores(env *cli.Env, truth []int32, result *pipeline.Result) error {
	var want, got []int32
	var weights []float64
	for k, row := range result.Rows {
		if truth[row] != pipeline.Unlabeled {
			if want, got = append(want, truth[row]), append(got, result.Labels[row]); result.Weights != nil {
				weights = append(weights, result.Weights[k])
			}
		}
	}
	if left := len(result.Rows) - len(want); left > 0 {
		env.Notef("%d of %d rows have no true label, so they are not scored", left, len(result.Rows))
	}
	if want == nil {
		return nil
	}
	s, err := dbscan.Score(want, got, weights)
	if err != nil {
		return err
	}
	env.Printf("\nScores against the labels:\nARI=%.4f\nF=%.4f\nB3=%.4f\n", s.ARI, s.F, s.BCubed)
	if result.Weights != nil {
		env.Printf("B3_weighted=%.4f\n", s.WeightedBCubed)
	}
	return nil
}
