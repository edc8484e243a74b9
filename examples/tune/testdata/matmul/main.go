// Matmul multiplies two matrices in blocks, and prints how long that took. It
// is a program to tune.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"
)

func main() {
	n := flag.Int("n", 768, "rows and columns")
	block := flag.Int("block", 32, "side of a block")
	order := flag.String("order", "ijk", "order of the inner loops: ijk or ikj")
	flag.Parse()
	kernel := map[string]func(c, a, b []float64, n int, is, js, ks span){"ijk": ijk, "ikj": ikj}[*order]
	if kernel == nil || *block < 1 {
		log.Fatal("no such order or block")
	}

	a, b, c := make([]float64, *n**n), make([]float64, *n**n), make([]float64, *n**n)
	for i := range a {
		a[i], b[i] = float64(i%7), float64(i%5)
	}
	var spans []span
	for lo := 0; lo < *n; lo += *block {
		spans = append(spans, span{lo, min(lo+*block, *n)})
	}
	start := time.Now()
	for _, is := range spans {
		for _, ks := range spans {
			for _, js := range spans {
				kernel(c, a, b, *n, is, js, ks)
			}
		}
	}
	fmt.Printf("corner %g\nseconds %g\n", c[len(c)-1], time.Since(start).Seconds())
}

type span struct{ lo, hi int }

func ijk(c, a, b []float64, n int, is, js, ks span) {
	for i := is.lo; i < is.hi; i++ {
		for j := js.lo; j < js.hi; j++ {
			for k := ks.lo; k < ks.hi; k++ {
				c[i*n+j] += a[i*n+k] * b[k*n+j]
			}
		}
	}
}

func ikj(c, a, b []float64, n int, is, js, ks span) {
	for i := is.lo; i < is.hi; i++ {
		row := c[i*n+js.lo : i*n+js.hi]
		for k := ks.lo; k < ks.hi; k++ {
			factor := a[i*n+k]
			for j, v := range b[k*n+js.lo : k*n+js.hi] {
				row[j] += factor * v
			}
		}
	}
}
