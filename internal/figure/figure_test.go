package figure

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"io"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func TestTextStaysText(t *testing.T) {
	var svg bytes.Buffer
	if err := New(400, 200, Plot("</text><script>\x1b", "x", "y").Draw).WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil || strings.Contains(svg.String(), "<script") {
		t.Errorf("got %v\n%s", err, &svg)
	}
}

func TestPNGHasItsSize(t *testing.T) {
	var b bytes.Buffer
	if err := New(2*vg.Inch, vg.Inch, Plot("t", "x", "y").Draw).WritePNG(&b); err != nil {
		t.Fatal(err)
	}
	if c, err := png.DecodeConfig(&b); err != nil || c.Width != 2*DPI || c.Height != DPI {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestFailuresAreErrors(t *testing.T) {
	f := New(50, 50, func(draw.Canvas) { panic("no data") })
	if f.WritePNG(io.Discard) == nil || f.WriteSVG(io.Discard) == nil {
		t.Error("got no error")
	}
}

func TestLabel(t *testing.T) {
	if got := Label("abcdefghij", 6); got != "abc…ij" {
		t.Errorf("got %q", got)
	}
}

func TestLogTicksLabelEveryRange(t *testing.T) {
	for _, ratio := range []float64{1.44, 4.9, 5, 30, 1e9} {
		ticks := LogTicks(math.Pi, math.Pi*ratio)
		labelled := 0
		for _, tick := range ticks {
			if !tick.IsMinor() {
				labelled++
			}
		}
		if labelled < 2 || labelled > 12 {
			t.Errorf("a ratio of %g gets %v", ratio, ticks)
		}
	}
}
