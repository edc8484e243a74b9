package report_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/insight/report"
)

func Example() {
	ctx := context.Background()
	trace, err := insight.ReadFile(ctx, "../../testdata/phases.prv", insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var opts insight.SeriesOptions
	opts.Cluster, opts.Track = phase.Label, phase.LabelSeries
	series, err := insight.AnalyzeSeries(ctx, []*insight.Trace{trace}, opts)
	if err != nil {
		log.Fatal(err)
	}
	var page bytes.Buffer
	err = report.Write(ctx, &page, series, report.Options{Warp: phase.Warp})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(page.Bytes(), []byte("<title>phases.prv</title>")))
	// Output: true
}
