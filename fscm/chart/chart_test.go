package chart

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
)

func chartOf(tb testing.TB, set points.Set, run pipeline.Options, opts Options) *Chart {
	tb.Helper()
	rec := set.Record()
	defer rec.Release()
	result, err := pipeline.Run(context.Background(), rec, run)
	if err != nil {
		tb.Fatal(err)
	}
	c, err := New(rec, result, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func figures(c *Chart) []*Figure {
	return []*Figure{c.Spaces(), c.OriginalUnits(), c.Curvature(), c.Grids(), c.Areas()}
}

// texts returns the words of a figure, from its SVG.
func texts(t *testing.T, f *Figure) (all []string) {
	t.Helper()
	var svg bytes.Buffer
	if err := f.WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	for d := xml.NewDecoder(&svg); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			all = append(all, string(text))
		}
	}
}

// blobs returns tight groups on a diagonal, of 40, 39, 38... points.
func blobs(groups int) points.Set {
	set := points.Set{nil, nil}
	for g := range groups {
		for i := range 40 - g%30 {
			set[0], set[1] = append(set[0], float64(g)+0.001*float64(i)), append(set[1], float64(g)+0.001*float64(i%7))
		}
	}
	return set
}

var textbook = pipeline.Options{Mode: pipeline.None, Eps: 0.01, MinPoints: 4, Mesh: gsom.Options{Grid: gsom.Grid{9}}}

func TestPointsLieWhereTheyShouldInTheCallersColours(t *testing.T) {
	colors := []color.RGBA{{R: 250, A: 255}, {G: 250, A: 255}, {B: 250, A: 255}}
	c := chartOf(t, blobs(3), textbook, Options{Color: func(k int) color.Color { return colors[k] }})
	var file bytes.Buffer
	if err := c.OriginalUnits().WritePNG(&file); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	first := make([]image.Point, len(colors)) // the leftmost pixel of each, as the legend is on the right
	for x := img.Bounds().Dx() - 1; x >= 0; x-- {
		for y := range img.Bounds().Dy() {
			if k := slices.Index(colors, color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)); k >= 0 {
				first[k] = image.Pt(x, y)
			}
		}
	}
	step, next := first[1].Sub(first[0]), first[2].Sub(first[1])
	if step.X < 300 || step.Y > -250 || !step.Sub(next).In(image.Rect(-6, -6, 7, 7)) {
		t.Errorf("the clusters are at %v, want them evenly along the rising diagonal", first)
	}
}

func TestLegendGivesSharesAndSumsUpTheRest(t *testing.T) {
	opts := Options{Title: "<b>run\x1b", Measure: "time", Name: func(k int) string { return fmt.Sprint("Phase & ", k+1) }}
	got := texts(t, chartOf(t, blobs(2), textbook, opts).OriginalUnits())
	for _, want := range []string{"share of time", "Phase & 1", "50.6%", "Phase & 2", "49.4%", "Noise", "x1", "x2"} {
		if !slices.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	if !strings.HasPrefix(got[0], "<b>run") || strings.Contains(got[0], "\x1b") {
		t.Errorf("the title is %q", got[0])
	}
	if got := texts(t, chartOf(t, blobs(40), textbook, Options{}).OriginalUnits()); !slices.Contains(got, "8 more") {
		t.Errorf("40 clusters give %q", got)
	}
}

func TestEveryShapeOfResultIsDrawn(t *testing.T) {
	generated := func(dim int) points.Set {
		set, _ := burstset.Generate(1, max(2, dim), 300)
		return set[:dim]
	}
	coarse := gsom.Options{Grid: gsom.Grid{5}}
	for name, c := range map[string]struct {
		set  points.Set
		opts pipeline.Options
		want string // the label of an axis
	}{
		"one feature":    {generated(1), pipeline.Options{}, "row"},
		"three features": {generated(3), pipeline.Options{Mesh: coarse}, "x3"},
		"flat mesh":      {generated(7), pipeline.Options{Mesh: coarse}, "x7"},
		"no clusters":    {generated(2), pipeline.Options{NoDBSCAN: true}, "x2"},
		"one point":      {points.Set{{3}, {4}}, pipeline.Options{}, "x2"},
		"huge values":    {points.Set{{-1e300, 1e300, 0}, {1e-300, 2e-300, 0}}, pipeline.Options{}, "x2"},
	} {
		if testing.Short() && name != "one feature" {
			continue
		}
		for i, f := range figures(chartOf(t, c.set, c.opts, Options{})) {
			if got := texts(t, f); !slices.ContainsFunc(got, func(s string) bool { return strings.HasPrefix(s, c.want) }) {
				t.Errorf("%s: picture %d has no axis %s, only %q", name, i, c.want, got)
			}
		}
	}
}

func TestTicksAreInOriginalUnits(t *testing.T) {
	for _, c := range []struct {
		lo, hi float64
		log    bool
		unit   string
		want   string
	}{
		{0.1, 2.6, false, "", "0.5|1|1.5|2|2.5"},
		{800, 3e9, true, "", "1k|10k|100k|1M|10M|100M|1G"},
		{4e4, 3e6, true, "ns", "50 µs|100 µs|200 µs|500 µs|1 ms|2 ms"},
		{1000001, 1000004, false, "", "1.000001M|1.000002M|1.000003M|1.000004M"},
		{-40, 40, false, "", "-40|-20|0|20|40"},
		{7, 7, false, "", "7"},
	} {
		var extent feature.Extent
		extent.Add(c.lo)
		extent.Add(c.hi)
		a := axis{unit: c.unit, scale: extent.Scale(c.log), extent: interval{0, 1}}
		var got []string
		for _, tick := range a.Ticks(-0.3, 1.3) {
			if !tick.IsMinor() {
				got = append(got, tick.Label)
			}
		}
		if diff := cmp.Diff(c.want, strings.Join(got, "|")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNewRefusesAnotherRecord(t *testing.T) {
	c := chartOf(t, blobs(2)[:1], textbook, Options{})
	if _, err := New(blobs(3).Record(), c.result, Options{}); err == nil {
		t.Error("a record of another length was taken")
	}
	if _, err := New(blobs(2).Record(), c.result, Options{Time: "when"}); !errors.Is(err, feature.ErrUnknown) {
		t.Errorf("an unknown time column gives %v", err)
	}
}
