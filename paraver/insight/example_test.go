package insight_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func Example() {
	ctx := context.Background()
	trace, err := insight.ReadFile(ctx, "../testdata/phases.prv", insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := trace.Analyze(ctx, insight.AnalyzeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	first := report.Findings[0]
	fmt.Println("parallel efficiency:", report.Parallel)
	fmt.Printf("%s of %s in %s costs %.1f s\n", first.Kind, first.Thread, first.Site.Region, first.Seconds)
	// Output:
	// parallel efficiency: 63.8%
	// imbalance of rank 3 (1.4.1) in solve costs 2.7 s
}

// The imbalance of each cluster of a trace.
func Example_imbalance() {
	ctx := context.Background()
	trace, err := insight.ReadFile(ctx, "../testdata/phases.prv", insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := trace.Analyze(ctx, insight.AnalyzeOptions{Cluster: phase.Label})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range report.Clusters {
		if c.Share > 0.1 {
			fmt.Printf("%s: balance %.1f, which would save %.0f s at most\n", c.Sites[0].Region, float64(c.LoadBalance), c.Saving)
		}
	}
	// Output:
	// solve: balance 0.7, which would save 3 s at most
	// stencil: balance 1.0, which would save 0 s at most
}

func ExampleReadProfileFile() {
	p, err := insight.ReadProfileFile(context.Background(), "../testdata/phases.prv", insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"solve", "MPI_Bcast"} {
		node := p.Tree.Find("program", name)
		fmt.Printf("%s: %.0f calls, %.1f s\n", name, p.Metric("calls").Values[node], p.Metric("time").Values[node])
	}
	// Output:
	// solve: 240 calls, 28.5 s
	// MPI_Bcast: 240 calls, 13.2 s
}
