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
	extent interval // that is shown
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
func (a axis) Ticks(from, to float64) (ticks []plot.Tick) {
	if a.scale.Low == a.scale.High {
		return []plot.Tick{{Value: 0, Label: a.format(a.scale.Invert(0), 0)}}
	}
	const beyond = 0.03
	lo, hi := a.scale.Invert(max(from, a.extent.lo-beyond)), a.scale.Invert(min(to, a.extent.hi+beyond))
	if !(lo < hi && hi-lo < math.MaxFloat64) {
		return nil
	}
	if a.scale.Floor > 0 && hi > 20*lo {
		return a.decades(lo, hi)
	}
	step := roundStep((hi - lo) / 7.9)
	if size := max(-lo, hi); size > 1000*step || size < 0.01 { // long labels need more room
		step = roundStep((hi - lo) / 4.9)
	}
	for k := range 10 {
		if v := step * (math.Ceil(lo/step) + float64(k)); v <= hi && (v >= 0 || a.scale.Invert(a.extent.lo) < 0) {
			ticks = append(ticks, plot.Tick{Value: a.scale.Apply(v), Label: a.format(v, step)})
		}
	}
	return ticks
}

// decades returns ticks at the powers of ten, and between them if they are few.
func (a axis) decades(lo, hi float64) (ticks []plot.Tick) {
	first, last := int(math.Floor(math.Log10(lo))), int(math.Log10(hi)+1)
	span := math.Log10(hi / lo)
	every := int(span/7.5) + 1
	for power := first; power <= last; power++ {
		for digit := 1.0; digit < 10 && (digit == 1 || every == 1); digit++ {
			v := digit * math.Pow10(power)
			if v < max(lo, a.scale.Floor) || v > hi {
				continue
			}
			tick := plot.Tick{Value: a.scale.Apply(v)}
			if digit == 1 && power%every == 0 || span < 2.3 && (digit == 2 || digit == 5) {
				tick.Label = a.format(v, v)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least step.
func roundStep(step float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(step))))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= step {
			return digit * power
		}
	}
	return 10 * power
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
