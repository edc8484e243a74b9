package chart

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// linearTicks labels three to eight round values. plot.DefaultTicks often has only two or three.
func linearTicks(lo, hi float64) (ticks []plot.Tick) {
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

// logTicks labels 1, 2 and 5 in each decade while there is room. plot.LogTicks
// labels powers of ten only, and a short range has none.
func logTicks(lo, hi float64) (ticks []plot.Tick) {
	if hi < 5*lo {
		return linearTicks(lo, hi)
	}
	for exponent := int(math.Floor(math.Log10(lo))); math.Pow10(exponent) <= hi; exponent++ {
		for _, digit := range []float64{1, 2, 5} {
			t := plot.Tick{Value: digit * math.Pow10(exponent)}
			if digit == 1 || hi < 1e4*lo {
				t.Label = threeDigits(t.Value)
			}
			if lo <= t.Value && t.Value <= hi {
				ticks = append(ticks, t)
			}
		}
	}
	return ticks
}

func threeDigits(v float64) string {
	if size := math.Abs(v); size >= 999.5 && size < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}
