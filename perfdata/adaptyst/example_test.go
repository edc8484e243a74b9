package adaptyst_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/perfdata"
	"github.com/perfwarp/perfwarp/perfdata/adaptyst"
	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// The counters and ceilings of this sample are stand-ins, with no physical meaning.
func Example() {
	run, err := adaptyst.ReadFile(context.Background(), "testdata/constructed", adaptyst.Options{})
	if err != nil {
		log.Fatal(err)
	}
	profile, err := run.Recording.Profile(perfdata.View{}, perfdata.ProfileOptions{AllEvents: true})
	if err != nil {
		log.Fatal(err)
	}
	points, err := roofline.Measure(profile, roofline.Hottest(profile, 2)...)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range points {
		roof, _ := run.Machines[0].Limit(p)
		fmt.Printf("%s: %.1f Gflop/s, under the %s roof\n", p.Name, p.Rate(), roof.Name)
	}
	// Output:
	// physics::Grid<double>::relax(long): 5.3 Gflop/s, under the L3 roof
	// dot_inner: 4.9 Gflop/s, under the L3 roof
}
