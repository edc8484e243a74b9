package symbol

import (
	"strconv"
	"strings"
	"testing"
)

func TestDemangle(t *testing.T) {
	for name, want := range map[string]string{
		"main":                                   "main",
		"solve.part.0.cold":                      "solve",
		"_Z3napl.constprop.1":                    "nap(long)",
		"memcpy@@GLIBC_2.14":                     "memcpy",
		"main.cold.func1":                        "main.cold.func1",
		"__heat_flow_MOD_relax":                  "heat_flow::relax",
		"__heat_flow_MOD_relax._omp_fn.0":        "heat_flow::relax._omp_fn.0",
		"_QMheat_flowPrelax":                     "heat_flow::relax",
		"heat_flow_mp_relax_":                    "heat_flow::relax",
		"dgemm_":                                 "dgemm_",
		"_Znot":                                  "_Znot",
		"_Z3napl@plt":                            "nap(long)@plt",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_RNvNtCs1234_7mycrate3foo3bar":          "mycrate::foo::bar",
	} {
		if got := Demangle(name); got != want {
			t.Errorf("%s gave %q, want %q", name, got, want)
		}
	}
}

// doubling extends a name by types that each hold the one before twice. The
// first of them holds the substitution with the given number.
func doubling(name, template string, first, levels int) string {
	for i := range levels {
		previous := "S" + strings.ToUpper(strconv.FormatInt(int64(first+i), 36)) + "_"
		name += template + "I" + previous + previous + "E"
	}
	return name
}

func TestNamesThatWouldTakeForEver(t *testing.T) {
	for _, name := range []string{
		doubling("_Z1fIiEv1AIT_T_E", "S0_", 3, 60),
		doubling("_Z1fIJiiEEv1AIT_T_E", "S0_", 3, 60) + "DpS1R_",
		"_Z1f" + strings.Repeat("P", maxName) + "i",
	} {
		if got := Demangle(name); got != name {
			t.Errorf("%.40s became %.40s", name, got)
		}
	}
	if name := "_Z1f1A" + strings.Repeat("S_", 100); Demangle(name) != "f(A"+strings.Repeat(", A", 100)+")" {
		t.Errorf("a harmless name with many substitutions became %s", Demangle(name))
	}
}

func FuzzDemangle(f *testing.F) {
	for _, name := range []string{"_ZN7physics4GridIdE5relaxEl", "_RNvNtCs1234_7mycrate3foo3bar", doubling("_Z1f1AIiiE", "S_", 0, 60)} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if got := Demangle(name); len(got) > len(name)+1<<lengthBits {
			t.Fatalf("%d bytes became %d", len(name), len(got))
		}
	})
}
