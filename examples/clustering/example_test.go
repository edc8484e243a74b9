package clustering_test

import (
	"context"
	"io"
	"os"

	"github.com/perfwarp/perfwarp/examples/cli"
	"github.com/perfwarp/perfwarp/examples/clustering"
	"github.com/perfwarp/perfwarp/query/table"
)

// A program that embeds the flags takes all of GeeWarp's options.
func Example() {
	type flags struct {
		Data string `arg:"positional"`
		clustering.Flags
	}
	args := []string{"../../fscm/pipeline/testdata/simulated-jobs.csv", "--grid", "25", "--fscm-mode", "robust"}
	env := &cli.Env{Name: "jobs", Args: args, Stdout: os.Stdout, Stderr: io.Discard}
	cli.Run(context.Background(), env, func(ctx context.Context, env *cli.Env, f *flags) error {
		job, err := f.Start(ctx, env, []string{"seconds:log", "watts=joules/seconds"})
		if err != nil {
			return err
		}
		jobs, err := table.ReadFile(ctx, f.Data, table.Options{})
		if err != nil {
			return err
		}
		defer jobs.Release()
		result, err := job.Run(ctx, jobs)
		if err != nil {
			return err
		}
		env.Printf("%d clusters on a mesh of %v\n", len(result.Clusters), result.Model.Mesh().Shape)
		return nil
	})
	// Output: 3 clusters on a mesh of [25 25]
}
