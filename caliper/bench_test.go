package caliper

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/perfwarp/perfwarp/internal/calitest"
)

func simulatedTrace(tb testing.TB, size int64) (text []byte, inRegions int64) {
	var b bytes.Buffer
	inRegions, err := calitest.WriteTrace(&b, 1, size)
	if err != nil {
		tb.Fatal(err)
	}
	return b.Bytes(), inRegions
}

// The benchmarks of examples/query set these beside other tools.
func BenchmarkRead(b *testing.B) {
	trace, _ := simulatedTrace(b, 16<<20)
	for _, c := range []struct {
		name    string
		text    []byte
		metrics []string
	}{
		{"spot/all", calitest.Profile(1), nil},
		{"spot/one", calitest.Profile(1), []string{"Avg time/rank"}},
		{"trace/all", trace, nil},
		{"trace/one", trace, []string{"time.duration.ns"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(b.Context(), bytes.NewReader(c.text), Options{Metrics: c.metrics}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkLine(b *testing.B) {
	lines := bytes.Split(calitest.Profile(1), []byte("\n"))
	for name, parse := range map[string]func(*line, []byte) error{"usual": (*line).parse, "any": (*line).parseAny} {
		b.Run(name, func(b *testing.B) {
			var l line
			for b.Loop() {
				for _, text := range lines {
					_ = parse(&l, text)
				}
			}
		})
	}
}

func BenchmarkParseNumber(b *testing.B) {
	text := []byte("0.000553562")
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			parseNumber(text)
		}
	})
	b.Run("strconv", func(b *testing.B) {
		for b.Loop() {
			_, _ = strconv.ParseFloat(string(text), 64)
		}
	})
}
