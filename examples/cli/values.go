package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// A Count is a flag's whole number that is not negative, and may be written as 1e6.
type Count int64

// UnmarshalText rounds a fraction up.
func (c *Count) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(v >= 0 && v < math.MaxInt64) {
		return fmt.Errorf("%q is no number from 0 up", text)
	}
	*c = Count(math.Ceil(v))
	return nil
}

// A Duration is a flag's time that is not negative.
type Duration time.Duration

// UnmarshalText reads a count of nanoseconds, or a number with a unit.
func (d *Duration) UnmarshalText(text []byte) error {
	if (*Count)(d).UnmarshalText(text) == nil {
		return nil
	}
	v, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || v < 0 {
		return fmt.Errorf("%q is no time, such as 10000 (nanoseconds), 10us or 1.5ms", text)
	}
	*d = Duration(v)
	return nil
}

// A Size is a flag's number of bytes.
type Size int64

// UnmarshalText reads a number with M, G or T, which are powers of 1000, or with
// Mi, Gi or Ti. A B may follow.
func (s *Size) UnmarshalText(text []byte) error {
	written := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(string(text))), "B")
	for unit, bytes := range map[string]float64{"M": 1e6, "G": 1e9, "T": 1e12, "MI": 1 << 20, "GI": 1 << 30, "TI": 1 << 40} {
		number, hasUnit := strings.CutSuffix(written, unit)
		if v, err := strconv.ParseFloat(strings.TrimSpace(number), 64); hasUnit && err == nil && v*bytes >= 1 && v*bytes < math.MaxInt64 {
			*s = Size(v * bytes)
			return nil
		}
	}
	return fmt.Errorf("%q is no size, such as 512MB or 2GiB", text)
}

// A Range is the numbers that one word of a flag names, counted from 1.
type Range []int

// UnmarshalText reads one number, or the first and the last as in 9-16.
func (r *Range) UnmarshalText(text []byte) error {
	const most = 1 << 24
	from, to, isRange := strings.Cut(string(text), "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if first < 1 || last < first || last > most {
		return fmt.Errorf("%q is no number or range counted from 1, such as 5 or 9-16", text)
	}
	for *r = nil; first <= last; first++ {
		*r = append(*r, first)
	}
	return nil
}
