// Package flame reads and writes folded stacks, and draws flame graphs of any
// [calltree.Profile].
//
// Folded stacks are text with one call path on each line: its frames from the
// root, joined by semicolons, then a space and the cost of that path alone.
//
//	main;solve;dot 120
//
// [ReadFolded] makes a profile of them, and [WriteFolded] is its inverse.
// [WriteSVG] draws a profile, in time order if its tree is ordered, and
// [WriteDiffSVG] colours one by how it differs from another. To draw part of a
// profile, filter it first; for the callers of each function, draw
// [calltree.Profile.Callers].
package flame
