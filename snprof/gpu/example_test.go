package gpu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/snprof/gpu"
)

func Example() {
	report, err := gpu.Diagnose(context.Background(), chrome.FileSource("testdata/simulated", chrome.Options{}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, since rank %d waits for %s\n", report.Verdict, report.Lag.Rank, report.TopHostStep)
	fmt.Printf("computation hides %.0f%% of the communication\n", *report.GPU.Overlap)
	// Output:
	// host-bound, since rank 1 waits for enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__
	// computation hides 28% of the communication
}
