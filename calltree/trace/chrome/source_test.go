package chrome

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// events returns the header of a trace and its bursts in words. It checks that the events keep to the model.
func events(t *testing.T, src *Trace) (h trace.Header, bursts []string, err error) {
	open := map[int]int{}
	err = src.Read(t.Context(), trace.Selection{}, &h, func(e *trace.Event) {
		if e.Time < 0 || e.End < e.Time && e.Kind != trace.Enter || e.End > h.End {
			t.Errorf("an event lasts from %d to %d, in a trace that ends at %d", e.Time, e.End, h.End)
		}
		switch e.Kind {
		case trace.Enter:
			open[e.Thread]++
		case trace.Leave:
			open[e.Thread]--
		case trace.Burst:
			bursts = append(bursts, fmt.Sprintf("%v %s %d-%d", h.Threads[e.Thread], e.Burst.Site(), e.Time/1000, e.End/1000))
		}
	})
	for thread, n := range open {
		if n != 0 {
			t.Errorf("thread %d has not left %d regions", thread, n)
		}
	}
	return h, bursts, err
}

func x(category, name string, process, thread, begin, end int) string {
	return fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"pid":%d,"tid":%d,"ts":%d,"dur":%d}`, category, name, process, thread, begin, end-begin)
}

func TestBursts(t *testing.T) {
	for name, c := range map[string]struct{ events, want []string }{
		"kernels": {
			[]string{
				x("cpu_op", "op", 5, 5, 100, 150), x("kernel", "a", 0, 7, 110, 120), x("kernel", "a", 0, 7, 120, 130), x("kernel", "early", 0, 7, 128, 140),
				x("kernel", "ncclKernel", 0, 8, 110, 150), x("gpu_memcpy", "copy", 0, 7, 141, 142),
			},
			[]string{"1.1.2 a 10-20", "1.1.2 a 20-30", "1.1.3 early 28-40"},
		},
		"operators": {
			[]string{x("user_annotation", "step", 5, 5, 0, 50), x("cpu_op", "outer", 5, 5, 10, 20), x("cpu_op", "inner", 5, 5, 10, 19), x("cpu_op", "inner", 5, 4, 20, 30)},
			[]string{"1.1.1 outer 10-20", "1.1.2 inner 20-30"},
		},
		"plain spans": {
			[]string{x("", "main", 10, 1, 0, 50), x("", "leaf", 10, 1, 10, 20), x("", "leaf", 9, 1, 5, 6)},
			[]string{"1.1.1 leaf 5-6", "1.2.1 leaf 10-20"},
		},
	} {
		_, got, err := events(t, StreamSource(strings.NewReader("["+strings.Join(c.events, ",")+"]"), Options{}))
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestRanksAreAlignedByTheirClocks(t *testing.T) {
	file := func(rank, base, begin int) string {
		return fmt.Sprintf(`{"traceEvents":[%s,%s],"distributedInfo":{"rank":%d},"baseTimeNanoseconds":%d}`,
			x("cpu_op", "op", 5, 5, begin, begin+1), x("kernel", "k", 0, 7, begin+1, begin+3), rank, base)
	}
	h, got, err := events(t, folder(t, map[string]string{"a.json": file(8, 1e9, 10), "b.json": file(2, 1e9-20_000, 25)}))
	if diff := cmp.Diff([]string{"1.1.2 k 1-3", "1.2.2 k 6-8"}, got); diff != "" || err != nil || h.Threads[3].Device != "device 0 of rank 8" {
		t.Errorf("%v %+v %s", err, h, diff)
	}
}

func TestEventsGiveTheSameStacks(t *testing.T) {
	for seed := range uint64(100) {
		text, want := randomSpans(seed)
		var h trace.Header
		p := trace.NewProfiler(&h)
		if err := StreamSource(strings.NewReader(text), Options{}).Read(t.Context(), trace.Selection{}, &h, p.Visit); err != nil {
			t.Fatal(err)
		}
		got := folded(p.Profile(), "time")
		delete(got, "") // The root has the time between the spans.
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s: %s", text, diff)
		}
	}
}

func TestEveryKernelOfARealTraceIsABurst(t *testing.T) {
	// These are the kernels of the census, without NCCL's.
	for name, want := range map[string]int{"alexnet": 79, "vllm-decode-graph": 425, "mi210-gpu-only": 562, "nccl-data": 2679} {
		if _, bursts, err := events(t, FileSource(testenv.Data(t, "kineto", name+".json.gz"), Options{})); len(bursts) != want || err != nil {
			t.Errorf("%s: got %d bursts, want %d; %v", name, len(bursts), want, err)
		}
	}
}
