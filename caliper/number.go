package caliper

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

// leadingID returns the decimal number at the start of b and what follows it.
// It reads no more digits than are sure to fit.
func leadingID(b []byte) (id uint64, rest []byte, ok bool) {
	i := 0
	for ; i < len(b) && i < 19 && b[i]-'0' <= 9; i++ {
		id = id*10 + uint64(b[i]-'0')
	}
	return id, b[i:], i > 0
}

// parseNumber reads a value of a numeric attribute. An empty value is NaN, and
// one beyond the range of float64 is infinite.
func parseNumber(b []byte) (float64, bool) {
	if v, ok := plainDecimal(b); ok {
		return v, true
	}
	text := string(bytes.TrimSpace(b))
	if text == "" || text == "-nan" { // as C prints the NaN of x86
		return math.NaN(), true
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil || errors.Is(err, strconv.ErrRange)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainDecimal reads up to 15 digits with an optional point. Both the digits
// and the power of ten are exact, so their quotient is rounded correctly.
// BenchmarkParseNumber compares it with strconv.
func plainDecimal(b []byte) (float64, bool) {
	if len(b) == 0 || len(b) >= len(powersOfTen) {
		return 0, false
	}
	var digits int64
	decimals := 0
	for i, c := range b {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && decimals == 0 && i < len(b)-1:
			decimals = len(b) - 1 - i
		default:
			return 0, false
		}
	}
	return float64(digits) / powersOfTen[decimals], true
}
