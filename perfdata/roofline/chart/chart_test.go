package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/perfdata/roofline"
)

var machine = roofline.Machine{
	Name:   "avx2, dp, 1 thread",
	Levels: []roofline.Level{{Name: "L1", Bandwidth: 288}, {Name: "L2", Bandwidth: 96}, {Name: "L3", Bandwidth: 48}, {Name: "DRAM", Bandwidth: 12}},
	Peak:   24, FMAPeak: 48,
}

// texts returns the text of an SVG, which must be well-formed.
func texts(t *testing.T, f *Figure) (found []string) {
	t.Helper()
	var b bytes.Buffer
	if err := f.WriteSVG(&b); err != nil {
		t.Fatal(err)
	}
	for d := xml.NewDecoder(&b); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			found = append(found, string(text))
		}
	}
}

func TestChartNamesRoofsAndPoints(t *testing.T) {
	const name = "</text><script>alert(1)</script>"
	got := texts(t, Roofline(machine, []roofline.Point{{Name: name, Flops: 3e9, Bytes: 6e9, Seconds: 1}, {Flops: 1e12, Bytes: 1e9, Seconds: 1}}, Options{Title: "Solver"}))
	for _, want := range []string{name, "Solver", "DRAM 12 GB/s", "FP 24 Gflop/s", "0.5 flop/byte", "50% of the DRAM roof", "above every roof"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestOddNumbersAreDrawn(t *testing.T) {
	odd := []roofline.Point{{}, {Flops: 1}, {Flops: -1, Bytes: 1, Seconds: 1}, {Flops: 1e300, Bytes: 1, Seconds: 1}, {Flops: 1, Bytes: 1e20, Seconds: 1}}
	for _, m := range []roofline.Machine{
		{}, machine, {Peak: 3}, {Levels: machine.Levels}, {Peak: math.NaN(), FMAPeak: math.Inf(1), Levels: []roofline.Level{{}, {Bandwidth: 1e29}}},
	} {
		for _, points := range [][]roofline.Point{nil, odd} {
			if err := Roofline(m, points, Options{}).WritePNG(io.Discard); err != nil {
				t.Errorf("%v: %v", m, err)
			}
		}
	}
}
