package tune

import (
	"fmt"
	"math"
	"testing"
)

// BenchmarkSearch makes searches of each length, and reports the geometric mean of
// their regret. Give -benchtime the number of seeds, as in 5x.
func BenchmarkSearch(b *testing.B) {
	for _, l := range landscapes {
		for _, length := range []int{40, 120, 400} {
			b.Run(fmt.Sprint(l.name, "/", length), func(b *testing.B) {
				var seed uint64
				var logs float64
				for ; b.Loop(); seed++ {
					logs += math.Log(l.regret(length, seed, func(space Space, runs []Run) Setting { return suggest(b, space, runs, Options{Seed: seed}) }))
				}
				b.ReportMetric(math.Exp(logs/float64(seed)), "regret")
			})
		}
	}
}
