package pipeline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

// The clusters of one's own Arrow record. Any will do; this one comes from a table
// of simulated jobs of three kinds: 90 at 200 W, 60 at 420 W and 30 at 300 W.
func Example() {
	ctx := context.Background()
	jobs, err := table.ReadFile(ctx, "testdata/simulated-jobs.csv", table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := pipeline.Run(ctx, jobs, pipeline.Options{Features: []string{"seconds:log", "watts=joules/seconds"}})
	jobs.Release()
	if err != nil {
		log.Fatal(err)
	}
	for label, c := range result.Clusters {
		fmt.Printf("cluster %d: %d jobs at about %.0f W\n", label, c.Rows, c.Mean[1])
	}
	fmt.Println("the first rows are in", result.Labels[:6])
	// Output:
	// cluster 0: 90 jobs at about 199 W
	// cluster 1: 60 jobs at about 421 W
	// cluster 2: 30 jobs at about 299 W
	// the first rows are in [0 0 0 1 1 2]
}
