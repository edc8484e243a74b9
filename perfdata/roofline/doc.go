// Package roofline places regions of a profile on the cache-aware roofline of a
// machine (Ilic, Pratas and Sousa, 2014), to tell what holds each one back.
//
//  1. Get a [Machine] from [ReadCARMFile], from [ParseMachine], or as a literal.
//  2. Get a profile with time and counters: that of a perf.data file or of an
//     Adaptyst folder, made with the option AllEvents.
//  3. [Measure] the regions that you select, or the [Hottest] ones.
//  4. Ask for the [Machine.Limit] of each point, or draw all with package chart.
//
// # Counters
//
// A metric is recognised by its name, in any case and with any modifiers or PMU,
// and metrics of one counter add up.
//
//	Intel  operations  fp_arith_inst_retired.scalar_P and .W_packed_P, by their lanes,
//	                   for P of single and double, and W of 128b, 256b and 512b
//	       accesses    mem_inst_retired.any, or .all_loads and .all_stores of it or of
//	                   mem_uops_retired
//	AMD    operations  fp_ret_sse_avx_ops.all, or .K_flops, .sp_K_flops and .dp_K_flops,
//	                   for K of add_sub, mult, div, mac and mult_add; libpfm calls them
//	                   retired_sse_avx_operations
//	       widths      fp_ops_retired_by_width.scalar_uops_retired and .pack_W_uops_retired,
//	                   for W of 128, 256 and 512
//	       accesses    ls_dispatch.ld_dispatch, .store_dispatch and .ld_st_dispatch
//
// No counter measures bytes. Each memory access is therefore assumed to be as wide as the
// floating-point instructions of its function are on average. AMD's processors before Zen 4 do not
// count widths; there an access is assumed to move one number, which is the least possible.
// [Method] says which assumption applies. For other processors or formulas, fill in a [Point]
// yourself.
package roofline
