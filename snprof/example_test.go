package snprof_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/snprof"
)

func Example() {
	report, err := snprof.ReadFile(context.Background(), "testdata/run", snprof.Options{})
	if err != nil {
		log.Fatal(err)
	}
	d := report.Diagnose()
	fmt.Printf("%s, with %.1f%% on the host, most of it in %s\n", d.Verdict, d.HostPercent, d.TopHostStep)
	fmt.Println("section", d.SlowestSection.ID, "is slowest, and in it", d.SlowestStage.Nodes)
	// Output:
	// device-bound, with 2.4% on the host, most of it in RUN SETUP
	// section 1 is slowest, and in it encoder_linear_bwd_weight
}
