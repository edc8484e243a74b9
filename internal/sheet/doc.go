// Package sheet reads delimited text as people and spreadsheets save it. Every
// reader of a table goes through it, so each of these forms is handled once:
//
//   - cells parted by commas, semicolons, tabs or runs of blanks, or as a first
//     line "sep=X" says; quoted cells; spaces around cells;
//   - title rows above the header, a row of units below it, a header inside a
//     "#" comment or none at all;
//   - "#" comments, empty rows, empty last columns, an unnamed index column, a
//     row of totals;
//   - numbers with a decimal point or comma, with group marks, a percent sign
//     or a typographic minus;
//   - every encoding that package input reads.
//
// [Read] returns a [Table] of text cells. Find a column with [Table.Column],
// then take its cells as text or as numbers. Whatever was skipped is among the
// table's warnings. A ragged row, or a number that reads two ways, is an error.
//
// The splitter is written by hand because encoding/csv allocates for each row,
// cannot part at runs of blanks, and hides which lines were comments.
package sheet
