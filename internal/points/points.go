// Package points is the point set that gsom, fscm and dbscan work on: one slice
// for each coordinate, shared with the columns of an Arrow record.
package points

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/internal/column"
)

// A Set holds finite points by column: s[a][i] is coordinate a of point i.
type Set [][]float64

// New returns n points at the origin of a space of dim dimensions.
func New(n, dim int) Set {
	s := make(Set, dim)
	for a := range s {
		s[a] = make([]float64, n)
	}
	return s
}

// FromRecord returns the rows of rec as points. It copies no float64 column, so
// the set must not be changed, or kept past the release of rec. A column that
// is not numeric, and a null, NaN or infinite value, are errors.
func FromRecord(rec arrow.Record) (Set, error) {
	if rec == nil || rec.NumCols() == 0 {
		return nil, errors.New("points need at least one column of coordinates")
	}
	s := make(Set, rec.NumCols())
	for a, col := range rec.Columns() {
		values, err := column.Float64s(col)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", rec.ColumnName(a), err)
		}
		values = values[:rec.NumRows()]
		if row := firstNonFinite(values); row >= 0 {
			what := fmt.Sprint(values[row])
			if col.IsNull(row) {
				what = "null"
			}
			return nil, fmt.Errorf("column %q is %s at index %d, but a coordinate must be a finite number", rec.ColumnName(a), what, row)
		}
		s[a] = values
	}
	return s, nil
}

func firstNonFinite(values []float64) int {
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return i
		}
	}
	return -1
}

// Names returns the names of the columns of rec, for [Set.Record].
func Names(rec arrow.Record) []string {
	names := make([]string, rec.NumCols())
	for a := range names {
		names[a] = rec.ColumnName(a)
	}
	return names
}

// Record returns float64 columns backed by s, which must not change afterwards.
// Columns beyond the given names are called x1, x2 and so on, by position.
func (s Set) Record(names ...string) arrow.Record {
	var t column.Table
	for a, values := range s {
		name := "x" + strconv.Itoa(a+1)
		if a < len(names) {
			name = names[a]
		}
		t.Add(name, "", column.Wrap(arrow.PrimitiveTypes.Float64, values, nil))
	}
	return t.Record(nil)
}

// Len returns the number of points.
func (s Set) Len() int {
	if len(s) == 0 {
		return 0
	}
	return len(s[0])
}

// Dim returns the number of coordinates of a point.
func (s Set) Dim() int { return len(s) }

// At copies point i into p, which has room for it, and returns it.
func (s Set) At(i int, p []float64) []float64 {
	p = p[:len(s)]
	for a, values := range s {
		p[a] = values[i]
	}
	return p
}

// Put sets point i to p.
func (s Set) Put(i int, p []float64) {
	for a, values := range s {
		values[i] = p[a]
	}
}

// Take returns a copy of the points at the given indices.
func (s Set) Take(indices []int) Set {
	taken := New(len(indices), len(s))
	for a, values := range s {
		for k, i := range indices {
			taken[a][k] = values[i]
		}
	}
	return taken
}

// Bounds returns the corners of the bounding box of the points. Both are the origin if
// there are no points.
func (s Set) Bounds() (lo, hi []float64) {
	lo, hi = make([]float64, len(s)), make([]float64, len(s))
	for a, values := range s {
		if len(values) > 0 {
			lo[a], hi[a] = extremes(values)
		}
	}
	return lo, hi
}

// extremes returns the least and the greatest value. Plain comparisons are faster than
// min and max, which must handle NaN.
func extremes(values []float64) (lo, hi float64) {
	lo, hi = values[0], values[0]
	for _, v := range values {
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
	}
	return lo, hi
}

// Unit returns a copy with each coordinate scaled to [0, 1]. A constant one becomes 0.
func (s Set) Unit() Set {
	lo, hi := s.Bounds()
	unit := New(s.Len(), len(s))
	for a, values := range s {
		span := hi[a]/2 - lo[a]/2 // halved, so that it cannot overflow
		if span == 0 {
			span = 1
		}
		for i, v := range values {
			unit[a][i] = (v/2 - lo[a]/2) / span
		}
	}
	return unit
}

// Along returns the given coordinates of s, without a copy.
func (s Set) Along(axes []int) Set {
	kept := make(Set, len(axes))
	for k, a := range axes {
		kept[k] = s[a]
	}
	return kept
}

// Indices returns the integers from 0 to n-1.
func Indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
