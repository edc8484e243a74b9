package insight_test

import (
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/paraver/insight"
)

func TestWindowsAddUp(t *testing.T) {
	for _, name := range []string{"phases", "recorded/hybrid", "recorded/off", "recorded/opencl", "recorded/burst"} {
		trace := read(t, name)
		whole := report(t, trace, nil)
		var runtime, useful, waiting, kernels float64
		const parts = 3
		for i := range parts {
			at := func(i int) time.Duration { return time.Duration(whole.End*1e9*float64(i)/parts + 0.5) }
			r, err := trace.Analyze(t.Context(), insight.AnalyzeOptions{From: at(i), To: at(i + 1)})
			if err != nil {
				t.Fatal(err)
			}
			checkLaws(t, r)
			if r.Focus.Begin != at(i).Seconds() && !near(r.Focus.Begin, at(i).Seconds()) || r.Focus.Useful != r.Useful {
				t.Errorf("%s: the focus is %+v", name, r.Focus)
			}
			runtime, useful, waiting, kernels = runtime+r.Runtime, useful+r.Useful, waiting+r.Waiting, kernels+r.DeviceUseful
		}
		within(t, name+"'s runtime", runtime, whole.Runtime, 0.002)
		if !near(useful, whole.Useful) || !near(waiting, whole.Waiting) || !near(kernels, whole.DeviceUseful) {
			t.Errorf("%s: the windows have %g s useful, %g s of waiting and %g s of kernels", name, useful, waiting, kernels)
		}
	}
}

// Each rank is slow in one of two clusters within one step, so evening out either gains nothing.
func TestImbalancesThatCancelSaveNothing(t *testing.T) {
	text, _ := spmd(2, 4, func(rank, _ int) []act {
		return []act{{work: 100 + 50*rank, call: irecv}, meet(150-50*rank, barrier)}
	}).play()
	trace, err := insight.Read(t.Context(), strings.NewReader(text), insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int32]int32{}
	threads := trace.Bursts().Record.Column(2).(*array.Int32).Int32Values()
	for _, c := range report(t, trace, func(row int) int32 { seen[threads[row]]++; return seen[threads[row]] % 2 }).Clusters {
		if c.LoadBalance > 0.85 || c.Saving > 1e-12 || c.StepSaving > 1e-12 {
			t.Errorf("got %+v", c)
		}
	}
}
