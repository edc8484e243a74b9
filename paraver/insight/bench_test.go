package insight_test

import (
	"testing"

	"github.com/perfwarp/perfwarp/internal/bench"
	"github.com/perfwarp/perfwarp/internal/prvtest"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

func compare(b *testing.B, path string, job func() error) {
	bench.Compare(b, func() bench.Usage {
		return bench.Measure(func() {
			if err := job(); err != nil {
				b.Fatal(err)
			}
		})
	}, prvtest.Awk(b, path))
}

func BenchmarkEfficiency(b *testing.B) {
	path := prvtest.Large(b)
	compare(b, path, func() error {
		_, err := insight.ReadEfficiencyFile(b.Context(), path, insight.Options{})
		return err
	})
}

func BenchmarkProfile(b *testing.B) {
	path := prvtest.Large(b)
	compare(b, path, func() error {
		_, err := insight.ReadProfileFile(b.Context(), path, insight.Options{})
		return err
	})
}

// BenchmarkFindings leaves the clustering out; examples/insight measures the whole job.
func BenchmarkFindings(b *testing.B) {
	for name, path := range map[string]func(testing.TB) string{
		"large": prvtest.Large,
		"100000 threads": func(tb testing.TB) string {
			return prvtest.Simulated(tb, simulate.Options{Tasks: 100_000, Steps: bench.Scale()})
		},
	} {
		b.Run(name, func(b *testing.B) {
			path := path(b)
			compare(b, path, func() error {
				trace, err := insight.ReadFile(b.Context(), path, insight.Options{})
				if err == nil {
					_, err = trace.Analyze(b.Context(), insight.AnalyzeOptions{})
				}
				return err
			})
		})
	}
}
