package otf2_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree/trace/otf2"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func Example() {
	ctx := context.Background()
	run, err := insight.ReadSource(ctx, otf2.Source{Path: "testdata/halo/traces.otf2"})
	if err != nil {
		log.Fatal(err)
	}
	report, err := run.Analyze(ctx, insight.AnalyzeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d threads, parallel efficiency %s\n", report.Threads, report.Parallel)
	fmt.Printf("most waiting is for rank %d in %s\n", report.Blame[0].Rank, report.Blame[0].Site.Region)
	// Output:
	// 8 threads, parallel efficiency 44.2%
	// most waiting is for rank 2 in !$omp for @halo.c:8
}
