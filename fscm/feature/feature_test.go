package feature_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/internal/column"
	_ "github.com/perfwarp/perfwarp/internal/testenv" // seeds rapid
)

var nan = math.NaN()

func bursts() arrow.Record {
	var t column.Table
	t.Add("Duration", "ns", column.Wrap(arrow.PrimitiveTypes.Int64, []int64{10, 100, 1000, 5}, nil))
	t.Add("d_PAPI_TOT_INS", "", column.WrapFloat64s([]float64{30, 50, nan, 8}))
	t.Add("x_PAPI_TOT_CYC", "", column.WrapFloat64s([]float64{15, 0, 7, math.Inf(1)}))
	t.Add("UOPS:log", "", column.Wrap(arrow.PrimitiveTypes.Uint8, []uint8{1, 2, 3, 4}, nil))
	t.Add("Region", "", column.Text(nil, []string{"a"}, make([]int32, 4)))
	return t.Record(nil)
}

func TestNames(t *testing.T) {
	rec := bursts()
	defer rec.Release()
	for _, c := range []struct {
		text, name string
		log        bool
		values     []float64
	}{
		{"Duration", "Duration", true, []float64{10, 100, 1000, 5}},
		{"duration:linear", "duration", false, []float64{10, 100, 1000, 5}},
		{"x_PAPI_TOT_INS", "x_PAPI_TOT_INS", true, []float64{30, 50, nan, 8}},
		{"PAPI_TOT_CYC:log", "PAPI_TOT_CYC", true, []float64{15, 0, 7, nan}},
		{"d_IPC", "d_IPC", false, []float64{2, 0, nan, nan}},
		{"CPI", "CPI", false, []float64{0.5, 0, nan, nan}},
		{"rate = PAPI_TOT_INS / Duration:log", "rate", true, []float64{3, 0.5, nan, 1.6}},
		{"UOPS:log", "UOPS:log", false, []float64{1, 2, 3, 4}},
	} {
		t.Run(c.text, func(t *testing.T) {
			features, err := feature.Resolve(rec.Schema(), c.text)
			if err != nil {
				t.Fatal(err)
			}
			f := features[0]
			if f.Name != c.name || f.Log != c.log {
				t.Errorf("got %+v", f)
			}
			for lo := range int64(len(c.values)) + 1 {
				tail := rec.NewSlice(lo, rec.NumRows())
				got, err := f.Values(tail)
				tail.Release()
				if diff := cmp.Diff(c.values[lo:], got, cmpopts.EquateNaNs()); err != nil || diff != "" {
					t.Errorf("from row %d: %v\n%s", lo, err, diff)
				}
			}
		})
	}
}

func TestBadNames(t *testing.T) {
	rec := bursts()
	defer rec.Release()
	for _, c := range []struct {
		names   []string
		unknown bool
		want    string
	}{
		{[]string{"Flops"}, true, "Duration, d_PAPI_TOT_INS, x_PAPI_TOT_CYC, UOPS:log, IPC, CPI"},
		{[]string{"Region"}, true, `"Region"`},
		{[]string{"stall_ratio"}, true, `needs "RESOURCE_STALLS"`},
		{[]string{"a=Duration/b"}, true, `needs "b"`},
		{[]string{"a=Duration"}, false, "NAME=A/B"},
		{[]string{"IPC", "IPC:log"}, false, "twice"},
	} {
		_, err := feature.Resolve(rec.Schema(), c.names...)
		if err == nil || errors.Is(err, feature.ErrUnknown) != c.unknown || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.names, err, c.want)
		}
	}
}

func TestStoredRatioIsComputedWhereAbsent(t *testing.T) {
	rec := bursts()
	defer rec.Release()
	got, err := feature.Feature{Name: "d_IPC", Column: "d_IPC"}.Values(rec)
	if err != nil || got[0] != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSets(t *testing.T) {
	if got, err := feature.Set("Temporal"); err != nil || !cmp.Equal(got, []string{"Duration", "TaskId"}) {
		t.Errorf("got %q, %v", got, err)
	}
	const all = "computational, memory, temporal, phase, speculation, stall, cache"
	if _, err := feature.Set("io"); err == nil || !strings.Contains(err.Error(), all) {
		t.Errorf("got %v", err)
	}
}

func scaleOf(log bool, values []float64) feature.Scale {
	var e feature.Extent
	for _, v := range values {
		e.Add(v)
	}
	return e.Scale(log)
}

func TestScale(t *testing.T) {
	for _, c := range []struct {
		name     string
		log      bool
		in, want []float64
	}{
		{"linear", false, []float64{-2, 0, 6, nan}, []float64{0, 0.25, 1, nan}},
		{"constant", true, []float64{7, 7}, []float64{0, 0}},
		{"a count of zero", true, []float64{0, 10, 100}, []float64{0, 0.5, 1}},
		{"a rate of zero", true, []float64{0, 0.001, 0.01, 0.1}, []float64{0, 0, 0.5, 1}},
		{"none positive", true, []float64{-3, 0}, []float64{0, 0}},
		{"huge", false, []float64{-math.MaxFloat64, 0, math.MaxFloat64}, []float64{0, 0.5, 1}},
	} {
		s := scaleOf(c.log, c.in)
		for i, v := range c.in {
			if got := s.Apply(v); !cmp.Equal(got, c.want[i], cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 1e-12)) {
				t.Errorf("%s: %g maps to %g, want %g", c.name, v, got, c.want[i])
			}
		}
	}
}

func TestInvertUndoesApply(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(1e-3, 1e3), 1, 20).Draw(t, "values")
		s := scaleOf(rapid.Bool().Draw(t, "log"), values)
		for _, v := range values {
			if x := s.Apply(v); x < 0 || x > 1 || math.Abs(s.Invert(x)-v) > 1e-9 {
				t.Fatalf("%g maps to %g and back to %g", v, x, s.Invert(x))
			}
		}
	})
}

// FuzzResolve holds that an accepted feature needs only columns that there are.
func FuzzResolve(f *testing.F) {
	for _, name := range []string{"IPC", "duration:linear", "r = PAPI_TOT_INS/Duration:log"} {
		f.Add(name)
	}
	rec := bursts()
	defer rec.Release()
	schema := rec.Schema()
	f.Fuzz(func(t *testing.T, name string) {
		got, err := feature.Resolve(schema, name)
		if err == nil && (got[0].Name == "" || !schema.HasField(got[0].Column) || got[0].Divisor != "" && !schema.HasField(got[0].Divisor)) {
			t.Errorf("%q is %+v", name, got[0])
		}
	})
}

func Example() {
	rec := bursts()
	defer rec.Release()
	features, err := feature.Resolve(rec.Schema(), "Duration", "IPC")
	if err != nil {
		panic(err)
	}
	for _, f := range features {
		values, err := f.Values(rec)
		if err != nil {
			panic(err)
		}
		var extent feature.Extent
		for _, v := range values {
			extent.Add(v)
		}
		fmt.Printf("%s: %g %s scales to %.2f\n", f.Name, values[0], f.Unit, extent.Scale(f.Log).Apply(values[0]))
	}
	// Output:
	// Duration: 10 ns scales to 0.13
	// IPC: 2 instructions/cycle scales to 1.00
}
