// Package table moves Arrow records in and out of CSV and Arrow IPC.
//
// To bring a table in, call [ReadFile], which tells IPC from text by content,
// then [Table.RequireNumbers] for the columns that must be numeric. To write one
// out, call [WriteCSV] or [WriteIPC] with a record, or [CopyCSV] or [CopyIPC]
// with a stream of batches. IPC keeps types, units and metadata; CSV keeps only
// names and values.
package table
