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
//	       accesses    mem_inst_retired.any
//	AMD    operations  retired_sse_avx_operations:P_K_flops,
//	                   for P of sp and dp, and K of mult_add, add_sub, mult and div
//	       accesses    ls_dispatch:ld_dispatch and ls_dispatch:store_dispatch
//
// An access moves 4 or 8 bytes, in the shares of the single- and double-precision
// counts. These are the formulas of Adaptyst. They ignore the width of an access,
// so they overstate the intensity of vector code, up to 8 times for doubles with
// AVX-512. For other processors or formulas, fill in a [Point] yourself.
package roofline
