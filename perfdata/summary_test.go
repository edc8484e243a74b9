package perfdata_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/perfdata"
)

func TestSummaryNamesTheProgramsOwnFunctions(t *testing.T) {
	stack := func(frames ...perfdata.Frame) (s *perfdata.Stack) {
		for i := range frames {
			s = s.Push(&frames[i])
		}
		return s
	}
	own := func(name string) perfdata.Frame { return perfdata.Frame{Name: name, Binary: "/bin/app"} }
	libc := func(name string) perfdata.Frame { return perfdata.Frame{Name: name, Binary: "/lib/libc.so.6"} }
	futex := perfdata.Frame{Name: "__x64_sys_futex", Kernel: true}
	const ms = 1_000_000
	worker := &perfdata.Thread{Names: []string{"w\x1b"}, OnCPU: 40 * ms, Blocked: 100 * ms, Costs: []perfdata.Cost{
		{Weight: 30 * ms, Stack: stack(libc("start"), own("main"), own("solve"))},
		{Weight: 10 * ms, Stack: stack(own("main"), libc("memcpy"), libc("__memcpy_avx"))},
		{Weight: 60 * ms, State: perfdata.Blocked, Stack: stack(own("lock"), libc("pthread_mutex_lock"), futex)},
		{Weight: 30 * ms, State: perfdata.Blocked, Stack: stack(own("join"), libc("[libc.so.6]"), futex)},
		{Weight: 10 * ms, State: perfdata.Blocked},
	}}
	rec := &perfdata.Recording{
		Events:  []perfdata.Event{{Name: "cpu-clock", Unit: "ns", Clock: true, Samples: 4}},
		Threads: []*perfdata.Thread{worker, worker}, Begin: ms, End: 151 * ms, OffCPU: true, BlockedOnly: true,
	}
	const want = `2 threads in 150 ms: 80 ms on the CPU, 200 ms blocked

cpu-clock  share  thread  where
60 ms        75%  w\x1b   solve
20 ms        25%  w\x1b   main > memcpy

blocked  share  thread  where
120 ms     60%  w\x1b   lock > pthread_mutex_lock
60 ms      30%  w\x1b   join > futex
20 ms      10%  w\x1b   [no stack]
`
	var got strings.Builder
	if err := rec.WriteSummary(&got, ""); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
	if rec.WriteSummary(&got, "cycles") == nil {
		t.Error("an event that was not recorded is no error")
	}
}
