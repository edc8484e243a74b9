//go:build !purego

package spatial

import "golang.org/x/sys/cpu"

// vectors reports whether the loops in assembly can run. Each has a plain twin
// that gives the same bits.
var vectors = cpu.X86.HasAVX2

// These take n points from first on, whose axes lie stride values apart, and
// work on up to 15 values beyond them as well.

//go:noescape
func vectorSquares(first *float64, stride, n int, p []float64, buf *[MaxLeaf]float64)

//go:noescape
func vectorWithin(first *float64, stride, n int, p []float64, limit float64) uint64

//go:noescape
func vectorNear(first *float64, stride, n int, box Box, limit float64) uint64
