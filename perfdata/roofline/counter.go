package roofline

import "strings"

// A counter says what one count of a hardware event stands for.
type counter struct {
	flops float64 // operations; 0 for a memory access
	width float64 // bytes of one operand
}

var counters = map[string]counter{
	"fp_arith_inst_retired.scalar_single":      {1, 4},
	"fp_arith_inst_retired.scalar_double":      {1, 8},
	"fp_arith_inst_retired.128b_packed_single": {4, 4},
	"fp_arith_inst_retired.128b_packed_double": {2, 8},
	"fp_arith_inst_retired.256b_packed_single": {8, 4},
	"fp_arith_inst_retired.256b_packed_double": {4, 8},
	"fp_arith_inst_retired.512b_packed_single": {16, 4},
	"fp_arith_inst_retired.512b_packed_double": {8, 8},
	"mem_inst_retired.any":                     {},

	"retired_sse_avx_operations.sp_mult_add_flops": {1, 4},
	"retired_sse_avx_operations.dp_mult_add_flops": {1, 8},
	"retired_sse_avx_operations.sp_add_sub_flops":  {1, 4},
	"retired_sse_avx_operations.dp_add_sub_flops":  {1, 8},
	"retired_sse_avx_operations.sp_mult_flops":     {1, 4},
	"retired_sse_avx_operations.dp_mult_flops":     {1, 8},
	"retired_sse_avx_operations.sp_div_flops":      {1, 4},
	"retired_sse_avx_operations.dp_div_flops":      {1, 8},
	"ls_dispatch.ld_dispatch":                      {},
	"ls_dispatch.store_dispatch":                   {},
}

// findCounter recognises an event in any of the ways that perf spells one:
// "event.mask", "event:mask:u" or "cpu/event.mask,period=9/u".
func findCounter(event string) (counter, bool) {
	words := strings.FieldsFunc(strings.ToLower(event), func(r rune) bool { return strings.ContainsRune(".:/,=", r) })
	for i := 1; i < len(words); i++ {
		if c, ok := counters[words[i-1]+"."+words[i]]; ok {
			return c, true
		}
	}
	return counter{}, false
}
