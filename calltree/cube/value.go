package cube

import (
	"encoding/binary"
	"math"

	"github.com/perfwarp/perfwarp/calltree"
)

// A valueType is one of Cube's data types.
type valueType struct {
	bytes   int
	integer bool
	rule    calltree.Rule
	decode  func(binary.ByteOrder, []byte) float64
}

var (
	int8Type   = integer(1, func(_ binary.ByteOrder, b []byte) float64 { return float64(int8(b[0])) })
	uint8Type  = integer(1, func(_ binary.ByteOrder, b []byte) float64 { return float64(b[0]) })
	int16Type  = integer(2, func(o binary.ByteOrder, b []byte) float64 { return float64(int16(o.Uint16(b))) })
	uint16Type = integer(2, func(o binary.ByteOrder, b []byte) float64 { return float64(o.Uint16(b)) })
	int32Type  = integer(4, func(o binary.ByteOrder, b []byte) float64 { return float64(int32(o.Uint32(b))) })
	uint32Type = integer(4, func(o binary.ByteOrder, b []byte) float64 { return float64(o.Uint32(b)) })
	int64Type  = integer(8, func(o binary.ByteOrder, b []byte) float64 { return float64(int64(o.Uint64(b))) })
	uint64Type = integer(8, func(o binary.ByteOrder, b []byte) float64 { return float64(o.Uint64(b)) })
)

// valueTypes has the types that are one number, by each of their names.
var valueTypes = map[string]valueType{
	"INT8": int8Type, "UINT8": uint8Type, "CHAR": uint8Type,
	"INT16": int16Type, "SHORT INT": int16Type, "SIGNED SHORT INT": int16Type,
	"UINT16": uint16Type, "UNSIGNED SHORT INT": uint16Type,
	"INT32": int32Type, "INT": int32Type, "SIGNED INT": int32Type,
	"UINT32": uint32Type, "UNSIGNED INT": uint32Type,
	"INT64": int64Type, "INTEGER": int64Type, "SIGNED INTEGER": int64Type,
	"UINT64": uint64Type, "UNSIGNED INTEGER": uint64Type,

	"DOUBLE":    {bytes: 8, decode: double},
	"FLOAT":     {bytes: 8, decode: double},
	"MINDOUBLE": {bytes: 8, decode: double, rule: calltree.Min},
	"MAXDOUBLE": {bytes: 8, decode: double, rule: calltree.Max},
	// A count of four bytes precedes the least value, the greatest, their sum and the sum of squares.
	"TAU_ATOMIC": {bytes: 36, decode: func(o binary.ByteOrder, b []byte) float64 { return double(o, b[20:]) }},
	"RATE":       {bytes: 16, decode: rate, rule: calltree.Mean},
}

func integer(bytes int, decode func(binary.ByteOrder, []byte) float64) valueType {
	return valueType{bytes: bytes, integer: true, decode: decode}
}

func double(o binary.ByteOrder, b []byte) float64 { return math.Float64frombits(o.Uint64(b)) }

func denominator(o binary.ByteOrder, b []byte) float64 { return double(o, b[8:]) }

func rate(o binary.ByteOrder, b []byte) float64 {
	if denominator(o, b) == 0 {
		return math.NaN()
	}
	return double(o, b) / denominator(o, b)
}
