package gpu

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree/trace"
	"github.com/perfwarp/perfwarp/calltree/trace/chrome"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/internal/torchtest"
	"github.com/perfwarp/perfwarp/snprof"
)

const us, ms = time.Microsecond, time.Millisecond

func diagnosePath(t testing.TB, path string) *Report {
	t.Helper()
	r, err := Diagnose(t.Context(), chrome.FileSource(path, chrome.Options{}))
	if err != nil {
		t.Fatal(err)
	}
	checkLaws(t, r)
	return r
}

// diagnose reads traces as the files of one folder.
func diagnose(t testing.TB, traces ...[]byte) *Report {
	t.Helper()
	dir := t.TempDir()
	for i, data := range traces {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(len(traces)-i, ".json")), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return diagnosePath(t, dir)
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %.9g, want %.9g", what, got, want)
	}
}

// checkLaws checks that the parts of a report add up.
func checkLaws(t testing.TB, r *Report) {
	t.Helper()
	g, tolerance := r.GPU, 1e-9*(r.TotalSeconds+r.GPU.Window)
	near(t, "the parts of the window", g.Idle+g.Compute+g.NonCompute, g.Window, tolerance)
	near(t, "the causes of idle time", g.Causes.HostWait+g.Causes.KernelWait+g.Causes.Other, g.Idle, tolerance)
	var host, steps float64
	for _, s := range r.HostSteps {
		host += s.Seconds
	}
	near(t, "the host's steps", host, r.HostSeconds, tolerance)
	for _, s := range r.Steps {
		steps += s.Seconds
	}
	if len(r.Steps) > 0 && len(r.Ranks) == 1 {
		near(t, "the profiler's steps", steps, r.TotalSeconds, tolerance)
	}
	if _, err := json.Marshal(r); err != nil || r.HostPercent < 0 || r.HostPercent > 100+1e-9 || r.Breakdown.Evidence() == "" {
		t.Errorf("the host has %g%%, and as JSON: %v", r.HostPercent, err)
	}
}

func job(ranks ...torchtest.Rank) torchtest.Job {
	return torchtest.Job{Steps: 4, Layers: 6, Ranks: ranks, Dispatch: 20 * us, Reduce: 500 * us}
}

func TestPlantedCauses(t *testing.T) {
	sound := torchtest.Rank{Load: 50 * us, Product: ms}
	slowNet := job(sound, sound)
	slowNet.Reduce = 30 * ms
	manyLaunches := job(torchtest.Rank{Load: 50 * us, Product: 4 * us})
	manyLaunches.Layers = 100
	for name, c := range map[string]struct {
		torchtest.Job
		verdict snprof.Verdict
		next    string
		lagging int
	}{
		"large kernels":     {job(sound), snprof.DeviceBound, "the kernel " + torchtest.Backward + ", launched by aten::mm", -1},
		"even ranks":        {job(sound, sound, sound), snprof.DeviceBound, "launched by aten::mm", -1},
		"a slow loader":     {job(torchtest.Rank{Load: 30 * ms, Product: ms}), snprof.HostBound, "Start with " + torchtest.Loader, -1},
		"a middling loader": {job(torchtest.Rank{Load: 2 * ms, Product: ms}), snprof.MildlyHostBound, "more workers", -1},
		"small kernels":     {manyLaunches, snprof.HostBound, "Launch fewer and larger kernels", -1},
		"a slow network":    {slowNet, snprof.DeviceBound, "the communication that no computation hides", -1},
		"one slow device":   {job(sound, torchtest.Rank{Load: 50 * us, Product: 1300 * us}, sound), snprof.DeviceBound, "as it computes", 1},
		"one slow loader": {
			job(sound, sound, sound, sound, sound, sound, torchtest.Rank{Load: 9 * ms, Product: ms}, sound), snprof.HostBound, "longer for the host. Start with enumerate", 6,
		},
	} {
		for seed, noise := range []float64{0, 0.03, 0.06} {
			c.Seed, c.Noise, c.Steps = uint64(seed), noise, 3+2*seed
			r := diagnose(t, c.Traces()...)
			lagging := -1
			if r.Lag != nil {
				lagging = r.Lag.Rank
			}
			if r.Verdict != c.verdict || !strings.Contains(r.NextStep, c.next) || lagging != c.lagging || len(r.Steps) != c.Steps || len(r.Warnings) > 0 {
				t.Errorf("%s, noise %g: %s in %d steps, rank %d lags, %v. %s", name, noise, r.Verdict, len(r.Steps), lagging, r.Warnings, r.NextStep)
			}
		}
	}
}

func TestPlantedAmounts(t *testing.T) {
	r := diagnose(t, job(torchtest.Rank{Load: ms, Product: ms}, torchtest.Rank{Load: 11 * ms, Product: ms}).Traces()...)
	near(t, "the loader", r.HostSteps[0].Seconds, 4*0.011, 1e-12)
	near(t, "the lag for the host", r.Lag.Host, 4*0.010, 1e-12)
	near(t, "the lag", r.Lag.Seconds, 4*0.010, 1e-12)
	near(t, "compute", r.GPU.Compute, 4*(6*0.0031+0.0003), 1e-12)
	if c := r.GPU.Transfers; len(c) != 1 || c[0].Count != 8 || *c[0].Bytes != 8<<22 {
		t.Errorf("got the transfers %+v", c)
	}
	launchers := map[string]string{}
	for _, k := range r.GPU.Kernels {
		launchers[k.Name] = k.Operator
	}
	if diff := cmp.Diff(map[string]string{
		torchtest.Forward: "aten::addmm", torchtest.Backward: "aten::mm", torchtest.Activation: "aten::relu",
		torchtest.Update: "aten::_foreach_add_", torchtest.AllReduce: "c10d::allreduce_",
	}, launchers); diff != "" {
		t.Error(diff)
	}
}

// A span is an event in whole microseconds.
type span struct {
	category, name                  string
	thread, begin, end, correlation int
}

func write(spans ...span) []byte {
	var events []string
	for _, s := range spans {
		events = append(events, fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"pid":1,"tid":%d,"ts":%d,"dur":%d,"args":{"correlation":%d}}`,
			s.category, s.name, s.thread, s.begin, s.end-s.begin, s.correlation))
	}
	return []byte(`{"traceEvents":[` + strings.Join(events, ",\n") + "]}")
}

func TestHostTimeGoesToWhatTheThreadDoes(t *testing.T) {
	r := diagnose(t, write(
		span{"user_annotation", "ProfilerStep#1", 1, 0, 2000, 0},
		span{"user_annotation", "forward", 1, 100, 1000, 0},
		span{"cpu_op", "aten::convolution", 1, 200, 800, 0}, // It is listed before the operator around it.
		span{"cpu_op", "aten::conv2d", 1, 200, 900, 0},
		span{"cpu_op", "elsewhere", 2, 0, 2000, 0},
		span{"cuda_runtime", "cudaMalloc", 1, 300, 600, 1},
		span{"cuda_runtime", "cudaLaunchKernel", 1, 700, 710, 2},
		span{"kernel", "k", 7, 715, 1500, 2},
	))
	got := map[string]float64{}
	for _, s := range r.HostSteps {
		got[s.Step] = math.Round(s.Seconds * 1e6)
	}
	want := map[string]float64{betweenOperators: 600, "forward": 100, "aten::conv2d": 200, "cudaMalloc": 300, "cudaLaunchKernel": 10, launchLatency: 5}
	if diff := cmp.Diff(want, got); diff != "" || r.GPU.Kernels[0].Operator != "aten::convolution" {
		t.Errorf("%s launched by %s", diff, r.GPU.Kernels[0].Operator)
	}
}

func TestAHostThatRunsAheadIsNotBlamed(t *testing.T) {
	r := diagnose(t, write(
		span{"user_annotation", "ProfilerStep#1", 1, 10, 30, 0}, span{"user_annotation", "ProfilerStep#2", 1, 30, 50, 0},
		span{"cuda_runtime", "cudaLaunchKernel", 1, 10, 15, 8}, span{"cuda_runtime", "cudaLaunchKernel", 1, 30, 35, 9},
		span{"kernel", "earlier", 7, 500, 1000, 7}, span{"kernel", "k", 7, 1000, 4010, 8}, span{"kernel", "k", 7, 6000, 9010, 9},
	))
	if r.Verdict != snprof.DeviceBound || r.HostSeconds != 0 || len(r.Warnings) != 1 || !strings.Contains(r.NextStep, "queued already") {
		t.Errorf("got %+v, %v", r.Diagnosis, r.Warnings)
	}
	near(t, "the first step", r.Steps[0].Seconds, 0.004, 1e-12)
	near(t, "the second step", r.Steps[1].Seconds, 0.005, 1e-12)
	near(t, "compute", r.GPU.Compute, 0.00602, 1e-12)
}

func TestDevicesOfOneProcessAreToldApart(t *testing.T) {
	// Device 2 computes from 0 to 600 µs, and device 10 for the given time.
	for name, c := range map[string]struct {
		begin, end int
		idle       [2]float64
		next       string
	}{
		"in turn": {600, 1000, [2]float64{400e-6, 600e-6}, "Device 10 is idle for 600 µs (60% of the time)"},
		"at once": {0, 600, [2]float64{0, 0}, "Start with the kernel"},
		"touched": {0, 1, [2]float64{0, 599e-6}, "Start with the kernel"},
	} {
		r := diagnose(t, fmt.Appendf(nil, `[{"ph":"X","cat":"kernel","name":"a","pid":2,"tid":7,"ts":0,"dur":600},
			{"ph":"X","cat":"kernel","name":"b","pid":10,"tid":7,"ts":%d,"dur":%d}]`, c.begin, c.end-c.begin))
		want := []Usage{{"2", 600e-6, c.idle[0]}, {"10", float64(c.end-c.begin) / 1e6, c.idle[1]}}
		if diff := cmp.Diff(want, r.Ranks[0].Devices); diff != "" || !strings.HasPrefix(r.NextStep, c.next) || !strings.Contains(r.Breakdown.Evidence(), "% idle") {
			t.Errorf("%s: %s %s", name, diff, r.NextStep)
		}
	}
}

func TestAWaitForAnAbsentRankIsPointedOut(t *testing.T) {
	sound := torchtest.Rank{Load: 50 * us, Product: ms}
	traces := job(sound, sound, torchtest.Rank{Load: 30 * ms, Product: ms}).Traces()
	for n := 1; n <= 3; n++ {
		next := diagnose(t, traces[:n]...).NextStep
		if strings.Contains(next, fmt.Sprintf("only %d of the run's 3 ranks", n)) != (n < 3) {
			t.Errorf("%d ranks: %s", n, next)
		}
	}
}

func TestEachStepIsJudgedByItsSlowestRanks(t *testing.T) {
	// In each of four steps of 10 ms, a slow rank loads for 7 ms and any other not at all. All compute for 2 ms, and then meet.
	for name, c := range map[string]struct {
		ranks int
		slow  func(rank, step int) bool
		next  string
	}{
		"in turn":        {4, func(rank, step int) bool { return rank == step }, "The rank that lags changes from step to step, and the lags add up to 28 ms. Start with enumerate"},
		"a few of many":  {12, func(rank, step int) bool { return rank == 3*step }, "The rank that lags changes"},
		"always one":     {5, func(rank, _ int) bool { return rank == 2 }, "Rank 2 lags by 28 ms, as its device waits 28 ms longer for the host. Start"},
		"one node's":     {8, func(rank, _ int) bool { return rank >= 4 }, "Rank 5 and 2 more are about as slow. Start"},
		"all except one": {4, func(rank, _ int) bool { return rank > 0 }, "Start with enumerate"},
	} {
		var traces [][]byte
		for rank := range c.ranks {
			var spans []span
			for step := range 4 {
				begin, id := 10_000*step, 2*step+1
				loaded := begin
				if c.slow(rank, step) {
					loaded += 7000
				}
				spans = append(spans,
					span{"user_annotation", fmt.Sprint("ProfilerStep#", step), 1, begin, begin + 10_000, 0},
					span{"user_annotation", torchtest.Loader, 1, begin, loaded, 0},
					span{"cuda_runtime", "cudaLaunchKernel", 1, loaded, loaded, id}, span{"kernel", "k", 7, loaded, loaded + 2000, id},
					span{"cuda_runtime", "cudaLaunchKernel", 1, loaded + 1, loaded + 2, id + 1}, span{"kernel", "nccl", 8, loaded + 2000, begin + 10_000, id + 1})
			}
			traces = append(traces, fmt.Appendf(nil, `{"distributedInfo":{"rank":%d},%s`, rank, write(spans...)[1:]))
		}
		r := diagnose(t, traces...)
		near(t, name, r.HostPercent, 70, 1e-9)
		near(t, name, r.TotalSeconds, 0.04, 1e-12)
		if !strings.Contains(r.NextStep, c.next) || strings.Contains(r.NextStep, "communication") {
			t.Errorf("%s: %s", name, r.NextStep)
		}
	}
}

func TestARunWithoutStepsIncludesTheHostsWorkAroundTheKernels(t *testing.T) {
	r := diagnose(t, write(
		span{"user_annotation", torchtest.Loader, 1, 1000, 6000, 0}, span{"cpu_op", "elsewhere", 2, 0, 90_000, 0},
		span{"cuda_runtime", "cudaLaunchKernel", 1, 6000, 6000, 1}, span{"kernel", "k", 7, 6000, 8000, 1},
		span{"cpu_op", "aten::sort", 1, 8000, 11_000, 0}, span{"cuda_runtime", "cudaDeviceSynchronize", 1, 50_000, 50_100, 2},
	))
	near(t, "the run", r.TotalSeconds, 0.010, 1e-12)
	near(t, "the loader", r.HostSteps[0].Seconds, 0.005, 1e-12)
	near(t, "the last operator", r.HostSteps[1].Seconds, 0.003, 1e-12)
	near(t, "the window", r.GPU.Window, 0.002, 1e-12)

	queued := diagnose(t, write(
		span{"cpu_op", "aten::mm", 1, 0, 100, 0}, span{"cuda_runtime", "cudaLaunchKernel", 1, 90, 95, 1}, span{"kernel", "k", 7, 6000, 8000, 1},
	))
	near(t, "a run whose first work was queued", queued.TotalSeconds, 0.002, 1e-12)
}

func TestTimesEqualACountOfMicroseconds(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var spans []span
		var running [1200][3]bool
		for i := range 1 + random.IntN(30) {
			kind, begin := random.IntN(3), 100+random.IntN(1000)
			s := span{"kernel", []string{"gemm", "ncclKernel", "Memcpy"}[kind], random.IntN(3), begin, begin + 1 + random.IntN(60), i + 1}
			launch := begin - random.IntN(100)
			spans = append(spans, s, span{"cuda_runtime", "cudaLaunchKernel", 1, launch, launch + 2, i + 1})
			for at := s.begin; at < s.end; at++ {
				running[at][kind] = true
			}
		}
		var want Times
		var idle float64
		for _, now := range running {
			if now == [3]bool{} {
				idle += 1e-6
				continue
			}
			if want.Window > 0 {
				want.Window, want.Idle = want.Window+idle, want.Idle+idle
			}
			idle = 0
			for sum, counts := range map[*float64]bool{
				&want.Window: true, &want.Compute: now[0], &want.NonCompute: !now[0], &want.Communication: now[1], &want.Exposed: now[1] && !now[0], &want.Memory: now[2],
			} {
				if counts {
					*sum += 1e-6
				}
			}
		}
		if diff := cmp.Diff(want, diagnose(t, write(spans...)).GPU.Times, cmpopts.EquateApprox(0, 1e-12), cmpopts.IgnoreFields(Times{}, "Overlap", "Causes")); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}

func TestLawsHoldForAnySpans(t *testing.T) {
	kinds := [][2]string{
		{"user_annotation", "ProfilerStep#1"}, {"user_annotation", "ProfilerStep#2"}, {"user_annotation", torchtest.Loader}, {"cpu_op", "op"}, {"python_function", "f"},
		{"cuda_runtime", "cudaLaunchKernel"}, {"cuda_runtime", "cudaFree"}, {"kernel", "k"}, {"kernel", "nccl"}, {"gpu_memcpy", "c"}, {"mtia_ccp_events", "event_wait"},
	}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		unit := []int{1, 20, min(4e14, math.MaxInt/32)}[seed%3] // With the last, the times reach the bounds of what is read.
		var spans []span
		for range 1 + random.IntN(14) {
			kind, begin := kinds[random.IntN(len(kinds))], unit*(random.IntN(23)-11)
			spans = append(spans, span{kind[0], kind[1], random.IntN(2), begin, begin + unit*random.IntN(12), random.IntN(5)})
		}
		data := write(spans...)
		open := func() *chrome.Trace {
			return chrome.StreamSource(bytes.NewReader(data[:len(data)-2*int(seed%2)]), chrome.Options{KeepPartial: true})
		}
		r, err := Diagnose(t.Context(), open())
		testenv.CheckTyped(t, "Diagnose", err)
		if err == nil {
			checkLaws(t, r)
		}
		var h trace.Header
		testenv.CheckTyped(t, "Read", open().Read(t.Context(), trace.Selection{}, &h, trace.NewProfiler(&h).Visit))
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, data)
		}
	}
}

func TestOrderAndPipesMakeNoDifference(t *testing.T) {
	j := job(torchtest.Rank{Load: ms, Product: 30 * us})
	j.Noise, j.Views = 0.2, 2
	data := j.Traces()[0]
	same := cmp.Options{cmpopts.IgnoreFields(Rank{}, "File"), cmpopts.EquateApprox(1e-12, 0)}
	want := diagnose(t, data)
	piped, err := Diagnose(t.Context(), chrome.StreamSource(bytes.NewReader(testenv.Gzip(data)), chrome.Options{}))
	if diff := cmp.Diff(want, piped, same); err != nil || diff != "" {
		t.Errorf("through a pipe: %v %s", err, diff)
	}
	// The order tells which of two spans with the same times is the outer, so the outer ones are left out here.
	lines := strings.Split(strings.ReplaceAll(string(data), `"cpu_op", "name": "aten::linear`, `"python_function", "name": "f`), "\n")
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, `"cpu_op", "name": "autograd`, `"python_function", "name": "f`)
	}
	want = diagnose(t, []byte(strings.Join(lines, "\n")))
	events := lines[3 : len(lines)-3]
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	if diff := cmp.Diff(want, diagnose(t, []byte(strings.Join(lines, "\n"))), same); diff != "" {
		t.Errorf("shuffled: %s", diff)
	}
}

func TestOperatorsAreNotHeld(t *testing.T) {
	if testing.Short() {
		t.Skip("counts allocations, to which the race detector adds")
	}
	allocations := func(views int) uint64 {
		j := job(torchtest.Rank{Load: ms, Product: ms})
		j.Views = views
		file := chrome.FileSource(testenv.WriteFile(t, "trace.json", j.Traces()[0]), chrome.Options{})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testenv.Must(Diagnose(t.Context(), file))
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// Even at 8 bytes each, 24,000 more operators would take 192 kB.
	if few, many := allocations(10), allocations(1010); many > few+100_000 {
		t.Errorf("allocated %d bytes with few operators, and %d with many", few, many)
	}
}

func TestMissingWork(t *testing.T) {
	hostOnly := write(span{"cpu_op", "aten::mm", 1, 0, 10, 0})
	_, err := Diagnose(t.Context(), chrome.StreamSource(bytes.NewReader(hostOnly), chrome.Options{Name: "cpu.json"}))
	if e, ok := errors.AsType[*perfwarp.Error](err); !ok || e.File != "cpu.json" || !errors.Is(err, ErrNoDevice) {
		t.Errorf("got %v", err)
	}
	data := job(torchtest.Rank{Load: 50 * us, Product: ms}).Traces()[0]
	if r := diagnose(t, data, hostOnly); len(r.Ranks) != 1 || !strings.Contains(fmt.Sprint(r.Warnings), "no device works") {
		t.Errorf("got %d ranks and %v", len(r.Ranks), r.Warnings)
	}
	lost := bytes.ReplaceAll(data, []byte(`"X", "cat": "kernel", "name": "sim_`), []byte(`"i", "name": "`))
	if r := diagnose(t, lost); !strings.Contains(fmt.Sprint(r.Warnings), "lacks the kernels of 48 of 80 launches") {
		t.Errorf("got %v", r.Warnings)
	}
	// The steps are all in the part that is left, but most of their kernels are not.
	cut, _, _ := bytes.Cut(data, []byte(`"correlation": 30`))
	r, err := Diagnose(t.Context(), chrome.StreamSource(bytes.NewReader(cut), chrome.Options{KeepPartial: true}))
	if err != nil || r.Verdict != snprof.DeviceBound || len(r.Steps) != 2 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestTheSampleIsTheSimulation(t *testing.T) {
	j := torchtest.Job{
		Steps: 4, Layers: 4, Dispatch: 20 * us, Reduce: 3 * ms, Noise: 0.03,
		Ranks: []torchtest.Rank{{Load: 300 * us, Product: 800 * us}, {Load: 6 * ms, Product: 800 * us}},
	}
	for rank, data := range j.Traces() {
		testenv.Golden(t, fmt.Sprintf("testdata/simulated/rank%d.json", rank), data)
	}
}

func FuzzDiagnose(f *testing.F) {
	f.Add(write(
		span{"user_annotation", "ProfilerStep#1", 1, 0, 50, 0}, span{"user_annotation", "ProfilerStep#2", 1, 50, 900, 0},
		span{"cpu_op", "a", 1, 5, 70, 0}, span{"cuda_runtime", "cudaLaunchKernel", 1, 10, 15, 2}, span{"cuda_runtime", "cudaMemcpy", 1, 60, 65, 3},
		span{"kernel", "nccl", 7, 1, 9, 1}, span{"kernel", "k", 7, 20, 40, 2}, span{"gpu_memcpy", "c", 8, 99, 140, 3},
	))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Diagnose(t.Context(), chrome.StreamSource(bytes.NewReader(data), chrome.Options{KeepPartial: true}))
		testenv.CheckTyped(t, "Diagnose", err)
		if err == nil {
			checkLaws(t, r)
		}
	})
}
