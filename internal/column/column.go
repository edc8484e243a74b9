// Package column moves between Arrow arrays and Go slices, with no copy where
// the types allow it.
package column

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"golang.org/x/exp/constraints"
)

// UnitKey is the key of a column's unit in its field's metadata.
const UnitKey = "unit"

// Unit returns the unit of a field, or "".
func Unit(f arrow.Field) string {
	unit, _ := f.Metadata.GetValue(UnitKey)
	return unit
}

// Field returns a nullable field that carries a unit, unless that is "".
func Field(name string, t arrow.DataType, unit string) arrow.Field {
	f := arrow.Field{Name: name, Type: t, Nullable: true}
	if unit != "" {
		f.Metadata = arrow.NewMetadata([]string{UnitKey}, []string{unit})
	}
	return f
}

// Allocator returns mem, or Go's allocator if mem is nil.
func Allocator(mem memory.Allocator) memory.Allocator {
	if mem == nil {
		return memory.DefaultAllocator
	}
	return mem
}

// Named returns the first column of rec with that name, or nil.
func Named(rec arrow.Record, name string) arrow.Array {
	if at := rec.Schema().FieldIndices(name); len(at) > 0 {
		return rec.Column(at[0])
	}
	return nil
}

// Numeric reports whether [Float64s] accepts columns of type t.
func Numeric(t arrow.DataType) bool {
	switch id := t.ID(); id {
	case arrow.DICTIONARY:
		return Numeric(t.(*arrow.DictionaryType).ValueType)
	case arrow.DURATION, arrow.TIMESTAMP, arrow.DECIMAL128:
		return true
	default:
		return arrow.IsInteger(id) || arrow.IsFloating(id)
	}
}

// Float64s returns the values of any numeric column, with NaN for null. The
// slice may be the column's own: do not change it or keep it past a release.
func Float64s(a arrow.Array) ([]float64, error) {
	if f, ok := a.(*array.Float64); ok && a.NullN() == 0 {
		return f.Float64Values(), nil
	}
	values, err := Values[float64](a)
	dictionary, _ := a.(*array.Dictionary)
	if err != nil || a.NullN() == 0 && dictionary == nil {
		return values, err
	}
	for i := range values {
		// A row is also null if it refers to a null in its dictionary.
		if a.IsNull(i) || dictionary != nil && dictionary.Dictionary().IsNull(dictionary.GetValueIndex(i)) {
			values[i] = math.NaN()
		}
	}
	return values, nil
}

// A Number is a type that numeric columns convert to.
type Number interface {
	constraints.Integer | constraints.Float
}

// Values returns a copy of any numeric column, converted by Go's rules. The value for a
// null is unspecified.
func Values[T Number](a arrow.Array) ([]T, error) {
	if a.Len() == 0 && Numeric(a.DataType()) {
		return nil, nil
	}
	switch a := a.(type) {
	case *array.Int8:
		return convert[T](a.Int8Values()), nil
	case *array.Int16:
		return convert[T](a.Int16Values()), nil
	case *array.Int32:
		return convert[T](a.Int32Values()), nil
	case *array.Int64:
		return convert[T](a.Int64Values()), nil
	case *array.Uint8:
		return convert[T](a.Uint8Values()), nil
	case *array.Uint16:
		return convert[T](a.Uint16Values()), nil
	case *array.Uint32:
		return convert[T](a.Uint32Values()), nil
	case *array.Uint64:
		return convert[T](a.Uint64Values()), nil
	case *array.Float32:
		return convert[T](a.Float32Values()), nil
	case *array.Float64:
		return convert[T](a.Float64Values()), nil
	case *array.Duration:
		return convert[T](a.DurationValues()), nil
	case *array.Timestamp:
		return convert[T](a.TimestampValues()), nil
	case *array.Float16:
		return tabulate(a, func(i int) T { return T(a.Value(i).Float32()) }), nil
	case *array.Decimal128:
		scale := a.DataType().(*arrow.Decimal128Type).Scale
		return tabulate(a, func(i int) T { return T(a.Value(i).ToFloat64(scale)) }), nil
	case *array.Dictionary:
		entries, err := Values[T](a.Dictionary())
		if err != nil {
			return nil, err
		}
		return tabulate(a, func(i int) T { return entries[a.GetValueIndex(i)] }), nil
	}
	return nil, fmt.Errorf("a column of type %s holds no numbers", a.DataType())
}

func convert[T, S Number](from []S) []T {
	to := make([]T, len(from))
	for i, v := range from {
		to[i] = T(v)
	}
	return to
}

func tabulate[T Number](a arrow.Array, value func(i int) T) []T {
	to := make([]T, a.Len())
	for i := range to {
		if a.IsValid(i) {
			to[i] = value(i)
		}
	}
	return to
}

// Wrap returns an array of type t that is backed by values, which must not change
// afterwards. Value i is null if valid(i) is false. If valid is nil, there are no nulls.
func Wrap[T arrow.FixedWidthType](t arrow.DataType, values []T, valid func(i int) bool) arrow.Array {
	var bitmap *memory.Buffer
	nulls := 0
	if valid != nil {
		bits := make([]byte, (len(values)+7)/8)
		for i := range values {
			if valid(i) {
				bits[i/8] |= 1 << (i % 8)
			} else {
				nulls++
			}
		}
		if nulls > 0 {
			bitmap = memory.NewBufferBytes(bits)
		}
	}
	buffers := []*memory.Buffer{bitmap, memory.NewBufferBytes(arrow.GetBytes(slices.Clip(values)))}
	data := array.NewData(t, len(values), buffers, nil, nulls, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

// WrapFloat64s is [Wrap] for float64 values, with NaN as null.
func WrapFloat64s(values []float64) *array.Float64 {
	valid := func(i int) bool { return !math.IsNaN(values[i]) }
	return Wrap(arrow.PrimitiveTypes.Float64, values, valid).(*array.Float64)
}
