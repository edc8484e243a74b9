package trace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// arrivals is a format of our own. It has the nanosecond at which each rank arrives at a barrier.
type arrivals []int64

func (a arrivals) Read(ctx context.Context, _ trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	// The header must have the ranks and the threads before the first event, and the end after the last.
	h.Name, h.Ranks = "arrivals", []int{len(a)}
	for rank, time := range a {
		h.Threads = append(h.Threads, trace.Thread{Rank: rank})
		h.End = max(h.End, time)
	}
	solve, barrier := h.Define(trace.Region{Name: "solve"}), h.Define(trace.MPICall("MPI_Barrier"))

	// A follower takes the regions that a thread enters and leaves, and gives all of its events to visit.
	threads := trace.Followers(h, visit)
	for rank, time := range a {
		thread := &threads[rank]
		thread.Enter(0, solve)
		thread.Leave(time, solve)
		thread.Enter(time, barrier)
		thread.Leave(h.End, barrier)
		thread.Finish(h.End)
	}
	return ctx.Err()
}

// This example writes a Source for a new format, and assesses a run in it.
func ExampleSource() {
	e, err := insight.EfficiencyOf(context.Background(), arrivals{6e6, 6e6, 8e6, 4e6})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("load balance:", e.LoadBalance)
	// Output: load balance: 75.0%
}
