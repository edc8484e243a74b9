package insight_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

// A hybrid is a simulated run whose ranks have several threads, or one thread and a stream. Each of its ten
// steps has serial code, the parallel regions or kernels, and MPI_Allreduce. Times are in microseconds.
type hybrid struct {
	ranks, threads int
	regions        int // There are so many in a step, and all have one name.
	gpu            bool
	serial         func(rank, step int) int
	work           func(rank, thread, step int) int
	firstFork      int // It takes this long to create the threads.
	noise          float64
}

func (p hybrid) Read(_ context.Context, _ trace.Selection, h *trace.Header, visit func(*trace.Event)) error {
	h.Ranks, h.FromStart = []int{p.ranks}, true
	for i := range p.ranks * p.threads {
		t := trace.Thread{Rank: i / p.threads, Index: i % p.threads}
		if p.gpu && t.Index > 0 {
			t.Device = fmt.Sprint("GPU ", t.Rank)
		}
		h.Threads = append(h.Threads, t)
	}
	fork := h.Define(trace.Region{Name: "parallel", Model: trace.OpenMP, Role: trace.Fork})
	part := h.Define(trace.Region{Name: "sweep", Model: trace.OpenMP, Role: trace.Part})
	wait := h.Define(trace.DeviceCall("CUDA", "cudaDeviceSynchronize"))
	if p.gpu {
		fork, part = h.Define(trace.DeviceCall("CUDA", "cudaLaunch")), h.Define(trace.Region{Name: "sweep", Model: "CUDA", Role: trace.Kernel})
	}
	allreduce, threads, random := h.Define(trace.MPICall("MPI_Allreduce")), trace.Followers(h, visit), rand.New(rand.NewPCG(1, 2))
	noisy := func(micros int) int64 { return int64(1000 * float64(micros) * (1 + p.noise*(2*random.Float64()-1))) }
	stay := func(thread int, r *trace.Region, begin, end int64) {
		threads[thread].Enter(begin, r)
		threads[thread].Leave(end, r)
	}
	region := func(rank, step int, begin int64) (end int64) {
		main, start := rank*p.threads, begin+2000
		if p.gpu {
			end = start + noisy(p.work(rank, 1, step))
			stay(main, fork, begin, start)
			stay(main+1, part, start, end)
			stay(main, wait, start+1000, end+1000)
			return end + 1000
		}
		threads[main].Enter(begin, fork)
		if step == 0 {
			start += int64(1000 * p.firstFork / p.regions)
		}
		for i := range p.threads {
			done := start + noisy(p.work(rank, i, step))
			stay(main+i, part, start, done)
			end = max(end, done+1000)
		}
		threads[main].Leave(end, fork)
		return end
	}
	for step := range 10 {
		begin := h.End
		for rank := range p.ranks {
			main := &threads[rank*p.threads]
			main.Begin(begin)
			now := begin + noisy(p.serial(rank, step))
			for range p.regions {
				now = region(rank, step, now) + 3000
			}
			main.Enter(now, allreduce)
			h.End = max(h.End, now+5000)
		}
		for rank := range p.ranks {
			threads[rank*p.threads].Leave(h.End, allreduce)
		}
	}
	for i := range threads {
		threads[i].Finish(h.End)
	}
	return nil
}

// report fills in what is not set: four ranks of four threads, 100 µs of serial code, and one region of 10 ms.
func (p hybrid) report(t *testing.T) *insight.Report {
	t.Helper()
	p.ranks, p.threads, p.regions = max(p.ranks, 4), max(p.threads, 4), max(p.regions, 1)
	if p.gpu {
		p.threads = 2
	}
	if p.serial == nil {
		p.serial = func(int, int) int { return 100 }
	}
	if p.work == nil {
		p.work = func(int, int, int) int { return 10 * ms }
	}
	r := report(t, testenv.Must(insight.ReadSource(t.Context(), p)), func(int) int32 { return 0 })
	checkCosts(t, r)
	return r
}

// plus returns some microseconds if a condition holds, and else none.
func plus(holds bool, micros int) int {
	if holds {
		return micros
	}
	return 0
}
