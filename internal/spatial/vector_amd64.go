//go:build !purego

package spatial

import "golang.org/x/sys/cpu"

// vectors reports whether the loops in assembly can run. Each has a portable version in
// Go that gives exactly the same result.
var vectors = cpu.X86.HasAVX2

// The next three functions take n points that start at first, and whose axes lie stride
// values apart. They also read up to 15 values beyond those points.

//go:noescape
func vectorSquares(first *float64, stride, n int, p []float64, buf *[MaxLeaf]float64)

//go:noescape
func vectorWithin(first *float64, stride, n int, p []float64, limit float64) uint64

//go:noescape
func vectorNear(first *float64, stride, n int, box Box, limit float64) uint64

// vectorAbove is [plainAbove] for 64 keys to each word, from first on.
//
//go:noescape
func vectorAbove(first *float64, cut float64, marks []uint64)

// vectorSpan is [plainSpan] for at least four values.
//
//go:noescape
func vectorSpan(values []float64) (lo, hi float64)
