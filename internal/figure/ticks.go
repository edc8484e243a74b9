package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// LinearTicks labels three to eight round values. plot.DefaultTicks often has only two or three.
func LinearTicks(lo, hi float64) (ticks []plot.Tick) {
	step := math.Pow10(int(math.Floor(math.Log10((hi - lo) / 8))))
	for _, factor := range []float64{2, 2.5, 2} {
		if hi-lo > 8*step {
			step *= factor
		}
	}
	for i := range 10 {
		if v := step * (math.Ceil(lo/step) + float64(i)); v <= hi {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 6, 64)})
		}
	}
	return ticks
}

// LogTicks labels 1, 2 and 5 in each decade while there is room. plot.LogTicks
// labels powers of ten only, and a short range has none.
func LogTicks(lo, hi float64) (ticks []plot.Tick) {
	if hi < 5*lo {
		return LinearTicks(lo, hi)
	}
	for exponent := int(math.Floor(math.Log10(lo))); math.Pow10(exponent) <= hi; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			t := plot.Tick{Value: digit * math.Pow10(exponent)}
			if digit == 1 || hi < 1e4*lo {
				t.Label = Number(t.Value)
			}
			if lo <= t.Value && t.Value <= hi {
				ticks = append(ticks, t)
			}
		}
	}
	return ticks
}

// Number returns v to three digits or more, with no exponent at everyday sizes.
func Number(v float64) string {
	if size := math.Abs(v); size >= 999.5 && size < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
