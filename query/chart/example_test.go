package chart_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/perfwarp/perfwarp/query/chart"
	"github.com/perfwarp/perfwarp/query/table"
)

func Example() {
	const runs = "system,part,seconds\nalder,compute,8\nalder,wait,2.5\nbirch,compute,6\nbirch,wait,3\n"
	t, err := table.Read(context.Background(), strings.NewReader(runs), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	figure, err := chart.StackedBars(t, chart.BarOptions{Value: "seconds", Stack: "part", Group: "system"})
	t.Release()
	if err != nil {
		log.Fatal(err)
	}
	var svg bytes.Buffer
	if err := figure.WriteSVG(&svg); err != nil {
		log.Fatal(err)
	}
	fmt.Println("alder's total is shown:", strings.Contains(svg.String(), ">10.5<"))
	// Output: alder's total is shown: true
}
