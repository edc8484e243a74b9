package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/perfdata"
)

const (
	script         = `</script><script>window.ran=1</script><img src=x onerror="window.ran=1"><!--`
	adaptystFolder = "../adaptyst/testdata/constructed"
	ms             = 1_000_000
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func html(tb testing.TB, r *Run, opts Options) []byte {
	tb.Helper()
	var page bytes.Buffer
	check(tb, r.WriteHTML(tb.Context(), &page, opts))
	return page.Bytes()
}

// simulated returns a run of 100 ms. The thread "solver" works for 60 ms, of
// which 20 are in a recursive call, and waits for 40. Another works for 100.
func simulated() *Run {
	stack := func(lines ...int) (s *perfdata.Stack) {
		for _, line := range lines {
			s = s.Push(&perfdata.Frame{Name: []string{"", "main", "solve", "wait", script}[line], File: "/build/src/a.c", Line: line})
		}
		return s
	}
	solver := &perfdata.Thread{
		PID: 7, TID: 7, Names: []string{"solver"}, OnCPU: 60 * ms, Blocked: 40 * ms,
		Costs: []perfdata.Cost{
			{Time: 41 * ms, Weight: 40 * ms, Stack: stack(1, 2)},
			{Time: 61 * ms, Weight: 20 * ms, Stack: stack(1, 2, 2)},
			{Time: 61 * ms, Weight: 40 * ms, Stack: stack(1, 3), State: perfdata.Blocked},
		},
		Waits: []perfdata.Wait{{Begin: 61 * ms, End: 101 * ms, State: perfdata.Blocked}},
	}
	other := &perfdata.Thread{
		PID: 7, TID: 8, Names: []string{script}, Parent: solver, OnCPU: 100 * ms,
		Costs: []perfdata.Cost{{Time: 101 * ms, Weight: 100 * ms, Stack: stack(4)}},
	}
	return &Run{
		Recording: &perfdata.Recording{
			Metadata: map[string]string{"host": script},
			Events:   []perfdata.Event{{Name: "cpu-clock", Unit: "ns", Clock: true, Samples: 3, Weight: 160 * ms}},
			Threads:  []*perfdata.Thread{solver, other}, Begin: ms, End: 101 * ms, OffCPU: true,
			Warnings: []perfdata.Warning{{Message: script, Count: 1}},
		},
		Sources: map[string]string{"/build/src/a.c": "main() {\nsolve();\nwait();\n" + script + "\n"},
	}
}

// fortyThreads returns a simulated run in which worker-27 blocks longest, for 90 ms.
func fortyThreads() *Run {
	r := simulated()
	r.Recording.Threads = nil
	for i := range 40 {
		blocked := uint64(90-(i+13)%40) * ms
		r.Recording.Threads = append(r.Recording.Threads, &perfdata.Thread{
			PID: 100, TID: 100 + i, Names: []string{fmt.Sprint("worker-", i)}, OnCPU: 10 * ms, Blocked: time.Duration(blocked),
			Costs: []perfdata.Cost{{Time: 11 * ms, Weight: 10 * ms}, {Time: 11 * ms, Weight: blocked, State: perfdata.Blocked}},
			Waits: []perfdata.Wait{{Begin: 11 * ms, End: 11*ms + blocked, State: perfdata.Blocked}},
		})
	}
	return r
}

// twoPrograms returns a simulated run of one thread that executes a and then b. Each has
// a function work of 400 lines, whose hottest is line 300 in a and line 120 in b.
func twoPrograms() *Run {
	r, thread := simulated(), &perfdata.Thread{PID: 7, TID: 7, Names: []string{"b"}}
	r.Recording.Threads, r.Sources = []*perfdata.Thread{thread}, map[string]string{}
	for i, program := range []string{"a", "b"} {
		file := "/build/" + program + "/main.c"
		r.Sources[file] = strings.Repeat("step of "+program+";\n", 400)
		for line, weight := range map[int]uint64{2: 10 * ms, []int{300, 120}[i]: 30 * ms} {
			frame := &perfdata.Frame{Name: "work", Binary: "/bin/" + program, File: file, Line: line, FirstLine: 1, LastLine: 400}
			thread.Costs = append(thread.Costs, perfdata.Cost{Weight: weight, Stack: (*perfdata.Stack)(nil).Push(frame)})
		}
	}
	return r
}
