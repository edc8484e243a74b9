package roofline

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/perfdata"
)

// profile has the given values in each of main;kernel and main;kernel;inner, and
// only time in main;idle.
func profile(values map[string]float64) *calltree.Profile {
	var b calltree.Builder
	for name, v := range values {
		m := calltree.Metric{Name: name}
		if name == perfdata.OnCPUTime {
			m.Unit = "ns"
		}
		i := b.Counter(m)
		b.Add(b.Path("main", "kernel"), i, v)
		b.Add(b.Path("main", "kernel", "inner"), i, v)
		if m.Unit != "" {
			b.Add(b.Path("main", "idle"), i, v)
		}
	}
	return b.Profile()
}

func TestMeasure(t *testing.T) {
	for name, c := range map[string]struct {
		counts       map[string]float64
		flops, bytes float64
	}{
		"Intel": {map[string]float64{
			"fp_arith_inst_retired.scalar_single": 1, "fp_arith_inst_retired.scalar_double": 2,
			"fp_arith_inst_retired.128b_packed_single": 3, "fp_arith_inst_retired.128b_packed_double": 4,
			"fp_arith_inst_retired.256b_packed_single": 5, "fp_arith_inst_retired.256b_packed_double": 6,
			"fp_arith_inst_retired.512b_packed_single": 7, "fp_arith_inst_retired.512b_packed_double": 8,
			"mem_inst_retired.any": 36,
		}, 1 + 2 + 12 + 8 + 40 + 24 + 112 + 64, 1*4 + 2*8 + 7*16 + 11*32 + 15*64},
		"AMD": {map[string]float64{
			"retired_sse_avx_operations:sp_mult_add_flops": 30, "retired_sse_avx_operations:dp_div_flops:u": 10,
			"ls_dispatch:ld_dispatch": 3, "ls_dispatch.store_dispatch": 1,
		}, 40, 4 * 5},
		"Zen 3": {map[string]float64{
			"fp_ret_sse_avx_ops.mac_flops": 30, "fp_ret_sse_avx_ops.add_sub_flops": 10, "ls_dispatch.ld_dispatch": 3, "ls_dispatch.ld_st_dispatch": 1,
		}, 40, 5 * 8},
		"Zen 4": {map[string]float64{
			"fp_ret_sse_avx_ops.all:D": 40, "fp_ret_sse_avx_ops.mac_flops": 30, "ls_dispatch.store_dispatch": 2,
			"fp_ops_retired_by_width.pack_256_uops_retired": 3, "fp_ops_retired_by_width.scalar_uops_retired": 1,
		}, 40, 2 * (3*32 + 8) / 4},
		"spellings": {map[string]float64{
			"FP_ARITH_INST_RETIRED.SCALAR_DOUBLE:uP": 5, "cpu_core/mem_inst_retired.any,period=9/u": 2,
			"mem_inst_retired.any/period=1/": 1, "mem_inst_retired.any_other": 100,
		}, 5, 24},
	} {
		c.counts[perfdata.OnCPUTime] = 2e9
		got := testenv.Must(Measure(profile(c.counts), Region{"own", calltree.NameIs("kernel")}, Region{"idle", calltree.NameIs("idle")}, Region{Name: "all"}))
		want := []Point{{"own", c.flops, c.bytes, 2}, {"all", 2 * c.flops, 2 * c.bytes, 6}}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// A triad, a[i] = b[i] + s*c[i] on doubles, moves 24 bytes for 2 operations.
func TestATriadIsOnItsRoofAtEveryWidth(t *testing.T) {
	const elements, bandwidth = 1e9, 12.0
	for form, lanes := range map[string]float64{"scalar": 1, "128b_packed": 2, "256b_packed": 4, "512b_packed": 8} {
		var b calltree.Builder
		time, waiting := b.Counter(calltree.Metric{Name: perfdata.OnCPUTime, Unit: "ns"}), b.Counter(calltree.Metric{Name: perfdata.WallTime, Unit: "ns"})
		accesses := b.Counter(calltree.Metric{Name: "mem_inst_retired.any"})
		triad, scalar := b.Path("main", "triad"), b.Path("main", "check")
		b.Add(triad, time, 24*elements/(0.95*bandwidth))
		b.Add(triad, waiting, 1e12)
		b.Add(triad, accesses, 3*elements/lanes)
		b.Add(triad, b.Counter(calltree.Metric{Name: "fp_arith_inst_retired." + form + "_double"}), 2*elements/lanes)
		b.Add(scalar, accesses, 10)
		b.Add(scalar, b.Counter(calltree.Metric{Name: "fp_arith_inst_retired.scalar_single"}), elements)
		p := b.Profile()
		points := testenv.Must(Measure(p, Region{"triad", calltree.NameIs("triad")}, Region{Name: "all"}))
		roof, _ := Machine{Levels: []Level{{"DRAM", bandwidth}}}.Limit(points[0])
		if share := points[0].Rate() / roof.Rate; math.Abs(share-0.95) > 1e-9 || points[1].Bytes != 24*elements+10*4 {
			t.Errorf("%s: at %.0f%% of the roof, with the points %v", form, 100*share, points)
		}
		if method := Method(p); !strings.Contains(method, "estimate") || strings.Contains(method, "lowest") {
			t.Errorf("%s: the method is %q", form, method)
		}
	}
}

func TestEachSetOfEventsGivesAPoint(t *testing.T) {
	for _, set := range EventSets() {
		counts := map[string]float64{perfdata.OnCPUTime: 1}
		for _, event := range set {
			counts[event] = 1
		}
		p := profile(counts)
		if points, err := Measure(p, Region{}); len(points) != 1 || strings.Contains(Method(p), "lowest") != (len(set) == 3) {
			t.Errorf("%q: got %v, %v and %q", set, points, err, Method(p))
		}
	}
}

func TestHottestIncludeCallees(t *testing.T) {
	p := profile(map[string]float64{"fp_arith_inst_retired.scalar_double": 5, "mem_inst_retired.any": 1, perfdata.OnCPUTime: 1e9})
	if diff := cmp.Diff([]Point{{"inner", 5, 8, 1}, {"kernel", 10, 16, 2}}, testenv.Must(Measure(p, Hottest(p, 9)...))); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for want, counts := range map[string]map[string]float64{
		"operations": {"cycles": 1},
		"accesses":   {"fp_arith_inst_retired.scalar_double": 1},
		"cpu-clock":  {"fp_arith_inst_retired.scalar_double": 1, "mem_inst_retired.any": 1},
	} {
		if _, err := Measure(profile(counts)); !errors.Is(err, ErrNoCounters) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	const whole = "L1=100, DRAM=10, FP=20, FP FMA=40"
	for _, c := range []struct {
		machine         string
		intensity, rate float64
		want            Roof
	}{
		{whole, 0.1, 1, Roof{"DRAM", 1, true}},
		{whole, 0.1, 2, Roof{"L1", 10, true}},
		{whole, 0.1, 11, Roof{}},
		{whole, 0.3, 21, Roof{"L1", 30, true}},
		{whole, 3, 1, Roof{"FP", 20, false}},
		{whole, 3, 21, Roof{"DRAM", 30, true}},
		{whole, 3, 31, Roof{"FP FMA", 40, false}},
		{whole, 3, 41, Roof{}},
		{"DRAM=10", 100, 1, Roof{"DRAM", 1000, true}},
		{"fp=5", 0.01, 1, Roof{"FP", 5, false}},
	} {
		p := Point{Flops: c.rate * 1e9, Bytes: c.rate * 1e9 / c.intensity, Seconds: 1}
		got, ok := testenv.Must(ParseMachine(c.machine)).Limit(p)
		if ok != (c.want != Roof{}) || !cmp.Equal(got, c.want, cmpopts.EquateApprox(1e-12, 0)) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	for _, text := range []string{"", "L1", "L1=0", "L1=-2", "=3", "L1=NaN", "L1=Inf", "L1=1,l1=2", "L1=12,5"} {
		if m, err := ParseMachine(text); err == nil {
			t.Errorf("%q gave %v", text, m)
		}
	}
}

func TestRecord(t *testing.T) {
	rec := testenv.Must(ParseMachine("DRAM=10")).Record([]Point{{"a", 2e9, 4e9, 1}, {"b", 9e9, 90e9, 1}})
	defer rec.Release()
	var got []string
	for _, col := range rec.Columns() {
		got = append(got, col.ValueStr(0))
	}
	if want := []string{"a", "2e+09", "4e+09", "1", "0.5", "2", "DRAM", "5"}; !reflect.DeepEqual(got, want) || !rec.Column(6).IsNull(1) {
		t.Errorf("got %v", rec)
	}
}
