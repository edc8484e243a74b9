package column

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestFloat64sOfSlicedColumnsWithNulls(t *testing.T) {
	mem := testenv.Allocator(t)
	p := arrow.PrimitiveTypes
	for _, typ := range []arrow.DataType{
		p.Int8, p.Int16, p.Int32, p.Int64, p.Uint8, p.Uint16, p.Uint32, p.Uint64, p.Float32, p.Float64,
		arrow.FixedWidthTypes.Float16, arrow.FixedWidthTypes.Duration_ns,
		&arrow.Decimal128Type{Precision: 9, Scale: 2}, &arrow.DictionaryType{IndexType: p.Int8, ValueType: p.Int64},
	} {
		whole, _, err := array.FromJSON(mem, typ, strings.NewReader(`[9, 1, null, 3]`))
		if err != nil {
			t.Fatal(typ, err)
		}
		part := array.NewSlice(whole, 1, 4)
		got, err := Float64s(part)
		if diff := cmp.Diff([]float64{1, math.NaN(), 3}, got, cmpopts.EquateNaNs()); err != nil || diff != "" || !Numeric(typ) {
			t.Errorf("%s: %v\n%s", typ, err, diff)
		}
		part.Release()
		whole.Release()
	}
}

// pyarrow's dictionary_encode writes nulls in this way with null_encoding="encode".
func TestFloat64sOfNullInDictionary(t *testing.T) {
	entries := Wrap(arrow.PrimitiveTypes.Int64, []int64{7, 0}, func(i int) bool { return i == 0 })
	indices := Wrap(arrow.PrimitiveTypes.Int32, []int32{0, 1, 0}, nil)
	typ := &arrow.DictionaryType{IndexType: indices.DataType(), ValueType: entries.DataType()}
	got := testenv.Must(Float64s(array.NewDictionaryArray(typ, indices, entries)))
	if diff := cmp.Diff([]float64{7, math.NaN(), 7}, got, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestTableAndStream(t *testing.T) {
	mem := testenv.Allocator(t)
	batch := func() arrow.Record {
		var table Table
		table.Add("name", "", Strings(mem, []string{"a", "", "a"}, func(i int) bool { return i != 1 }))
		table.Add("time", "s", WrapFloat64s([]float64{1, 2, math.NaN()}))
		return table.Record(nil)
	}
	first := batch()
	defer first.Release()
	text, _ := first.MarshalJSON()
	want := `[{"name":"a","time":1},{"name":null,"time":2},{"name":"a","time":null}]`
	if got := strings.ReplaceAll(string(text), "\n", ""); got != want || Unit(first.Schema().Field(1)) != "s" {
		t.Errorf("got %s", got)
	}

	failure, calls, closed := errors.New("cut"), 0, false
	s := Stream(first.Schema(), func() (arrow.Record, error) {
		calls++
		if calls > 2 {
			return nil, failure
		}
		return batch(), nil
	}, func() { closed = true })
	batches := 0
	for s.Next() {
		batches++
	}
	s.Release()
	if batches != 2 || !errors.Is(s.Err(), failure) || !closed {
		t.Errorf("got %d batches, %v, closed %t", batches, s.Err(), closed)
	}
}

func TestTake(t *testing.T) {
	mem := testenv.Allocator(t)
	for typ, values := range map[arrow.DataType][3]string{
		arrow.PrimitiveTypes.Int8:              {"9", "1", "2"},
		arrow.PrimitiveTypes.Float64:           {"9", "1", "2"},
		arrow.BinaryTypes.String:               {`"z"`, `"a"`, `"b"`},
		TextType():                             {`"z"`, `"a"`, `"b"`},
		arrow.ListOf(arrow.BinaryTypes.String): {`["z"]`, `["a","b"]`, `[]`},
	} {
		whole, _, _ := array.FromJSON(mem, typ, strings.NewReader("["+strings.Join(values[:], ",")+",null]"))
		part := array.NewSlice(whole, 1, 4)
		got, err := Take(mem, part, []int{1, -1, 0, 1, 2})
		if err != nil {
			t.Fatal(typ, err)
		}
		text, _ := got.MarshalJSON()
		want := "[" + values[2] + ",null," + values[1] + "," + values[2] + ",null]"
		if strings.ReplaceAll(string(text), "\n", "") != want {
			t.Errorf("%s: got %s, want %s", typ, text, want)
		}
		got.Release()
		part.Release()
		whole.Release()
	}
}
