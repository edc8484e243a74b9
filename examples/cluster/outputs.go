package main

import (
	"cmp"
	"context"
	"image/color"
	"io"
	"path/filepath"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// write writes all files. Without clusters, those are the points, the model and the pictures.
func write(ctx context.Context, env *cli.Env, job *clustering.Job, trace string, bursts *paraver.Bursts, result *pipeline.Result, clusters *paraver.Clusters) error {
	stem := filepath.Base(paraver.Stem(trace))
	var group errgroup.Group
	if clusters != nil { // one file takes one core, so the others are written beside it
		group.Go(func() error { return writeTrace(ctx, env, job.Path(stem+".clustered"), clusters) })
	}
	err := writeResults(ctx, job, stem, bursts, result, clusters)
	return cmp.Or(group.Wait(), err)
}

func writeResults(ctx context.Context, job *clustering.Job, stem string, bursts *paraver.Bursts, result *pipeline.Result, clusters *paraver.Clusters) (err error) {
	if clusters == nil {
		err = job.WritePoints(result, result.PointsRecord)
	} else {
		err = writeTables(job, bursts, result, clusters)
	}
	if err != nil {
		return err
	}
	if err := job.WriteModel(result); err != nil {
		return err
	}
	return job.WritePictures(ctx, bursts.Record, result, chartOptions(stem, bursts.PCF))
}

func chartOptions(title string, pcf *paraver.PCF) chart.Options {
	return chart.Options{
		Title: title, Measure: "time", Time: "Begin_Time", Name: clusterName,
		Color: func(label int) color.Color { return pcf.Color(clusterID(label)) },
	}
}

func writeTrace(ctx context.Context, env *cli.Env, stem string, clusters *paraver.Clusters) error {
	if err := env.Write(stem+".prv", func(w io.Writer) error { return clusters.WriteTrace(ctx, w) }); err != nil {
		return err
	}
	if err := env.Write(stem+".pcf", clusters.WritePCF); err != nil {
		return err
	}
	return env.Write(stem+".row", clusters.WriteRow)
}

func writeTables(job *clustering.Job, bursts *paraver.Bursts, result *pipeline.Result, clusters *paraver.Clusters) error {
	clustered, err := clusters.Table(bursts.Record)
	if err != nil {
		return err
	}
	defer clustered.Release()
	allButID := int(clustered.NumCols()) - 1
	if err := job.WriteTable("original_units_with_clusters.csv", insert(clustered, allButID, result, result.Original)); err != nil {
		return err
	}
	const instanceOnly = 1
	err = job.WritePoints(result, func(p pipeline.Points) arrow.Record { return insert(clustered, instanceOnly, result, p) })
	if err != nil {
		return err
	}
	return job.WriteTable("clusters_info.csv", clusters.Info())
}

// insert returns the first keep columns of clustered, the features of some points
// that are not among those, and the last column of clustered, which is ClusterID.
func insert(clustered arrow.Record, keep int, result *pipeline.Result, p pipeline.Points) arrow.Record {
	points := result.PointsRecord(p)
	defer points.Release()
	var fields []arrow.Field
	var columns []arrow.Array
	taken := map[string]bool{}
	add := func(rec arrow.Record, from, to int) {
		for i := from; i < to; i++ {
			if name := rec.ColumnName(i); !taken[name] {
				fields, columns, taken[name] = append(fields, rec.Schema().Field(i)), append(columns, rec.Column(i)), true
			}
		}
	}
	add(clustered, 0, keep)
	add(points, 0, len(p))
	add(clustered, int(clustered.NumCols())-1, int(clustered.NumCols()))
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, clustered.NumRows())
}
