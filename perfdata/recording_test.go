package perfdata

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/perftest"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func thread(t *testing.T, r *Recording, name string) *Thread {
	t.Helper()
	i := slices.IndexFunc(r.Threads, func(th *Thread) bool { return th.Name() == name })
	if i < 0 {
		t.Fatalf("no thread is named %q", name)
	}
	return r.Threads[i]
}

func warns(r *Recording, text string) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return strings.Contains(w.Message, text) })
}

func TestCPUTimeIsThatOfTheThreadsOwnClocks(t *testing.T) {
	all := readAnswers(t, "testdata")
	for _, name := range []string{"callgraph.data", "zstd2.data", "roofline-standin.data"} {
		var got, want time.Duration
		for _, th := range mustRead(t, name, own).Threads {
			got, want = got+th.OnCPU, want+time.Duration(all[name].ThreadCPU[strconv.Itoa(th.TID)])
		}
		if want == 0 || (got-want).Abs() > want/20 {
			t.Errorf("%s: got %v, want about %v", name, got, want)
		}
	}
}

func TestKernelSymbols(t *testing.T) {
	opts := own
	opts.Kallsyms = "testdata/kallsyms"
	got := map[string]uint64{}
	for _, th := range mustRead(t, "switch-stacks.data", opts).Threads {
		for _, c := range th.Costs {
			for s := c.Stack; c.State == Running && s.Leaf().Kernel; s = s.Caller() {
				got[s.Leaf().Name]++
			}
		}
	}
	check(t, "frames by symbol", got, readAnswers(t, "testdata")["switch-stacks.data"].KernelFrames)
}

func TestNamesAreThoseOfCxxfilt(t *testing.T) {
	var want map[string]struct{ Full string }
	if err := json.Unmarshal(testenv.ReadFile(t, "testdata/demangled.json"), &want); err != nil {
		t.Fatal(err)
	}
	readable := own
	readable.NoDemangle = false
	mangled, demangled := mustRead(t, "callgraph.data", own), mustRead(t, "callgraph.data", readable)
	seen := map[string]bool{}
	for i, th := range mangled.Threads {
		for j, c := range th.Costs {
			names := c.Stack.Names()
			for k, name := range names {
				if w, ok := want[name]; ok {
					names[k], seen[name] = w.Full, true
				}
			}
			check(t, "names", demangled.Threads[i].Costs[j].Stack.Names(), names)
		}
	}
	if len(seen) < 10 {
		t.Errorf("only %d mangled names occur", len(seen))
	}
}

func TestSpawningStacks(t *testing.T) {
	r := mustRead(t, "sched.data", own)
	for name, caller := range map[string]string{"forked": "main", "nested": "_ZN12_GLOBAL__N_16solverEPv", "solver": "[libc.so.6]"} {
		th := thread(t, r, name)
		// pthread_create has no frame pointer in this C library, and may hide its caller.
		if names := th.Spawn.Names(); !slices.Contains(names, caller) && !slices.Contains(names, "[libc.so.6]") {
			t.Errorf("%s was started by %v", name, th.Spawn)
		}
		if !slices.ContainsFunc(th.Parent.Costs, func(c Cost) bool {
			return c.Stack == th.Spawn && r.Events[c.Event].Name == "sched:sched_process_fork" && c.Time-th.Begin < 1e6
		}) {
			t.Errorf("the stack that started %s is not its parent's at that time", name)
		}
	}
}

func TestSpawningStacksFromSystemCalls(t *testing.T) {
	r, err := ReadFile(t.Context(), testenv.Data(t, "adaptyst", "adaptiveperf-2023", "syscalls.data"), own)
	if err != nil {
		t.Fatal(err)
	}
	for _, th := range r.Threads {
		check(t, "whether a thread has a spawning stack", th.Spawn != nil, th.Parent != nil)
	}
}

// withoutSwitchRecords reads an own recording as if it had been made without
// --switch-events: the flag is cleared, and the records get an unknown type.
func withoutSwitchRecords(t *testing.T, name string) *Recording {
	data, le := testenv.ReadFile(t, "testdata/"+name), binary.LittleEndian
	for at := le.Uint64(data[24:]); at < le.Uint64(data[24:])+le.Uint64(data[32:]); at += le.Uint64(data[16:]) {
		data[at+43] &^= 4
	}
	for at := le.Uint64(data[40:]); at < le.Uint64(data[40:])+le.Uint64(data[48:]); at += uint64(le.Uint16(data[at+6:])) {
		if data[at] == 14 {
			data[at] = 60
		}
	}
	r, err := Read(t.Context(), bytes.NewReader(data), own)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestBPFAgreesWithSwitchRecords(t *testing.T) {
	both, alone := mustRead(t, "offcpu-bpf.data", own), withoutSwitchRecords(t, "offcpu-bpf.data")
	for i, th := range both.Threads {
		stacks, err := both.Stacks(View{Event: BlockedTime, Threads: both.Threads[i : i+1]})
		if err != nil {
			t.Fatal(err)
		}
		var byStack time.Duration
		for _, s := range stacks {
			byStack += time.Duration(s.Weight)
		}
		if got := alone.Threads[i].Blocked; got != byStack || (got-th.Blocked).Abs() > 25*time.Microsecond {
			t.Errorf("%s: BPF gives %v, its stacks %v and switch records %v", th.Name(), got, byStack, th.Blocked)
		}
	}
}

func TestTracepointAgreesWithSwitchRecords(t *testing.T) {
	exact, alone := mustRead(t, "sched.data", own), withoutSwitchRecords(t, "sched.data")
	found := 0
	for i, th := range alone.Threads {
		for _, w := range th.Waits {
			near := func(a, b uint64) bool { return max(a, b)-min(a, b) < 100_000 }
			if found++; !slices.ContainsFunc(exact.Threads[i].Waits, func(e Wait) bool {
				return near(e.Begin, w.Begin) && near(e.End, w.End) && e.State == w.State
			}) {
				t.Errorf("switch records do not have the wait %+v of %s", w, th.Name())
			}
		}
	}
	if found < 20 || !warns(alone, "no recorded end") {
		t.Errorf("found %d waits, with the warnings %v", found, alone.Warnings)
	}
}

func TestNotes(t *testing.T) {
	for name, want := range map[string]string{
		"dwarf.data": "without call frame information", "lost.data": "dropped 174 records", "unfinished.data": "killed", "pipe.data": "look broken",
	} {
		if r := mustRead(t, name, own); !warns(r, want) || warns(mustRead(t, "callgraph.data", own), want) {
			t.Errorf("%s alone should warn of %q: %v", name, want, r.Warnings)
		}
	}
}

func TestThrottling(t *testing.T) {
	const name = "quipper/perf.data.piped.target.throttled-3.4"
	r, err := ReadFile(t.Context(), testenv.Data(t, "perf", "public", name), own)
	if err != nil || !warns(r, "throttled") {
		t.Fatalf("no warning of throttling: %v", err)
	}
	check(t, "throttles", int64(r.Quality.Throttled), readAnswers(t, testenv.Data(t, "perf", "public"))[name].Records["THROTTLE"])
}

func mustProfile(t *testing.T, r *Recording, v View, opts ProfileOptions) *calltree.Profile {
	t.Helper()
	p, err := r.Profile(v, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// byPath adds the first metric of p to totals.
func byPath(totals map[string]uint64, p *calltree.Profile) map[string]uint64 {
	for node, v := range p.Metrics[0].Values {
		if v != 0 {
			totals[strings.Join(p.Tree.Path(node), ";")] += uint64(v)
		}
	}
	return totals
}

func TestProfilesHaveTheFoldedStacks(t *testing.T) {
	const name, clock = "switch-stacks.data", "cpu-clock/freq=999/"
	r, answers := mustRead(t, name, own), readAnswers(t, "testdata")[name]
	want := map[string]uint64{}
	for _, th := range r.Threads {
		for _, stacks := range []sumsByThread{answers.Events[clock].Folded, answers.OffCPUFolded} {
			for stack, sum := range stacks[strconv.Itoa(th.TID)] {
				want[th.Name()+";"+stack] += sum[1]
			}
		}
	}
	for _, opts := range []ProfileOptions{{ByThread: true}, {ByThread: true, Ordered: true}, {ByThread: true, AllEvents: true}} {
		check(t, "wall time", byPath(map[string]uint64{}, mustProfile(t, r, View{Event: WallTime}, opts)), want)
	}
	windows := map[string]uint64{}
	for from := time.Duration(0); from <= time.Duration(r.End-r.Begin); from += 7 * time.Millisecond {
		byPath(windows, mustProfile(t, r, View{Event: WallTime, From: from, To: from + 7*time.Millisecond}, ProfileOptions{ByThread: true}))
	}
	check(t, "the sum of windows", windows, want)
}

func TestViewsNameEvents(t *testing.T) {
	r := mustRead(t, "switch-stacks.data", own)
	for event, want := range map[string]string{"": "cpu-clock/freq=999/", "context-switches": "context-switches/period=1/", BlockedTime: BlockedTime} {
		check(t, "metric", mustProfile(t, r, View{Event: event}, ProfileOptions{}).Metrics[0].Name, want)
	}
	if _, err := r.Stacks(View{Event: "cycles"}); err == nil || !strings.Contains(err.Error(), "cpu-clock/freq=999/") {
		t.Errorf("an unknown event gave %v, want the list of events", err)
	}
	if _, err := mustRead(t, "flat.data", own).Stacks(View{Event: BlockedTime}); err == nil || !strings.Contains(err.Error(), "--switch-events") {
		t.Errorf("unrecorded waits gave %v, want the remedy", err)
	}
}

func TestOrderedProfileKeepsTimeOrder(t *testing.T) {
	th := new(Thread)
	for _, path := range []string{"main a", "main a", "main b c", "main", "main b", "main a"} {
		var s *Stack
		for name := range strings.FieldsSeq(path) {
			s = s.Push(&Frame{Name: name})
		}
		th.Costs = append(th.Costs, Cost{Weight: 1, Stack: s})
	}
	p := mustProfile(t, &Recording{Events: []Event{{Name: "e"}}, Threads: []*Thread{th}}, View{}, ProfileOptions{Ordered: true})
	var names []string
	for node := range p.Tree.Len() {
		names = append(names, p.Tree.Name(node))
	}
	check(t, "nodes", names, []string{"main", "a", "b", "c", "b", "a"})
	check(t, "values", p.Metrics[0].Values, []float64{1, 2, 0, 1, 1, 1})
}

func TestLines(t *testing.T) {
	opts := own
	opts.SourceLines = true
	lines, err := mustRead(t, "callgraph.data", opts).Lines(View{})
	if err != nil {
		t.Fatal(err)
	}
	want := readAnswers(t, "testdata")["callgraph.data"].Events["cpu-clock"].ByLine
	source, calls := strings.Split(string(testenv.ReadFile(t, "testdata/src/demo.cpp")), "\n"), 0
	for _, l := range lines {
		key := l.File[strings.LastIndex(l.File, "/")+1:] + ":" + strconv.Itoa(l.Line)
		check(t, key, l.Self, want[key][1])
		delete(want, key)
		// The call of a function that recurses 12 deep costs what its work does.
		if strings.HasPrefix(key, "demo.cpp") && strings.Contains(source[l.Line-1], "descend(") {
			if calls++; math.Abs(float64(l.Total)/20e6-1) > 0.1 {
				t.Errorf("%s has a total of %d ns, want about 20 ms", key, l.Total)
			}
		}
	}
	if len(want) > 0 || calls < 2 {
		t.Errorf("found %d calls of descend, and not the lines %v", calls, want)
	}
}

func TestFilesAreMerged(t *testing.T) {
	names, want, threads := []string{"callgraph.data", "group-read-old.data", "lost.data", "zstd1.data"}, map[string]uint64{}, 0
	var paths []string
	for _, name := range names {
		r := mustRead(t, name, own)
		byPath(want, mustProfile(t, r, View{}, ProfileOptions{ByThread: true}))
		paths, threads = append(paths, "testdata/"+name), threads+len(r.Threads)
	}
	r, err := ReadFiles(t.Context(), paths, own)
	if err != nil {
		t.Fatal(err)
	}
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			check(t, "stacks", byPath(map[string]uint64{}, mustProfile(t, r, View{}, ProfileOptions{ByThread: true})), want)
		})
	}
	readers.Wait()
	if len(r.Threads) != threads || r.Threads[threads-1].Source != paths[3] || !warns(r, "dropped 174") {
		t.Errorf("got %d threads of %d, and the warnings %v", len(r.Threads), threads, r.Warnings)
	}
}

func TestMergeAlignsHostsAndEvents(t *testing.T) {
	run := func(host string, start uint64, events ...Event) *Recording {
		th := &Thread{Begin: start, Costs: []Cost{{Time: start + 5, Weight: 1}}, Waits: []Wait{{start + 6, start + 8, Blocked}}}
		return &Recording{Metadata: map[string]string{"host": host, "arch": "x"}, Events: events, Threads: []*Thread{th}, Begin: start, End: start + 10, OffCPU: true}
	}
	a, b := Event{Name: "a", Samples: 1}, Event{Name: "b", Samples: 1}
	far := run("two", 9000, b, a)
	r := Merge(run("one", 100, a, b), run("one", 103, a, b), far)
	check(t, "span", []uint64{r.Begin, r.End}, []uint64{100, 113})
	check(t, "events", r.Events, []Event{{Name: "a", Samples: 3}, {Name: "b", Samples: 3}})
	check(t, "metadata", r.Metadata, map[string]string{"arch": "x"})
	if th := r.Threads[2]; th.Costs[0] != (Cost{Time: 105, Weight: 1, Event: 1}) || th.Waits[0].Begin != 106 || far.Threads[0].Costs[0].Time != 9005 {
		t.Errorf("the other host's thread is %+v, and was %+v", th, far.Threads[0])
	}
}

func TestMergeKeepsWhatAllMeasured(t *testing.T) {
	run := func(offCPU bool, events ...string) *Recording {
		r := &Recording{Threads: []*Thread{{}}, OffCPU: offCPU}
		for i, name := range events {
			r.Events = append(r.Events, Event{Name: name, Clock: IsClock(name), Samples: 1, Weight: 5})
			r.Threads[0].Costs = append(r.Threads[0].Costs, Cost{Weight: 5, Event: int32(i)})
		}
		if offCPU {
			r.Threads[0].Costs = append(r.Threads[0].Costs, Cost{Weight: 100, State: Blocked})
		}
		return r
	}
	r := Merge(run(true, "cpu-clock/freq=99/", "cycles:u", "cpu_core/branches/P", "faults"), run(false, "cycles", "task-clock:ppp", "cpu_core/branches,period=9/"))
	got := map[string]float64{}
	for _, m := range mustProfile(t, r, View{Event: "task-clock"}, ProfileOptions{AllEvents: true}).Metrics {
		got[m.Name] = m.Values[0]
	}
	check(t, "totals", got, map[string]float64{"cpu-clock/freq=99/": 10, "cpu_core/branches/P": 10, WallTime: 10, OnCPUTime: 10})
	if !warns(r, "measured it: cycles, cycles:u, faults, time off the CPU") || len(r.Warnings) != 1 {
		t.Errorf("the warnings are %v", r.Warnings)
	}
	if !warns(Merge(run(false, "cpu-clock"), run(false, "cpu-clock:u")), "in the kernel") {
		t.Error("no warning that one clock leaves out the kernel")
	}
}

func TestUnrecordedPreemptionIsNotZero(t *testing.T) {
	run := func(blockedOnly bool, costs ...Cost) *Recording {
		return &Recording{Events: []Event{{Name: "cpu-clock", Clock: true}}, Threads: []*Thread{{Costs: costs}}, OffCPU: true, BlockedOnly: blockedOnly}
	}
	r := Merge(run(false, Cost{Weight: 1, State: Blocked}, Cost{Weight: 20, State: Preempted}), run(true, Cost{Weight: 300, State: Blocked}))
	check(t, "wall time", mustProfile(t, r, View{Event: WallTime}, ProfileOptions{}).Metrics[0].Values, []float64{301})
	if _, err := r.Profile(View{Event: PreemptedTime}, ProfileOptions{}); err == nil || !warns(r, "measured it: preempted time") {
		t.Errorf("preempted time gives %v, and the warnings are %v", err, r.Warnings)
	}
}

func TestFilesWithNothingInCommonAreRefused(t *testing.T) {
	cycles := testenv.WriteFile(t, "cycles.data", stream(perftest.Event{}, func(w *perftest.Writer) { w.Sample(at(1, 1, 1), 0, 1) }))
	if _, err := ReadFiles(t.Context(), []string{"testdata/flat.data", cycles}, own); err == nil || !strings.Contains(err.Error(), `has "cycles"`) {
		t.Errorf("got %v", err)
	}
}

func TestFilesOfRanksAreLabelled(t *testing.T) {
	for paths, want := range map[string][]string{
		"job7/rank12.data job7/rank3.data": {"rank 12", "rank 3"},
		"perf.data.1 perf.data.0":          {"rank 1", "rank 0"},
		"perf.4711.data perf.4712.data":    {"", ""},
	} {
		var parts []*Recording
		for range 2 {
			parts = append(parts, &Recording{Threads: []*Thread{{}}, Binaries: []Binary{{Path: "/lib/libmpi.so.40"}}})
		}
		labelFiles(strings.Fields(paths), parts)
		check(t, paths, []string{parts[0].Threads[0].Label, parts[1].Threads[0].Label}, want)
	}
}
