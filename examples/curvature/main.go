// Curvature clusters the rows of a table, with no tuning. It replaces GeeWarp's
// curvature_map.py.
package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/fscm/results"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/table"
)

type flags struct {
	Data     string   `arg:"--data,required" placeholder:"FILE" help:"a table of points: delimited text or Arrow IPC, gzipped or not"`
	Features []string `arg:"--features" placeholder:"NAME" help:"columns, or NAME=A/B; add :log for a log scale [default: all numeric columns but ids, an index and dates]"`
	Label    string   `arg:"--label-column" placeholder:"NAME" help:"true clusters to score against, -1 being noise; never a feature"`
	Weight   string   `arg:"--weight-column" placeholder:"NAME" help:"how much each point matters, such as a duration"`
	clustering.Flags
}

func (flags) Description() string {
	return "Cluster the rows of a table: even out the densities with a trained mesh, then run DBSCAN."
}

func (flags) CommonFlags() []string {
	return []string{"--data", "--features", "--label-column", "--outdir", "--no-plots", "--eps", "--min-points"}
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
	opts := table.Options{KeepAmbiguous: true, KeepPartial: f.KeepPartial, Limits: f.Limits()}
	if f.Label != "" { // Labels need not be numbers.
		opts.Text = []string{f.Label, "column" + f.Label}
	}
	data, err := load.ReadRows(ctx, f.Data, opts)
	if err != nil {
		return err
	}
	defer data.Release()
	cli.Warn(env, data.Warnings)
	if err := f.assignColumns(env, data, job); err != nil {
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

	defer job.PrintStages(result) // How the clusters were found comes last.
	if f.NoDBSCAN {
		return nil
	}
	env.Printf("%s\n", results.Clusters(result))
	if f.Label == "" {
		return nil
	}
	return printScores(env, data.Column(data.Schema().FieldIndices(f.Label)[0]), result)
}

// write writes the tables, the model and the pictures.
func write(ctx context.Context, job *clustering.Job, f *flags, data *table.Table, result *pipeline.Result) error {
	if !f.NoDBSCAN {
		used := usedColumns(data, job)
		typed := data.AsTyped(slices.DeleteFunc(data.Localized(), func(name string) bool { return !slices.Contains(used, name) })...)
		defer typed.Release()
		clustered, err := result.Table(typed)
		if err != nil {
			return err
		}
		defer clustered.Release()
		if err := job.WriteTable("clusters.csv", clustered); err != nil {
			return err
		}
	}
	warped := result.Warped
	if warped == nil {
		warped = result.Normalized
	}
	x, xPrime := result.PointsRecord(result.Normalized), result.PointsRecord(warped)
	defer x.Release()
	defer xPrime.Release()
	return cmp.Or(
		job.Supersede("clusters.csv"),
		job.WriteTable("normalized_points.csv", x),
		job.WriteTable("warped_points.csv", xPrime),
		job.WriteModel(result.Model),
		job.WritePictures(ctx, data, result, chart.Options{Title: filepath.Base(f.Data)}),
	)
}

func printScores(env *cli.Env, truth arrow.Array, result *pipeline.Result) error {
	s, scored, err := result.Score(truth)
	if left := len(result.Rows) - scored; left > 0 {
		env.Notef("%d of %d rows have no true label, so they are not scored", left, len(result.Rows))
	}
	if err != nil || scored == 0 {
		return err
	}
	env.Printf("Scores against the labels:\nARI=%.4f\nF=%.4f\nB3=%.4f\n", s.ARI, s.F, s.BCubed)
	if result.Weights != nil {
		env.Printf("B3_weighted=%.4f\n", s.WeightedBCubed)
	}
	env.Printf("\n")
	return nil
}
