// Package feature turns columns of any record into the coordinates that are
// clustered, and back into their units.
//
// [Normalize] does that in one call, and [Space.Restore] undoes it. For data that
// comes in batches:
//
//  1. [Resolve] finds the features that a user named among a schema's columns.
//     [Set] gives the names of a recommended space.
//  2. [Feature.Values] computes one for a record.
//  3. An [Extent] gathers the range of each, over any number of batches, and
//     gives the [Scale] that maps it to [0, 1] and back.
//
// # Naming a feature
//
//	PAPI_L3_TCM                 a column, in any letter case, with or without d_ or x_
//	CPI                         a derived feature, if no column has the name
//	l2=PAPI_L2_DCM/PAPI_TOT_INS the ratio of two columns, under a name of one's own
//	PAPI_L3_TCM:log             any of these on a logarithmic scale
//	Duration:linear             or on a linear one
//
// Instruction counts (PAPI_*_INS) and Duration are logarithmic by default, and
// all else is linear. The derived features are:
//
//	IPC               PAPI_TOT_INS / PAPI_TOT_CYC
//	CPI               PAPI_TOT_CYC / PAPI_TOT_INS
//	branch_miss_rate  PAPI_BR_MSP / PAPI_BR_INS
//	stall_ratio       RESOURCE_STALLS / PAPI_TOT_CYC
//	l3_miss_rate      PAPI_L3_TCM / PAPI_TOT_INS
//
// # Differences that matter
//
// Counters, their ratios, durations and all logarithmic features are treated as
// measurements: a difference below 2% does not separate clusters. Identifiers never
// separate clusters. They are TaskId, ThreadId, rank, and any column of consecutive
// integers from 0 or 1 that are all about equally frequent. See [Feature.Differences].
//
// # Missing and unusual values
//
// A row lacks a feature if a column that it needs is null, NaN or infinite
// there. A ratio with a zero divisor is 0, as in ClusteringSuite. A constant
// feature scales to 0. See [Scale] for the logarithm of zero and below.
package feature
