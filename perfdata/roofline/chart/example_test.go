package chart_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/perfwarp/perfwarp/perfdata/roofline"
	"github.com/perfwarp/perfwarp/perfdata/roofline/chart"
)

func Example() {
	machine, err := roofline.ParseMachine("L1=288,DRAM=12,FP=24")
	if err != nil {
		log.Fatal(err)
	}
	stencil := roofline.Point{Name: "stencil", Flops: 3e9, Bytes: 6e9, Seconds: 1}
	var svg strings.Builder // or a file
	if err := chart.Roofline(machine, []roofline.Point{stencil}, chart.Options{}).WriteSVG(&svg); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(svg.String(), "50% of the DRAM roof"))
	// Output: true
}
