package main

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

// write is the second pass. It writes the trace and its tables a batch at a time.
func (p *passes) write(ctx context.Context, model *pipeline.Model, label func(arrow.Record) ([]int32, error)) error {
	var totals pipeline.Totals
	var summary *paraver.Summary
	stem := p.job.Path(filepath.Base(paraver.Stem(p.f.Trace)) + ".clustered")
	names := []string{"original_units_with_clusters.csv", "normalized_points.csv", "warped_points.csv"}
	err := p.withTables(names, nil, func(files []*csvFile) error {
		labeler := p.labeler(ctx, model)
		labeler.Label = func(bursts arrow.Record) ([]int32, error) {
			labels, err := label(bursts)
			if err != nil {
				return nil, err
			}
			result, err := model.ApplyLabels(ctx, bursts, labels, p.job.Options)
			if err != nil {
				return nil, err
			}
			totals.Add(result)
			return labels, addBursts(files, bursts, result)
		}
		return p.env.Write(stem+".prv", func(w io.Writer) (err error) {
			summary, err = p.plan.LabelFile(ctx, w, labeler)
			return err
		})
	})
	if err != nil {
		return err
	}
	cli.Warn(p.env, summary.Warnings)
	p.job.PrintClusters(&pipeline.Result{Model: model, Clusters: totals.Clusters, Noise: totals.Noise}, "bursts", "time", clusterName)
	printFates(p.env, p.f, summary)
	return errors.Join(
		p.env.Write(stem+".pcf", summary.WritePCF),
		p.env.Write(stem+".row", summary.WriteRow),
		p.job.WriteTable("clusters_info.csv", summary.Info()),
	)
}

// addBursts adds a batch to the tables of original, normalised and warped points.
func addBursts(files []*csvFile, bursts arrow.Record, result *pipeline.Result) error {
	clusters := paraver.Clusters{IDs: make([]paraver.ClusterID, len(result.Labels))}
	for _, row := range result.Rows {
		clusters.IDs[row] = clusterID(int(result.Labels[row]))
	}
	clustered, err := clusters.Table(bursts)
	if err != nil {
		return err
	}
	defer clustered.Release()
	const instanceOnly = 1
	return errors.Join(
		files[0].add(insert(clustered, int(clustered.NumCols())-1, result, result.Original)),
		files[1].add(insert(clustered, instanceOnly, result, result.Normalized)),
		files[2].add(insert(clustered, instanceOnly, result, warped(result))),
	)
}

// writePoints is the second pass for a model with no clusters.
func (p *passes) writePoints(ctx context.Context, model *pipeline.Model) error {
	return p.withTables([]string{"normalized_points.csv", "warped_points.csv"}, nil, func(files []*csvFile) error {
		_, err := p.plan.Each(ctx, wholeTrace, p.rows, func(bursts arrow.Record) error {
			result, err := model.Apply(ctx, bursts, p.job.Options)
			if errors.Is(err, pipeline.ErrNoRows) {
				return nil
			} else if err != nil {
				return err
			}
			return errors.Join(files[0].add(result.PointsRecord(result.Normalized)), files[1].add(result.PointsRecord(warped(result))))
		})
		return err
	})
}

func warped(result *pipeline.Result) pipeline.Points {
	if result.Warped == nil {
		return result.Normalized
	}
	return result.Warped
}

// withTables calls fill while the named outputs are all open, after those that are already.
func (p *passes) withTables(names []string, open []*csvFile, fill func([]*csvFile) error) error {
	if len(names) == 0 {
		return fill(open)
	}
	return p.env.Write(p.job.Path(names[0]), func(w io.Writer) error {
		return p.withTables(names[1:], append(open, &csvFile{w: w}), fill)
	})
}

// A csvFile takes a table in batches.
type csvFile struct {
	w     io.Writer
	begun bool
}

// add writes rec, and releases it.
func (c *csvFile) add(rec arrow.Record) error {
	defer rec.Release()
	if c.begun {
		return table.AppendCSV(c.w, rec)
	}
	c.begun = true
	return table.WriteCSV(c.w, rec)
}
