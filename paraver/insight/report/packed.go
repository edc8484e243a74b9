package report

import (
	"encoding/base64"
	"encoding/binary"
	"math"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A packed table is rows of whole numbers, as varints. JSON has it in base64,
// and packed.js reads it.
type packed []byte

// add appends a row. A negative number is stored as 0.
func (p *packed) add(row ...int64) {
	for _, n := range row {
		*p = binary.AppendUvarint(*p, uint64(max(n, 0)))
	}
}

// size returns the bytes that the table takes in the page, with its quotes and a comma.
func (p packed) size() int { return base64.StdEncoding.EncodedLen(len(p)) + len(`null,`) }

// nanos converts seconds to nanoseconds, in which the page has all its times.
func nanos(seconds float64) int64 { return int64(math.Round(seconds * 1e9)) }

// quotient is unknown if there is nothing to divide by.
func quotient(part, whole float64) insight.Ratio {
	if whole <= 0 {
		return insight.Ratio(math.NaN())
	}
	return insight.Ratio(part / whole)
}
