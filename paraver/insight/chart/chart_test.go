package chart_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/insight/chart"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func Example() {
	e, err := insight.ReadEfficiencyFile(context.Background(), "../../testdata/phases.prv", insight.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var svg strings.Builder
	if err := chart.Efficiencies(*e).WriteSVG(&svg); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(svg.String(), "63.8%"))
	// Output: true
}

func analyze(t *testing.T, text *bytes.Buffer) *insight.Report {
	trace, err := insight.Read(t.Context(), text, insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := trace.Analyze(t.Context(), insight.AnalyzeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func render(t *testing.T, f *chart.Figure) image.Image {
	var data bytes.Buffer
	if err := f.WritePNG(&data); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&data)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func red(c color.RGBA) bool  { return c.R > 0x70 && c.G < 0x30 && c.B < 0x40 }
func navy(c color.RGBA) bool { return c.R < 0x40 && c.G < 0x50 && c.B > 0x60 }

// share returns how much of a picture has a colour.
func share(picture image.Image, has func(color.RGBA) bool) float64 {
	n, size := 0, picture.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if has(color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA)) {
				n++
			}
		}
	}
	return float64(n) / float64(size.X*size.Y)
}

func TestADelayShows(t *testing.T) {
	for _, tasks := range []int{8, 300} {
		var text bytes.Buffer
		opts := simulate.Options{Tasks: tasks, Steps: 2, Delay: simulate.Delay{Task: 3, Step: 1, Duration: time.Second}}
		if err := simulate.WriteTrace(t.Context(), &text, opts); err != nil {
			t.Fatal(err)
		}
		r := analyze(t, &text)
		if waiting := share(render(t, chart.Timeline(r, chart.Options{Title: "run"})), navy); waiting < 0.3 {
			t.Errorf("%d tasks wait for most of the run, but %.2f of the timeline is navy", tasks, waiting)
		}
		if late := share(render(t, chart.Lateness(r, chart.Options{Title: "run"})), red); late < 0.0005 || late > 0.2 {
			t.Errorf("a few of %d tasks are late, and %.4f of the picture is red", tasks, late)
		}
	}
}

func TestATraceWithNothingInIt(t *testing.T) {
	r := analyze(t, bytes.NewBufferString("#Paraver (01/01/2026 at 00:00):0:1(1):1:1(1:1)\n"))
	for _, f := range []*chart.Figure{chart.Timeline(r, chart.Options{Title: "<&>\x1b"}), chart.Lateness(r, chart.Options{Title: "<&>\x1b"}), chart.Efficiencies(r.Efficiency), chart.Efficiencies()} {
		var svg strings.Builder
		if err := f.WriteSVG(&svg); err != nil || strings.Contains(svg.String(), "<&>") || strings.Contains(svg.String(), "\x1b") {
			t.Errorf("the error is %v, or the name is not escaped", err)
		}
	}
}
