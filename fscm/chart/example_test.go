package chart_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/query/table"
)

func Example() {
	ctx := context.Background()
	text := "Duration,IPC\n" + strings.Repeat("900,0.5\n950,0.6\n70000,2.1\n", 20)
	data, err := table.Read(ctx, strings.NewReader(text), table.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer data.Release()
	result, err := pipeline.Run(ctx, data.Record, pipeline.Options{})
	if err != nil {
		log.Panic(err)
	}

	c, err := chart.New(data.Record, result, chart.Options{Title: "simulated"})
	if err != nil {
		log.Panic(err)
	}
	var svg bytes.Buffer // or a file, and WritePNG
	if err := c.OriginalUnits().WriteSVG(&svg); err != nil {
		log.Panic(err)
	}
	fmt.Println(strings.Contains(svg.String(), "Duration (log scale)"))
	// Output: true
}
