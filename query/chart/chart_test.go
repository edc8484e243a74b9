package chart

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/table"
)

func record(t *testing.T, csv string) arrow.Record {
	t.Helper()
	rec, err := table.Read(t.Context(), strings.NewReader(csv), table.Options{Text: []string{"version"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rec.Release)
	return rec
}

// texts returns what a reader sees written in a figure, after checking that both forms can be written.
func texts(t *testing.T, f *Figure, err error) []string {
	t.Helper()
	var svg bytes.Buffer
	if err == nil {
		err = f.WriteSVG(&svg)
	}
	if err == nil {
		err = f.WritePNG(io.Discard)
	}
	var doc struct {
		Texts []string `xml:"g>text"`
	}
	if err == nil {
		err = xml.Unmarshal(svg.Bytes(), &doc)
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc.Texts
}

func TestBarsAverageTrialsAndShowTotals(t *testing.T) {
	rec := record(t, `system,version,part,time
<b>,6.10,work,10
<b>,6.10,work,13
<b>,6.10,wait,2
<b>,6.4,work,7.25
a,,work,3
a,,wait,-1.25
a,6.4,work,
`)
	f, err := StackedBars(rec, BarOptions{Title: "T", Value: "time", Stack: "part", Group: "system", Hatch: "version"})
	got := texts(t, f, err)
	want := []string{"7.25", "13.5", "1.75", "wait", "work", "version", "6.4", "6.10", absent}
	if diff := cmp.Diff(want, got[len(got)-len(want):]); diff != "" || !slices.Contains(got, "<b>") {
		t.Errorf("%q\n%s", got, diff)
	}
}

func TestScalingKeepsTheLargestSeries(t *testing.T) {
	rec := record(t, "ranks,region,time\n16,a,1\n2,a,8\n2,b,20\n16,b,4\n2,c,0.1\n")
	for _, study := range []query.Study{query.Strong, query.Weak} {
		f, err := Scaling(rec, ScalingOptions{Value: "time", Resources: "ranks", Series: "region", Lines: 2, Study: study})
		got, want := texts(t, f, err), []string{"b", "a", "ideal", "1 smaller ones are not drawn"}
		if diff := cmp.Diff(want, got[len(got)-len(want):]); diff != "" {
			t.Error(diff)
		}
	}
	c, _ := average(rec, "time", "ranks", "region")
	all, _, _ := seriesOf(c)
	if strong, weak := all[0].ideal(false, nil).XYs[1].Y, all[0].ideal(true, nil).XYs[1].Y; strong != 2.5 || weak != 20 {
		t.Errorf("the ideals at 16 ranks are %v and %v", strong, weak)
	}
}

func TestOnePointOrZerosStillDraw(t *testing.T) {
	for csv, total := range map[string]string{"n,time\n4,2.25\n": "2.25", "n,time\n4,0\n8,0\n": "0"} {
		f, err := Scaling(record(t, csv), ScalingOptions{Value: "time", Resources: "n"})
		g, barErr := StackedBars(record(t, csv), BarOptions{Value: "time"})
		if !slices.Contains(texts(t, f, err), "4") || !slices.Contains(texts(t, g, barErr), total) {
			t.Errorf("%q lacks its labels", csv)
		}
	}
}

func TestErrors(t *testing.T) {
	rec := record(t, "n,name,time,none\n0,a,1,\n1,b,2,\n")
	for want, opts := range map[string]ScalingOptions{
		`no column is called "t"`:   {Value: "t", Resources: "n"},
		`"0" is no positive number`: {Value: "time", Resources: "n"},
		"holds no numbers":          {Value: "name", Resources: "n"},
	} {
		if _, err := Scaling(rec, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestABarThatOverflowsIsRefused(t *testing.T) {
	_, err := StackedBars(record(t, "part,time\na,1e308\nb,1e308\n"), BarOptions{Value: "time", Stack: "part"})
	if err == nil || !strings.Contains(err.Error(), "too large to draw") {
		t.Errorf("got %v", err)
	}
}

func TestRegionsOfOneNameAreNotAveraged(t *testing.T) {
	rec := record(t, "node,parent,name,size,mean\n0,,main,2,9\n1,0,MPI_Allreduce,2,8\n2,,MPI_Allreduce,2,0.5\n")
	c, err := average(rec, "mean", "size", "name")
	if err != nil {
		t.Fatal(err)
	}
	if inner, outer := c.cells[[3]string{"2", "main/MPI_Allreduce"}], c.cells[[3]string{"2", "MPI_Allreduce"}]; inner.value != 8 || outer.value != 0.5 {
		t.Errorf("got %v", c.cells)
	}
}
