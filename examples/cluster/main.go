// Cluster finds the phases of a Paraver trace, with no tuning, and writes a trace
// that shows them. It replaces GeeWarp's run_pipeline.py and ClusteringSuite.
package main

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

func main() { cli.Main(run) }

// A job is a checked command line.
type job struct {
	*clustering.Job
	f    *flags
	env  *cli.Env
	stem string // of the trace's name
}

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.check(); err != nil {
		return err
	}
	started, err := f.Start(ctx, env, f.Features)
	if err != nil {
		return err
	}
	env.Protect(slices.Concat(paraver.Files(f.Trace), f.Merge)...)
	j := &job{started, f, env, filepath.Base(paraver.Stem(f.Trace))}
	if f.Memory != 0 || f.Shard != nil || len(f.Merge) > 0 {
		return j.inPasses(ctx)
	}

	bursts, err := paraver.ReadBurstsFile(ctx, f.Trace, f.burstOptions(env))
	if err != nil {
		return err
	}
	defer bursts.Release()
	cli.Warn(env, bursts.Warnings)
	if err := j.checkBursts(ctx, bursts); err != nil {
		return err
	}
	found, err := phase.Find(ctx, bursts, phase.Options{Options: j.Options, Model: j.Model})
	if err != nil {
		return fmt.Errorf("%s: %w", f.Trace, err)
	}

	var group errgroup.Group // the pictures are drawn while the trace is written
	group.Go(func() error { return j.describe(ctx, bursts.Record, found.Result, bursts.PCF, j.stem) })
	summary, err := j.write(func(out phase.Outputs) (*phase.Summary, error) { return found.Write(ctx, out) })
	if err = cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	j.printStages(found.Result)
	j.printClusters(found.Result.Model, summary)
	return nil
}

// describe writes the model and the pictures.
func (j *job) describe(ctx context.Context, rec arrow.Record, result *pipeline.Result, pcf *paraver.PCF, title string) error {
	opts := chart.Options{Title: title, Measure: "time", Name: clusterName, Color: func(label int) color.Color { return pcf.Color(clusterID(label)) }}
	if rec.Schema().HasField("Offset") { // a sample keeps only its features
		opts.Time = "Begin_Time"
	}
	if err := j.WriteModel(result.Model); err != nil {
		return err
	}
	return j.WritePictures(ctx, rec, result, opts)
}

// write has fill write the trace and its tables, and adds the files of its summary.
func (j *job) write(fill func(phase.Outputs) (*phase.Summary, error)) (s *phase.Summary, err error) {
	stem := j.Path(j.stem + ".clustered")
	paths := []string{j.Path("normalized_points.csv"), j.Path("warped_points.csv")}
	if !j.f.NoDBSCAN {
		paths = append(paths, j.Path("original_units_with_clusters.csv"), stem+".prv")
	}
	err = j.env.WriteAll(paths, func(w []io.Writer) (err error) {
		out := phase.Outputs{Normalized: table.NewCSVWriter(w[0]), Warped: table.NewCSVWriter(w[1])}
		if !j.f.NoDBSCAN {
			out.Original, out.Trace = table.NewCSVWriter(w[2]), w[3]
		}
		s, err = fill(out)
		return err
	})
	if err != nil || s == nil {
		return nil, err
	}
	return s, cmp.Or(j.env.Write(stem+".pcf", s.WritePCF), j.env.Write(stem+".row", s.WriteRow), j.WriteTable("clusters_info.csv", s.Info()))
}

func clusterID(label int) paraver.ClusterID { return paraver.FirstCluster + paraver.ClusterID(label) }

func clusterName(label int) string { return clusterID(label).String() }
