package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// RoundStep returns the least of 1, 2 or 5 times a power of ten that is at least step.
func RoundStep(step float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(step))))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= step {
			return digit * power
		}
	}
	return 10 * power
}

// Multiples returns ticks at the first multiples of a step from lo to hi, 16 at most.
func Multiples(lo, hi, step float64) (ticks []plot.Tick) {
	for i := range 16 {
		if v := step * (math.Ceil(lo/step) + float64(i)); v <= hi {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 9, 64)})
		}
	}
	return ticks
}

// LinearTicks labels three to eight round values. plot.DefaultTicks often has only two or three.
func LinearTicks(lo, hi float64) []plot.Tick { return Multiples(lo, hi, RoundStep((hi-lo)/8)) }

// LogTicks labels the powers of ten. In a wide range it labels only every few, and in a
// narrow one also 2 and 5 times each. plot.LogTicks labels only powers of ten, of which
// a narrow range may have none.
func LogTicks(lo, hi float64) (ticks []plot.Tick) {
	if hi < 5*lo {
		return LinearTicks(lo, hi)
	}
	decades := math.Log10(hi) - math.Log10(lo)
	every := int(decades/7.5) + 1
	for power := int(math.Floor(math.Log10(lo))); power <= int(math.Log10(hi))+1; power++ {
		for digit := 1.0; digit < 10 && (digit == 1 || every == 1); digit++ {
			t := plot.Tick{Value: digit * math.Pow10(power)}
			if digit == 1 && power%every == 0 || decades < 2.3 && (digit == 2 || digit == 5) {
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
