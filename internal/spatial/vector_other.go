//go:build !amd64 || purego

package spatial

const vectors = false

func vectorSquares(*float64, int, int, []float64, *[MaxLeaf]float64) { panic("unreachable") }
func vectorWithin(*float64, int, int, []float64, float64) uint64     { panic("unreachable") }
func vectorNear(*float64, int, int, Box, float64) uint64             { panic("unreachable") }
func vectorAbove(*float64, float64, []uint64)                        { panic("unreachable") }
func vectorSpan([]float64) (lo, hi float64)                          { panic("unreachable") }
