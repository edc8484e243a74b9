package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/internal/figure"
)

// An axis is one coordinate of a panel. Its values are scaled to about [0, 1], and
// its ticks are in the unit that the scale maps from.
type axis struct {
	label  string
	unit   string
	scale  feature.Scale
	values []float64
	extent interval // the range of values that is shown
}

// unitScale leaves values as they are.
var unitScale = feature.Scale{High: 1}

// originalAxis returns an axis that shows scaled values in the feature's own unit.
func originalAxis(name, unit string, scale feature.Scale, values []float64) axis {
	var notes []string
	if unit != "" && unit != "ns" { // each tick of a time names its own unit
		notes = append(notes, unit)
	}
	if scale.Floor > 0 {
		notes = append(notes, "log scale")
	}
	label := figure.Label(name, 36)
	if notes != nil {
		label += " (" + strings.Join(notes, ", ") + ")"
	}
	return axis{label: label, unit: unit, scale: scale, values: values}
}

// Ticks implements plot.Ticker. It leaves the margin around the mesh unmarked, as
// that holds impossible values such as negative counts.
func (a axis) Ticks(from, to float64) []plot.Tick {
	if a.scale.Low == a.scale.High {
		return []plot.Tick{{Value: 0, Label: a.format(a.scale.Invert(0), 0)}}
	}
	const beyond = 0.03
	lo, hi := max(a.scale.Invert(max(from, a.extent.lo-beyond)), a.floor()), a.scale.Invert(min(to, a.extent.hi+beyond))
	if !(lo < hi && hi-lo < math.MaxFloat64) {
		return nil
	}
	if a.scale.Floor > 0 && hi > 20*lo {
		return a.place(figure.LogTicks(lo, hi), func(v float64) float64 { return v })
	}
	step := figure.RoundStep((hi - lo) / 7.9)
	if size := max(-lo, hi); size > 1000*step || size < 0.01 { // Long labels need more room.
		step = figure.RoundStep((hi - lo) / 4.9)
	}
	return a.place(figure.Multiples(lo, hi, step), func(float64) float64 { return step })
}

// floor returns the least value that may have a tick.
func (a axis) floor() float64 {
	if a.scale.Floor == 0 && a.scale.Invert(a.extent.lo) < 0 {
		return math.Inf(-1)
	}
	return a.scale.Floor
}

// place moves ticks from the feature's unit onto the scale, and labels each with enough
// digits to tell it from a tick one step away.
func (a axis) place(ticks []plot.Tick, step func(v float64) float64) []plot.Tick {
	for i, t := range ticks {
		ticks[i].Value = a.scale.Apply(t.Value)
		if !t.IsMinor() {
			ticks[i].Label = a.format(t.Value, step(t.Value))
		}
	}
	return ticks
}

// format writes v with a metric prefix, and enough digits to tell it from v+step.
func (a axis) format(v, step float64) string {
	suffixes := []string{"", "k", "M", "G", "T", "P"}
	if a.unit == "ns" {
		suffixes = []string{" ns", " µs", " ms", " s"}
	}
	if v == 0 {
		return "0"
	}
	digits := 6
	if step > 0 {
		digits = max(4, min(15, 2+int(math.Log10(math.Abs(v)/step))))
	}
	for math.Abs(v) >= 999.9999999 && len(suffixes) > 1 {
		v, suffixes = v/1000, suffixes[1:]
	}
	return strconv.FormatFloat(v, 'g', digits, 64) + suffixes[0]
}
