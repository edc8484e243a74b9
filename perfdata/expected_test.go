package perfdata

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// sums maps a key to a count and a total.
type sums map[string][2]uint64

func (s sums) add(key string, weight uint64) { s[key] = [2]uint64{s[key][0] + 1, s[key][1] + weight} }

type sumsByThread map[string]sums

func (s sumsByThread) add(tid int, key string, weight uint64) {
	id := strconv.Itoa(tid)
	if s[id] == nil {
		s[id] = sums{}
	}
	s[id].add(key, weight)
}

// answers are what perf itself says of a recording.
type answers struct {
	Records map[string]int64
	Events  map[string]eventAnswers
	Tasks   []taskAnswers
	OffCPU  map[string]struct{ Blocked, Preempted [2]uint64 } `json:"off_cpu"`

	OffCPUFolded sumsByThread      `json:"off_cpu_folded"`
	BPF          []bpfAnswers      `json:"offcpu_samples"`
	ThreadCPU    map[string]int64  `json:"thread_cpu_ns"`
	KernelFrames map[string]uint64 `json:"kernel_frames"`
	Lost         uint64
}

type eventAnswers struct {
	Samples, Period uint64
	ByTID           sums `json:"by_tid"`
	ByDSO           sums `json:"by_dso"`
	ByLine          sums `json:"by_source_line"`
	Folded          sumsByThread
}

type taskAnswers struct {
	PID, TID int
	Parent   int      `json:"parent_tid"`
	Fork     uint64   `json:"fork_ns"`
	Exit     uint64   `json:"exit_ns"`
	Execs    []uint64 `json:"exec_ns"`
	Names    []string
}

type bpfAnswers struct {
	PID, TID int
	End      uint64 `json:"end_ns"`
	NS       uint64
	Stack    string
}

func readAnswers(tb testing.TB, folder string) map[string]answers {
	tb.Helper()
	var all map[string]answers
	if err := json.Unmarshal(testenv.ReadFile(tb, filepath.Join(folder, "expected.json")), &all); err != nil {
		tb.Fatal(err)
	}
	return all
}

// own are the options under which the own recordings have their answers.
var own = Options{SymFS: "testdata/symfs", JITDir: "testdata/jit", NoDemangle: true}

func mustRead(tb testing.TB, name string, opts Options) *Recording {
	tb.Helper()
	r, err := ReadFile(tb.Context(), filepath.Join("testdata", name), opts)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOwnRecordings(t *testing.T) {
	for name, want := range readAnswers(t, "testdata") {
		t.Run(name, func(t *testing.T) { checkRecording(t, filepath.Join("testdata", name), want) })
	}
}

func TestPublicRecordings(t *testing.T) {
	for _, folder := range []string{testenv.Data(t, "perf", "public"), testenv.Data(t, "adaptyst")} {
		for name, want := range readAnswers(t, folder) {
			if want.Records != nil {
				t.Run(name, func(t *testing.T) { checkRecording(t, filepath.Join(folder, name), want) })
			}
		}
	}
}

func checkRecording(t *testing.T, file string, want answers) {
	opts := own
	opts.SourceLines = true
	checkStream(t, file, opts, want)
	r, err := ReadFile(t.Context(), file, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range r.Warnings {
		t.Log(w)
	}
	if want.Lost != 0 {
		check(t, "lost records", r.Quality.Lost, want.Lost)
	}
	if want.Tasks != nil {
		checkTasks(t, r, want.Tasks)
	}
	checkOffCPU(t, r, want)
}

var recordTypes = map[string]int{
	"MMAP": 1, "LOST": 2, "COMM": 3, "EXIT": 4, "THROTTLE": 5, "UNTHROTTLE": 6, "FORK": 7, "SAMPLE": 9, "MMAP2": 10,
	"LOST_SAMPLES": 13, "SWITCH": 14, "SWITCH_CPU_WIDE": 15, "CALLCHAIN_DEFERRED": 22, "ATTR": 64,
	"FINISHED_ROUND": 68, "AUXTRACE": 71, "COMPRESSED": 81, "COMPRESSED2": 83,
}

// madeUpSuffix is what some versions of perf add to the names that they make up.
var madeUpSuffix = regexp.MustCompile(`:?H$`)

func checkStream(t *testing.T, file string, opts Options, want answers) {
	r, err := Open(t.Context(), file, opts)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	got, bpf := tally(t, r)
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	for name, typ := range recordTypes {
		check(t, name+" records", r.source.file.Counts[typ], want.Records[name])
	}
	if len(want.Events) == 0 { // perf has no answer
		return
	}
	check(t, "number of events", len(got), len(want.Events))
	for name, w := range want.Events {
		g := got[madeUpSuffix.ReplaceAllString(name, "")]
		if g == nil {
			t.Fatalf("no samples of %s among %v", name, slices.Collect(maps.Keys(got)))
		}
		if w.ByTID == nil {
			g.ByTID, g.ByDSO = nil, nil
		}
		if w.Folded == nil {
			g.Folded = nil
		}
		if w.ByLine == nil {
			g.ByLine = nil
		}
		check(t, name, *g, w)
	}
	check(t, "BPF samples", bpf, want.BPF)
}

func tally(t *testing.T, r *Reader) (events map[string]*eventAnswers, bpf []bpfAnswers) {
	events = map[string]*eventAnswers{}
	for last := uint64(0); r.Scan(); {
		s := r.Record()
		if s.Time != 0 && s.Time < last {
			t.Fatalf("a sample at %d follows one at %d", s.Time, last)
		}
		last = max(last, s.Time)
		name := madeUpSuffix.ReplaceAllString(s.Event, "")
		if events[name] == nil {
			events[name] = &eventAnswers{ByTID: sums{}, ByDSO: sums{}, ByLine: sums{}, Folded: sumsByThread{}}
		}
		e, leaf := events[name], s.Stack.Leaf()
		e.Samples, e.Period = e.Samples+1, e.Period+s.Weight
		e.ByTID.add(strconv.Itoa(s.TID), s.Weight)
		e.ByDSO.add(dsoName(leaf, s.PID), s.Weight)
		e.Folded.add(s.TID, s.Stack.String(), s.Weight)
		if leaf.Line > 0 {
			e.ByLine.add(fmt.Sprintf("%s:%d", path.Base(leaf.File), leaf.Line), s.Weight)
		}
		if name == "offcpu-time" {
			bpf = append(bpf, bpfAnswers{s.PID, s.TID, s.Time, s.Weight, s.Stack.String()})
		}
	}
	return events, bpf
}

// dsoName spells a binary as perf report does.
func dsoName(f Frame, pid int) string {
	switch {
	case f.Binary == "":
		return unknownName
	case f.Kernel:
		return moduleKey{kind: kernelModule, path: f.Binary}.label()
	case isAnonymous(f.Binary):
		return fmt.Sprintf("perf-%d.map", pid)
	case strings.HasPrefix(f.Binary, "["):
		return f.Binary
	}
	return path.Base(f.Binary)
}

func checkTasks(t *testing.T, r *Recording, want []taskAnswers) {
	var got []taskAnswers
	for _, th := range r.Threads {
		a := taskAnswers{PID: th.PID, TID: th.TID, Fork: th.Begin, Exit: th.End, Execs: th.Execs, Names: th.Names}
		if th.Parent != nil {
			a.Parent = th.Parent.TID
		}
		got = append(got, a)
	}
	slices.SortStableFunc(got, func(a, b taskAnswers) int { return a.TID - b.TID })
	check(t, "tasks", got, want)
}

func checkOffCPU(t *testing.T, r *Recording, want answers) {
	check(t, "whether off-CPU time was recorded", r.OffCPU || want.OffCPU == nil, true)
	folded := sumsByThread{}
	for _, th := range r.Threads {
		waits, w := sums{}, want.OffCPU[strconv.Itoa(th.TID)]
		for _, wait := range th.Waits {
			waits.add(wait.State.String(), wait.End-wait.Begin)
		}
		if want.OffCPU != nil {
			what := fmt.Sprint("waits of ", th.TID)
			check(t, what, [][2]uint64{waits["blocked"], waits["preempted"]}, [][2]uint64{w.Blocked, w.Preempted})
			check(t, what, []uint64{uint64(th.Blocked), uint64(th.Preempted)}, []uint64{w.Blocked[1], w.Preempted[1]})
		}
		for _, c := range th.Costs {
			if c.State != Running {
				folded.add(th.TID, c.Stack.String(), c.Weight)
			}
		}
	}
	if want.OffCPUFolded != nil {
		check(t, "waits by stack", folded, want.OffCPUFolded)
	}
}
