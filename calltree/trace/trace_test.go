package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
)

// A worker runs its part of a parallel region, in which a function overlaps the end of a barrier.
func follow(visit func(*trace.Event), h *trace.Header) {
	h.Ranks, h.Threads = []int{1}, []trace.Thread{{}, {Index: 1}}
	part, step := h.Define(trace.Region{Name: "loop", Role: trace.Part}), h.Define(trace.Region{Name: "step"})
	barrier := h.Define(trace.Region{Name: "barrier", Model: trace.OpenMP, Role: trace.TeamBarrier})
	f := &trace.Followers(h, visit)[1]
	f.Count(0, 100)
	f.Enter(10, part)
	f.Enter(12, step)
	f.Count(0, 160)
	f.Enter(30, barrier)
	f.Leave(34, step)
	f.Leave(35, step) // It is not open.
	f.Count(0, 170)
	f.Leave(40, barrier)
	f.Count(0, 175)
	f.Leave(45, part)
	f.Finish(50)
}

func TestAFollowerAddsStatesAndBursts(t *testing.T) {
	var got []string
	follow(func(e *trace.Event) {
		switch e.Kind {
		case trace.State:
			got = append(got, fmt.Sprint(e.Region.Name, " ", e.Time, e.End))
		case trace.Burst:
			got = append(got, fmt.Sprint(e.Burst.Site(), " ", e.Burst.Counters))
		}
	}, new(trace.Header))
	want := "Running 10 30; step, before barrier [60]; barrier 30 40; Running 40 45; loop [5]; Idle 45 50"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
}

func ExampleProfiler() {
	var h trace.Header
	profiler := trace.NewProfiler(&h)
	follow(profiler.Visit, &h)
	p := profiler.Profile()
	for node := range p.Tree.Len() {
		fmt.Printf("%s %.0f ns\n", strings.Join(p.Tree.Path(node), "/"), 1e9*p.Metric("time").Values[node])
	}
	// Output:
	// program 5 ns
	// program/loop 7 ns
	// program/loop/step 18 ns
	// program/loop/step/barrier 4 ns
	// program/loop/barrier 6 ns
}

func ExampleTimeline() {
	var h trace.Header
	follow(trace.NewTimeline(&h, func(s trace.Slice) {
		if !strings.HasSuffix(s.Track, "states") {
			fmt.Println(s.Track+":", s.Name, s.Begin, s.End)
		}
	}).Visit, &h)
	// Output:
	// 1.1.2 functions: step 12 34
	// 1.1.2 OpenMP calls: barrier 30 40
	// 1.1.2 functions: loop 10 45
}

func TestASiteNamesItsFunctionOnce(t *testing.T) {
	s := trace.Site{Region: "solve", Call: "MPI_Send", Caller: "solve", Line: "a.c:7"}
	if got := s.String(); got != "solve, before MPI_Send (a.c:7)" {
		t.Errorf("got %q", got)
	}
}
