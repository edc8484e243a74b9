// Package table moves Arrow records in and out of CSV and Arrow IPC.
//
// To bring a table in, call [ReadFile], which tells IPC from text by content,
// then [Table.RequireNumbers] for the columns that must be numeric. [Table.AsTyped]
// gives the others back as the file has them. To write a table out,
// call [WriteCSV] or [WriteIPC] with a record, or [CopyCSV] or [CopyIPC]
// with a stream of batches. IPC keeps types, units and metadata; CSV keeps only
// names and values.
package table
