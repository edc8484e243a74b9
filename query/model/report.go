package model

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/plain"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/chart"
	"github.com/perfwarp/perfwarp/query/internal/label"
	"github.com/perfwarp/perfwarp/query/table"
)

// Record returns a row for each region of each series. The caller releases it.
//
//	region                  text     its path, with slashes between the names
//	model                   text     of the metric as it is stored; "n/a: " and the reason if it has none
//	predicted, low, high    float64  the prediction and its 95% interval
//	own_model               text     of the region without its callees
//	own, own_low, own_high  float64
//	share                   float64  of all predicted own costs
//	metric, unit, setting   text
func (o *Outlook) Record() arrow.Record {
	var regions []Region
	var settings []string
	for _, s := range o.Series {
		regions, settings = append(regions, s.Regions...), append(settings, slices.Repeat([]string{s.Setting}, len(s.Regions))...)
	}
	var t column.Table
	addTexts := func(name string, of func(int) string) {
		texts := make([]string, len(regions))
		for i := range texts {
			texts[i] = of(i)
		}
		t.Add(name, "", column.Strings(nil, texts, nil))
	}
	addNumbers := func(name, unit string, of func(*Region) float64) {
		numbers := make([]float64, len(regions))
		for i := range numbers {
			numbers[i] = of(&regions[i])
		}
		t.Add(name, unit, column.WrapFloat64s(numbers))
	}
	addTexts("region", func(i int) string { return strings.Join(regions[i].Path, "/") })
	addTexts("model", func(i int) string { return regions[i].Stored.formula() })
	addNumbers("predicted", o.Unit, func(r *Region) float64 { return r.Stored.Value })
	addNumbers("low", o.Unit, func(r *Region) float64 { return r.Stored.Low })
	addNumbers("high", o.Unit, func(r *Region) float64 { return r.Stored.High })
	addTexts("own_model", func(i int) string { return regions[i].Own.formula() })
	addNumbers("own", o.Unit, func(r *Region) float64 { return r.Own.Value })
	addNumbers("own_low", o.Unit, func(r *Region) float64 { return r.Own.Low })
	addNumbers("own_high", o.Unit, func(r *Region) float64 { return r.Own.High })
	addNumbers("share", "", func(r *Region) float64 { return r.Share })
	addTexts("metric", func(int) string { return o.Metric })
	addTexts("unit", func(int) string { return o.Unit })
	addTexts("setting", func(i int) string { return settings[i] })
	return t.Record(nil)
}

func (g *Growth) formula() string {
	if g.Model == nil {
		return fmt.Sprintf("n/a: %v", g.Err)
	}
	return g.Model.String()
}

// WriteCSV writes [Outlook.Record], and below it a comment for each input that was skipped.
func (o *Outlook) WriteCSV(w io.Writer) error {
	rec := o.Record()
	defer rec.Release()
	var comments strings.Builder
	for _, skip := range o.Skipped {
		comments.WriteString(plain.Comment("skipped: " + skip.Cause))
	}
	if err := table.WriteCSV(w, rec); err != nil {
		return err
	}
	_, err := io.WriteString(w, comments.String())
	return err
}

// Dominant returns the first regions that together have most of the predicted cost.
func (s *Series) Dominant() []Region {
	const most, enough = 6, 0.95
	n, covered := 0, 0.0
	for n < min(most, len(s.Regions)) && s.Regions[n].Own.Value > 0 && !(covered >= enough) {
		n, covered = n+1, covered+s.Regions[n].Share
	}
	return s.Regions[:n]
}

// labels returns a short name for each region.
func (s *Series) labels() []string {
	paths := make([][]string, len(s.Regions))
	for i, r := range s.Regions {
		paths[i] = r.Path
	}
	return label.Regions(paths)
}

func (o *Outlook) size() string {
	var words []string
	for _, size := range o.At {
		words = append(words, fmt.Sprintf("%s=%.10g", size.Key, size.Value))
	}
	return strings.Join(words, ", ")
}

// WriteText names the regions that will dominate, with their own costs, and predicts the whole run.
func (o *Outlook) WriteText(w io.Writer) error {
	percent := func(share float64) string {
		if math.IsNaN(share) {
			return "-"
		}
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range o.Series {
		heading := fmt.Sprintf("These regions will dominate at %s, by their own %s", o.size(), o.valueTitle())
		if s.Setting != "" {
			heading += ", with " + s.Setting
		}
		fmt.Fprintf(out, "%s:\nregion\tpredicted\t95%% interval\tshare\tin the largest run\tmodel\n", plain.Line(heading))
		labels := s.labels()
		for i, r := range s.Dominant() {
			fmt.Fprintf(out, "%s\t%.4g\t%.3g to %.3g\t%s\t%s\t%s\n", plain.Line(labels[i]), r.Own.Value, r.Own.Low, r.Own.High, percent(r.Share), percent(r.LastShare), plain.Line(r.Own.formula()))
		}
		for i, r := range s.Regions {
			if r.Own.Model == nil && r.LastShare >= 0.01 {
				fmt.Fprintf(out, "%s\t-\t-\t-\t%s\t%s\n", plain.Line(labels[i]), percent(r.LastShare), plain.Line(r.Own.formula()))
			}
		}
		if s.Whole.Model != nil && len(s.Regions) > 1 {
			fmt.Fprintln(out, s.wholeRun())
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// wholeRun returns the sentences that predict the whole run.
func (s *Series) wholeRun() string {
	const noticeable = 0.1
	w, regions := s.Whole, 0.0
	for _, r := range s.Regions {
		if r.Own.Model != nil {
			regions += r.Own.Value
		}
	}
	text := fmt.Sprintf("The whole run will take %.4g (%.3g to %.3g); the largest took %.4g.", w.Value, w.Low, w.High, w.last())
	if math.Abs(regions-w.Value) > noticeable*w.Value {
		text += fmt.Sprintf("\nThat is from a model of the total. The regions' own predictions add up to %.4g, but are too uncertain to overrule it.", regions)
	}
	return text
}

func (o *Outlook) valueTitle() string {
	if o.Unit == "" {
		return o.Metric
	}
	return o.Metric + " [" + o.Unit + "]"
}

// Charts draws the own costs of the dominant regions of each series against the first
// parameter, with any other at its predicted size.
func (o *Outlook) Charts() (charts []chart.Named) {
	var files label.Files
	for _, s := range o.Series {
		var curves []chart.Curve
		labels := s.labels()
		for i, r := range s.Dominant() {
			curves = append(curves, o.curve(labels[i], &r.Own))
		}
		if len(curves) == 0 {
			continue
		}
		title := "Growth by region, predicted at " + o.size()
		if s.Setting != "" {
			title += ", with " + s.Setting
		}
		figure := chart.Curves(curves, chart.CurveOptions{Title: title + chart.PartialMark(o.Skipped), X: o.At[0].Key, Y: "own " + o.valueTitle()})
		charts = append(charts, chart.Named{Name: files.Next(s.Setting, "models"), Figure: figure})
	}
	return charts
}

func (o *Outlook) curve(name string, g *Growth) chart.Curve {
	const steps = 40
	c, at := chart.Curve{Name: name}, o.point()
	for _, p := range g.Points {
		if slices.Equal(p.At[1:], at[1:]) {
			c.Measured = append(c.Measured, chart.Estimate{X: p.At[0], Y: query.Summarize(p.Values).Mean})
		}
	}
	from, to := min(g.Model.low[0], at[0]), max(g.Model.high[0], at[0])
	for step := range steps + 1 {
		at[0] = from * math.Pow(to/from, float64(step)/steps)
		p := g.Model.Predict(at...)
		c.Line = append(c.Line, chart.Estimate{X: at[0], Y: p.Value, Low: p.Low, High: p.High})
	}
	return c
}
