package insight

import (
	"encoding/json"
	"fmt"
	"math"
)

// A Ratio is a quotient, usually a fraction of 1. It is NaN, and null in JSON,
// where the trace cannot tell.
type Ratio float64

var unknown = Ratio(math.NaN())

// Known reports whether r has a value.
func (r Ratio) Known() bool { return !math.IsNaN(float64(r)) }

// String returns r as a percentage, or "n/a".
func (r Ratio) String() string {
	if !r.Known() {
		return "n/a"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(r))
}

// MarshalJSON returns a number or null.
func (r Ratio) MarshalJSON() ([]byte, error) {
	if !r.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r))
}

func ratio(part, whole float64) Ratio {
	if !(whole > 0) {
		return unknown
	}
	return Ratio(part / whole)
}

func seconds[T int64 | float64](nanos T) float64 { return float64(nanos) / 1e9 }
