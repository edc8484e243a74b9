//go:build !purego

package fields

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

func line(dst []uint64, text []byte, at int) (n, next int) {
	if hasVectors {
		return vector(dst, text, at)
	}
	return portable(dst, text, at)
}

// vector is [Line] with AVX2. It finds the separators of 64 bytes at once, so no
// branch depends on a number's length and no number waits for the one before.
//
//go:noescape
func vector(dst []uint64, text []byte, at int) (n, next int)
