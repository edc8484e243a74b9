package insight

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestKeepPartialMeasuresTheRecordedPart(t *testing.T) {
	// The file stops at 400 ns, when rank 0 has computed for 400 ns and rank 1 for 300.
	const cut = "#Paraver (d):1000_ns:1(2):1:2(1:1,1:1)\n1:1:1:1:1:0:900:1\n1:2:1:2:1:0:300:1\n1:2:1:2:1:300:400:5\n1:2:1:2:1:400:950:1\n"
	if _, err := ReadEfficiency(t.Context(), strings.NewReader(cut), Options{}); !errors.Is(err, perfwarp.ErrTruncated) {
		t.Errorf("got %v, want a cut", err)
	}
	keep := Options{KeepPartial: true}
	report := testenv.Must(testenv.Must(Read(t.Context(), strings.NewReader(cut), keep)).Analyze(t.Context(), AnalyzeOptions{}))
	for _, e := range []*Efficiency{&report.Efficiency, testenv.Must(ReadEfficiency(t.Context(), strings.NewReader(cut), keep))} {
		if e.Runtime != 400e-9 || e.Useful != 700e-9 || math.Abs(float64(e.Parallel)-0.875) > 1e-9 || len(e.Warnings) != 1 {
			t.Errorf("got %+v", e)
		}
	}
	p := testenv.Must(ReadProfile(t.Context(), strings.NewReader(cut), keep))
	if got := p.Metric("time").Values[0]; math.Abs(got-800e-9) > 1e-15 {
		t.Errorf("the profile has %g s, want 400 ns for each rank", got)
	}
}

func TestHalfOfARealTraceIsAsEfficient(t *testing.T) {
	packed := testenv.ReadFile(t, testenv.Data(t, "paraver", "public", "epoch_4proc.prv.gz"))
	lines := bytes.SplitAfter(testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(packed))))), []byte("\n"))
	half := bytes.Join(lines[:len(lines)/2], nil)
	e := testenv.Must(ReadEfficiency(t.Context(), bytes.NewReader(half), Options{KeepPartial: true}))
	if e.Parallel < 0.95 || e.Parallel > 1 || e.Runtime > 3 {
		t.Errorf("got %v in %g s; the whole run has 97%% in 6.08 s", e.Parallel, e.Runtime)
	}
}
