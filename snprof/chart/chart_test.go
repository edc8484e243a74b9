package chart_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/snprof"
	"github.com/perfwarp/perfwarp/snprof/chart"
)

func Example() {
	report, err := snprof.ReadFile(context.Background(), "../testdata/run", snprof.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var svg strings.Builder
	if err := chart.Breakdown([]chart.Run{{Name: "baseline", Diagnosis: report.Diagnose()}}, chart.Options{}).WriteSVG(&svg); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(svg.String(), "baseline: device-bound"))
	// Output: true
}

func TestNamesStayText(t *testing.T) {
	report := snprof.Report{Total: 4, Device: 1, Host: []snprof.Step{{Name: "<b>\x1b", Time: 3}}}
	var svg bytes.Buffer
	if err := chart.Breakdown([]chart.Run{{Name: "a&b</text>", Diagnosis: report.Diagnose()}}, chart.Options{}).WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	var page struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(svg.Bytes(), &page); err != nil {
		t.Fatal(err)
	}
	if all := strings.Join(page.Texts, "|"); !strings.Contains(all, "a&b</text>: host-bound") || !strings.Contains(all, "75.00%") {
		t.Errorf("the picture says %s", all)
	}
}

func TestStepsBoundsTheHostsBars(t *testing.T) {
	run := chart.Run{Diagnosis: snprof.Diagnosis{HostSteps: []snprof.Cost{{Step: "XFER"}, {Step: "ARGINS"}}}}
	var svg strings.Builder
	err := chart.Breakdown([]chart.Run{run}, chart.Options{Steps: 1}).WriteSVG(&svg)
	if err != nil || !strings.Contains(svg.String(), "XFER") || strings.Contains(svg.String(), "ARGINS") {
		t.Errorf("got %v\n%s", err, &svg)
	}
}
