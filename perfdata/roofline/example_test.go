package roofline_test

import (
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

// Package adaptyst has an example that measures the points in a profile.
func Example() {
	machine, err := roofline.ParseMachine("L1=288,L2=96,DRAM=12,FP=24,FMA=48")
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range []roofline.Point{
		{Name: "triad", Flops: 2e9, Bytes: 24e9, Seconds: 2.2},
		{Name: "gemm", Flops: 80e9, Bytes: 20e9, Seconds: 2},
	} {
		if roof, ok := machine.Limit(p); ok {
			fmt.Printf("%s reaches %.0f%% of the %s roof\n", p.Name, 100*p.Rate()/roof.Rate, roof.Name)
		}
	}
	// Output:
	// triad reaches 91% of the DRAM roof
	// gemm reaches 83% of the FP FMA roof
}
