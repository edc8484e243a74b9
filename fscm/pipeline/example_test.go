package pipeline_test

import (
	"context"
	"fmt"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/burstset"
)

func Example() {
	simulated, _ := burstset.Generate(3, 2, 3000)
	rec := simulated.Record("instructions", "IPC") // any Arrow record will do
	defer rec.Release()

	result, err := pipeline.Run(context.Background(), rec, pipeline.Options{})
	if err != nil {
		panic(err)
	}
	for id, c := range result.Clusters[:2] {
		fmt.Printf("cluster %d: %.0f%% of the rows, IPC %.2f\n", id, 100*c.Share, c.Mean[1])
	}
	// Output:
	// cluster 0: 18% of the rows, IPC 0.11
	// cluster 1: 14% of the rows, IPC 0.60
}
