// Package unwind finds the callers of a sampled instruction, from the registers
// and a copy of the top of the stack. It knows x86-64 and arm64.
//
//  1. Index the call frame information of each binary in a [Table], or that of
//     Go code in a [GoTable].
//  2. [Walker.Start] at a sample.
//  3. Look up the [Rule] for [Walker.PC], and [Walker.Step] by it until the rule
//     is the outermost one or the step fails. Where there is no rule,
//     [Walker.Guess] tries the conventions.
//
// Call frame information is defined in section 6.4 of DWARF 5, and its form in
// .eh_frame in chapter 10.6 of the Linux Standard Base 5.
//
// Delve's reader of it does not serve here. It stops at the instruction for
// arm64's signed return addresses, takes a restored register for a lost one,
// and gives up a whole section for one bad entry.
package unwind
