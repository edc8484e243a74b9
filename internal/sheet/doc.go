// Package sheet reads delimited text as people and spreadsheets save it. Every
// reader of a table goes through it.
//
// Cells are separated by commas, semicolons, tabs or runs of blanks, or by the character
// that a first line "sep=X" names. Empty rows, "#" comments and a title above the header
// are skipped. [Read] returns a [Table] of text cells: find a column with
// [Table.Column], then take its cells as text or as numbers.
//
// A cell that could be read in two ways gives an error that names it. Any text that was
// skipped is mentioned in the table's warnings.
package sheet
