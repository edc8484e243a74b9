//go:build !amd64 || purego

package fields

func line(dst []uint64, text []byte, at int) (n, next int) { return portable(dst, text, at) }
