package roofline

import (
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// A counter says what one count of a hardware event stands for.
type counter struct {
	flops    float64
	accesses float64 // of memory
	// width is the bytes of the vector that the instruction works on, and operand
	// those of one number. Each is 0 if the event does not tell.
	width, operand float64
	// whole names an event that includes this one. If that was recorded too, this one is ignored.
	whole string
}

const (
	intelOperations = "fp_arith_inst_retired."
	intelAccesses   = "mem_inst_retired.any"
	amdOperations   = "fp_ret_sse_avx_ops."
	amdWidths       = "fp_ops_retired_by_width."
)

var counters = func() map[string]counter {
	all := map[string]counter{
		intelAccesses:                 {accesses: 1},
		"mem_inst_retired.all_loads":  {accesses: 1, whole: intelAccesses},
		"mem_inst_retired.all_stores": {accesses: 1, whole: intelAccesses},
		"mem_uops_retired.all_loads":  {accesses: 1, whole: intelAccesses},
		"mem_uops_retired.all_stores": {accesses: 1, whole: intelAccesses},

		amdOperations + "all":               {flops: 1},
		amdWidths + "scalar_uops_retired":   {width: 8},
		amdWidths + "pack_128_uops_retired": {width: 16},
		amdWidths + "pack_256_uops_retired": {width: 32},
		amdWidths + "pack_512_uops_retired": {width: 64},
		"ls_dispatch.ld_dispatch":           {accesses: 1},
		"ls_dispatch.store_dispatch":        {accesses: 1},
		"ls_dispatch.ld_st_dispatch":        {accesses: 2},
	}
	for precision, operand := range map[string]float64{"single": 4, "double": 8} {
		for form, width := range map[string]float64{"scalar_": operand, "128b_packed_": 16, "256b_packed_": 32, "512b_packed_": 64} {
			all[intelOperations+form+precision] = counter{flops: width / operand, width: width, operand: operand}
		}
	}
	// AMD counts operations, and not instructions. Zen 1 tells their precision.
	for precision, operand := range map[string]float64{"": 0, "sp_": 4, "dp_": 8} {
		for _, kind := range []string{"add_sub", "mult", "div", "mult_add", "mac"} {
			c := counter{flops: 1, operand: operand, whole: amdOperations + "all"}
			all[amdOperations+precision+kind+"_flops"] = c
			all["retired_sse_avx_operations."+precision+kind+"_flops"] = c // as libpfm spells it
		}
	}
	return all
}()

// counterName recognises an event in any of the ways that perf spells one:
// "event.mask", "event:mask:u" or "cpu/event.mask,period=9/u". It returns "" for
// an event that is no counter.
func counterName(event string) string {
	words := strings.FieldsFunc(strings.ToLower(event), func(r rune) bool { return strings.ContainsRune(".:/,={}", r) })
	for i := 1; i < len(words); i++ {
		if name := words[i-1] + "." + words[i]; counters[name] != (counter{}) {
			return name
		}
	}
	return ""
}

// IsCounter reports whether an event is one of those that points are made from.
func IsCounter(event string) bool { return counterName(event) != "" }

// EventSets returns the sets of events that give a roofline on a processor like this
// machine's, as perf spells them, the fullest first. Record the first set that it can
// count at once; see FirstCountable in package record.
func EventSets() [][]string {
	operations := func(precision string) []string {
		forms := []string{"scalar_", "128b_packed_", "256b_packed_"}
		if cpu.X86.HasAVX512F {
			forms = append(forms, "512b_packed_")
		}
		for i, form := range forms {
			forms[i] = intelOperations + form + precision
		}
		return forms
	}
	var sets [][]string
	for _, accesses := range [][]string{
		{intelAccesses},
		{"mem_inst_retired.all_loads", "mem_inst_retired.all_stores"},
		{"mem_uops_retired.all_loads", "mem_uops_retired.all_stores"},
	} {
		sets = append(sets, slices.Concat(operations("double"), operations("single"), accesses), slices.Concat(operations("double"), accesses))
	}
	// Only the ratios between the widths matter, so those counters may be multiplexed. The others
	// are pinned.
	amd := []string{amdOperations + "all:D", "ls_dispatch.ld_dispatch:D", "ls_dispatch.store_dispatch:D"}
	withWidths := slices.Clone(amd)
	for _, form := range []string{"scalar", "pack_128", "pack_256", "pack_512"} {
		withWidths = append(withWidths, amdWidths+form+"_uops_retired")
	}
	return append(sets, withWidths, amd)
}
