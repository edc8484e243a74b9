package report

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/browsertest"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// BenchmarkPage makes and opens the pages of large simulated traces, which go through a
// pipe and never to disk. The trace of 100 MB is about the largest that a page holds in
// full. The times of the browser are its main thread's CPU time, but for open-wall-ms.
func BenchmarkPage(b *testing.B) {
	for _, c := range []struct {
		name  string
		tasks int
		bytes int64
	}{{"100MB-64ranks", 64, 100e6}, {"1GB-64ranks", 64, 1e9}, {"1GB-10000ranks", 10_000, 1e9}} {
		b.Run(c.name, func(b *testing.B) {
			chromium := browsertest.Start(b)
			delay := simulate.Delay{Task: c.tasks / 3, Step: 20, Duration: 2 * time.Second}
			series := analyze(b, piped(b, simulate.Options{Tasks: c.tasks, Bytes: c.bytes, Delay: delay}))
			var page []byte
			for b.Loop() {
				page = html(b, series, pageBudget)
			}
			began := time.Now()
			opening := chromium.Busy(func() { chromium.Open(page) })
			wall := time.Since(began)
			chromium.Screenshot(c.name)
			chromium.TabTo("#physical .lanes")
			zooming := chromium.Busy(func() { chromium.Press("+") })
			finding := chromium.Busy(func() { chromium.Click("#findings button") })
			chromium.Screenshot(c.name + "-finding")

			b.ReportMetric(float64(len(page))/1e6, "page-MB")
			for unit, t := range map[string]time.Duration{"open-ms": opening, "open-wall-ms": wall, "zoom-ms": zooming, "finding-ms": finding} {
				b.ReportMetric(1000*t.Seconds(), unit)
			}
		})
	}
}

func piped(b *testing.B, opts simulate.Options) *insight.Trace {
	var pcf strings.Builder
	check(b, simulate.WritePCF(&pcf, opts))
	names, err := paraver.ReadPCF(b.Context(), strings.NewReader(pcf.String()), paraver.Options{})
	check(b, err)
	r, w := io.Pipe()
	go func() { w.CloseWithError(simulate.WriteTrace(b.Context(), w, opts)) }()
	trace, err := insight.Read(b.Context(), r, insight.Options{Name: "simulated.prv", PCF: names})
	check(b, errors.Join(err, r.Close()))
	return trace
}
