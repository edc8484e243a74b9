package roofline

import (
	"math"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// Record returns a row for each point. The caller releases it.
//
//	region     text
//	flops      float64  flop
//	bytes      float64  bytes
//	time       float64  sec
//	intensity  float64  flop/byte
//	rate       float64  Gflop/s
//	roof       text               the [Machine.Limit], or null
//	roof_rate  float64  Gflop/s   its height, or null
func (m Machine) Record(points []Point) arrow.Record {
	names, roofs, heights := make([]string, len(points)), make([]string, len(points)), make([]float64, len(points))
	for i, p := range points {
		names[i], heights[i] = p.Name, math.NaN()
		if roof, ok := m.Limit(p); ok {
			roofs[i], heights[i] = roof.Name, roof.Rate
		}
	}
	var t column.Table
	add := func(name, unit string, value func(Point) float64) {
		values := make([]float64, len(points))
		for i, p := range points {
			values[i] = value(p)
		}
		t.Add(name, unit, column.WrapFloat64s(values))
	}
	t.Add("region", "", column.Strings(nil, names, nil))
	add("flops", "flop", func(p Point) float64 { return p.Flops })
	add("bytes", "bytes", func(p Point) float64 { return p.Bytes })
	add("time", "sec", func(p Point) float64 { return p.Seconds })
	add("intensity", "flop/byte", Point.Intensity)
	add("rate", "Gflop/s", Point.Rate)
	t.Add("roof", "", column.Strings(nil, roofs, func(i int) bool { return !math.IsNaN(heights[i]) }))
	t.Add("roof_rate", "Gflop/s", column.WrapFloat64s(heights))
	return t.Record(nil)
}
