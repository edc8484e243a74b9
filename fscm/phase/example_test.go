package phase_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

const trace = "../../paraver/testdata/phases.prv"

func Example() {
	ctx := context.Background()
	bursts, err := paraver.ReadBurstsFile(ctx, trace, paraver.BurstOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer bursts.Release()
	found, err := phase.Find(ctx, bursts, phase.Options{})
	if err != nil {
		log.Panic(err)
	}
	var prv, csv bytes.Buffer
	summary, err := found.Write(ctx, phase.Outputs{Trace: &prv, Original: table.NewCSVWriter(&csv)})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%v has %.0f%% of the time\n", paraver.FirstCluster, 100*summary.Share(paraver.FirstCluster))
	header, _, _ := strings.Cut(csv.String(), "\n")
	fmt.Println(header)
	// Output:
	// Cluster 1 has 78% of the time
	// Instance,ApplId,TaskId,ThreadId,Begin_Time,End_Time,Duration,Offset,ClusterID
}

// Cluster a trace of any size in 200 MB.
func ExamplePlan() {
	ctx := context.Background()
	plan, err := phase.NewPlan(ctx, trace, phase.PlanOptions{Memory: 200e6})
	if err != nil {
		log.Fatal(err)
	}
	sample, _, err := plan.Sample(ctx, phase.Shard{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := plan.Fit(ctx, sample)
	if err != nil {
		log.Fatal(err)
	}
	summary, err := plan.Write(ctx, phase.Outputs{Trace: io.Discard}, result.Model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v has %.0f%% of the time\n", paraver.FirstCluster, 100*summary.Share(paraver.FirstCluster))
	// Output: Cluster 1 has 78% of the time
}
