// Cluster finds the phases of a Paraver trace, with no tuning, and writes a trace
// that shows them. It replaces GeeWarp's run_pipeline.py and ClusteringSuite.
package main

import (
	"context"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

func main() { cli.Main(run) }

func run(ctx context.Context, env *cli.Env, f *flags) error {
	if err := f.checkScale(); err != nil {
		return err
	}
	features, err := f.features()
	if err != nil {
		return err
	}
	job, err := f.Start(ctx, env, features)
	if err != nil {
		return err
	}
	env.Protect(f.Trace, paraver.Stem(f.Trace)+".pcf", paraver.Stem(f.Trace)+".row")
	if f.inPasses() {
		return runPasses(ctx, env, f, job)
	}

	bursts, err := paraver.ReadBurstsFile(ctx, f.Trace, f.burstOptions(env))
	if err != nil {
		return err
	}
	defer bursts.Release()
	cli.Warn(env, bursts.Warnings)
	if err := checkBursts(ctx, env, f, bursts); err != nil {
		return err
	}

	result, err := cluster(ctx, env, job, bursts)
	if err != nil {
		return fmt.Errorf("%s: %w", f.Trace, err)
	}
	var clusters *paraver.Clusters
	if !f.NoDBSCAN {
		if clusters, err = bursts.Label(result.Labels, result.Model.Columns()...); err != nil {
			return err
		}
	}
	if err := write(ctx, env, job, f.Trace, bursts, result, clusters); err != nil {
		return err
	}

	job.PrintStages(result)
	if clusters != nil {
		job.PrintClusters(result, "bursts", "time", clusterName)
		printFates(env, f, &clusters.Summary)
	}
	return nil
}

// cluster runs the pipeline, in which a burst counts by its duration.
func cluster(ctx context.Context, env *cli.Env, job *clustering.Job, bursts *paraver.Bursts) (*pipeline.Result, error) {
	job.Options.Weight = "Duration"
	if job.Model == nil && len(job.Options.Features) == 0 {
		job.Options.Features = defaultFeatures(env, bursts.Record, "no burst")
	}
	return job.Run(ctx, bursts.Record)
}

func defaultFeatures(env *cli.Env, bursts arrow.Record, none string) []string {
	names := feature.ForBursts(bursts)
	if len(names) == 1 {
		env.Notef("%s has the counters for d_PAPI_TOT_INS and d_IPC, so the feature is Duration", none)
	}
	return names
}

func clusterID(label int) paraver.ClusterID { return paraver.FirstCluster + paraver.ClusterID(label) }

func clusterName(label int) string { return clusterID(label).String() }
