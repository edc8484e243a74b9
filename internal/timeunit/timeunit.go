// Package timeunit knows the units of time that profiles spell in many ways.
package timeunit

import (
	"math"
	"strconv"
	"strings"
)

// Nanoseconds returns the length of a unit in nanoseconds, and whether it is a unit of
// time.
func Nanoseconds(unit string) (float64, bool) {
	switch strings.ToLower(unit) {
	case "ns", "nsec", "nanosecond", "nanoseconds":
		return 1, true
	case "us", "µs", "usec", "microsecond", "microseconds":
		return 1e3, true
	case "ms", "msec", "millisecond", "milliseconds":
		return 1e6, true
	case "s", "sec", "second", "seconds":
		return 1e9, true
	}
	return 0, false
}

// Format returns nanoseconds to four digits, in the unit that suits them.
func Format(ns float64) string {
	units := []string{" ns", " µs", " ms", " s"}
	for len(units) > 1 && math.Abs(ns) >= 999.95 {
		ns, units = ns/1000, units[1:]
	}
	if math.Abs(ns) >= 1000 {
		return strconv.FormatFloat(ns, 'f', 0, 64) + units[0]
	}
	return strconv.FormatFloat(ns, 'g', 4, 64) + units[0]
}
