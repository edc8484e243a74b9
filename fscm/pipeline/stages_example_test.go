package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/query/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}

// Run is these four stages, which can also be called one by one. It numbers the clusters by
// their weight, leaves extreme rows out of the scale, and takes a sample of a large input.
func Example_stages() {
	ctx, features := context.Background(), []string{"seconds:log", "watts=joules/seconds"}
	jobs := must(table.ReadFile(ctx, "testdata/simulated-jobs.csv", table.Options{}))
	defer jobs.Release()

	x, _, err := feature.Normalize(jobs, features...)
	if err != nil {
		log.Panic(err)
	}
	defer x.Release()
	mesh := must(gsom.Train(ctx, x, gsom.Options{}))
	straight := must(fscm.New(mesh))
	found := must(dbscan.Auto(ctx, x, dbscan.AutoOptions{Warp: straight.Warp}))

	whole := must(pipeline.Run(ctx, jobs, pipeline.Options{Features: features}))
	fmt.Println(found.NumClusters, "clusters; ARI", must(dbscan.Score(whole.Labels, found.Labels, nil)).ARI)
	// Output: 3 clusters; ARI 1
}
