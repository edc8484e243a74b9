// Package sheet reads delimited text as people and spreadsheets save it. Every
// reader of a table goes through it.
//
// Cells are parted by commas, semicolons, tabs or runs of blanks, or as a first
// line "sep=X" says. Empty rows, "#" comments and a title above the header are
// left out. [Read] returns a [Table] of text cells: find a column with
// [Table.Column], then take its cells as text or as numbers.
//
// What reads two ways is an error that names the cell. Whatever held text and was
// left out is among the table's warnings.
package sheet
