// Package benchpark does the work of LLNL's "benchpark query": its region
// selectors, and its CSV layout in both directions.
//
//  1. Fill in a [Query]; its fields are the command's flags.
//  2. Pass it to [query.Run], with the paths and loader of package query/load.
//  3. [Query.Table] lays the result out, and [Table.WriteCSV] writes it.
//
// [ReadCSV] reads such files back, also several that were appended to one.
//
// By default the selectors do what benchpark's documentation says, in each
// profile alone, and each second counts once; see [query.Query]. With
// [Query.Compat] they do what its code does. Where the two differ, the table has
// a warning that says so.
package benchpark
