package plain

import (
	"math"
	"strconv"
)

// Quantity formats a value for people to read, to three digits, such as "823 M" or
// "1.85". If the unit is "ns", it gives a time such as "207 ms". Any other unit is left
// out. NaN gives "-".
func Quantity(v float64, unit string) string {
	suffixes := []string{"", " k", " M", " G", " T", " P"}
	if unit == "ns" {
		suffixes = []string{" ns", " µs", " ms", " s"}
	}
	if math.IsNaN(v) {
		return "-"
	}
	for math.Abs(v) >= 999.5 && len(suffixes) > 1 {
		v, suffixes = v/1000, suffixes[1:]
	}
	if size := math.Abs(v); size >= 999.5 && size < 1e6 {
		return strconv.FormatFloat(v, 'f', 0, 64) + suffixes[0]
	}
	return strconv.FormatFloat(v, 'g', 3, 64) + suffixes[0]
}
