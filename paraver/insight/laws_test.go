package insight_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

const phases = "../testdata/phases.prv"

// checkLaws holds a report to what is true of any trace.
func checkLaws(t *testing.T, r *insight.Report) {
	t.Helper()
	var blamed, waited float64
	for _, b := range r.Blame {
		blamed += b.Seconds
	}
	for wait, cause := range r.Waits() {
		if waited += wait.End - wait.Begin; cause == wait.Lane {
			t.Errorf("a thread waits for itself: %+v", wait)
		}
	}
	if !near(blamed, r.Waiting) || !near(waited+r.Runtime, r.Waiting+r.Runtime) {
		t.Errorf("%g s of waiting, %g s in the waits and %g s of blame", r.Waiting, waited, blamed)
	}
	for i, s := range r.CriticalPath {
		if s.End < s.Begin || i > 0 && s.Begin != r.CriticalPath[i-1].End {
			t.Errorf("the critical path is broken at %+v", s)
		}
	}
	for i, c := range r.Cells {
		if c.Delay < 0 || c.Delay > c.Lateness || c.Step < 1 || c.Step > r.Steps || i > 0 && c.Lane == r.Cells[i-1].Lane && c.Step <= r.Cells[i-1].Step {
			t.Errorf("cell %d is %+v", i, c)
		}
	}
	for _, v := range []insight.Ratio{r.Parallel, r.LoadBalance, r.Communication, r.Serialisation, r.Transfer, r.SPMD} {
		if v < 0 || v > 1+1e-9 {
			t.Errorf("an efficiency of %v", v)
		}
	}
	checkSavings(t, r)
	if !slices.IsSortedFunc(r.Findings, func(a, b insight.Finding) int { return int(1e9*b.Seconds) - int(1e9*a.Seconds) }) {
		t.Errorf("the findings are out of order: %v", r.Findings)
	}
	if _, err := json.Marshal(r); err != nil {
		t.Error(err)
	}
	if err := errors.Join(r.WriteText(io.Discard, "trace", 99), insight.WriteTable(io.Discard, r.Efficiency)); err != nil {
		t.Error(err)
	}
}

// checkSavings tests that no saving exceeds the loss that it belongs to, which is that of the hosts or of the devices.
func checkSavings(t *testing.T, r *insight.Report) {
	t.Helper()
	if !r.Parallel.Known() {
		return
	}
	lost := map[bool]float64{false: float64(1-r.Parallel)*r.Runtime + 1e-9, true: float64(1-r.DeviceParallel)*r.Runtime + 1e-9}
	for _, c := range r.Clusters {
		if c.Saving > c.StepSaving || c.StepSaving > lost[c.Slowest.Device != ""] {
			t.Errorf("the run loses %v s, but has the cluster %+v", lost, c)
		}
	}
	costs := map[bool]float64{}
	for _, f := range r.Findings {
		costs[f.Kind == insight.DeviceTime] += f.Seconds
		if f.Kind == insight.Imbalance && f.Own <= f.Others || f.Kind == insight.Underload && f.Own >= f.Others {
			t.Errorf("the evidence contradicts the finding: %s", f)
		}
	}
	if costs[false] > lost[false] || costs[true] > lost[true] {
		t.Errorf("the run loses %v s, but its findings cost %v", lost, costs)
	}
}

// checkCosts tests that the findings share out the lost time, with none counted
// twice and only trifles left out. It holds if calls and bursts do not overlap.
func checkCosts(t *testing.T, r *insight.Report) {
	t.Helper()
	var found insight.Ratio
	for _, f := range r.Findings {
		if f.Kind != insight.DeviceTime {
			found += f.Share
		}
	}
	if lost := 1 - r.Parallel; found > lost+1e-6 || found < lost-0.015 {
		t.Errorf("the findings cost %v of the run, which loses %v", found, lost)
	}
}

// checkInput reads data in every way.
func checkInput(t *testing.T, name string, data []byte, pcf *paraver.PCF) {
	opts := insight.Options{PCF: pcf, KeepPartial: len(data)%2 == 0, Limits: perfwarp.Limits{Threads: 1000}}
	e, efficiencyErr := insight.ReadEfficiency(t.Context(), bytes.NewReader(data), opts)
	_, profileErr := insight.ReadProfile(t.Context(), bytes.NewReader(data), opts)
	trace, err := insight.Read(t.Context(), bytes.NewReader(data), opts)
	for _, err := range []error{efficiencyErr, profileErr, err} {
		testenv.CheckTyped(t, name, err)
	}
	if err != nil {
		return
	}
	if r := report(t, trace, func(i int) int32 { return int32(i%4 - 1) }); efficiencyErr != nil || r.Useful != e.Useful || r.Cycles != e.Cycles {
		t.Errorf("%s: streaming gives %+v, %v and not %+v", name, e, efficiencyErr, r.Efficiency)
	}
	third := time.Duration(e.End * 1e9 / 3)
	if r, err := trace.Analyze(t.Context(), insight.AnalyzeOptions{From: third, To: 2 * third}); err == nil {
		checkLaws(t, r)
	}
}

func samples() []string {
	mixed, _ := patterns["non-blocking halo"](3, 2).play()
	meetings, _ := collectives.play()
	return []string{mixed, meetings, openMP, statesOnly, nested}
}

func TestDamaged(t *testing.T) {
	testenv.CheckGoroutines(t)
	pcf, err := paraver.ReadPCFFile(t.Context(), "../testdata/phases.pcf", paraver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range append(samples(), string(testenv.ReadFile(t, phases)[:9000])) {
		for name, data := range testenv.Damaged([]byte(sample), 16) {
			checkInput(t, name, data, pcf)
		}
	}
}

// TestNonsense feeds well-formed records that no run could have made: overlapping,
// out of order, and with calls and messages that do not pair up.
func TestNonsense(t *testing.T) {
	checkInput(t, "bursts of no length", []byte(header(9, "1(1:1)")+"1:0:1:1:1:0:0:1\n1:0:1:1:1:5:5:1\n"), nil)
	events := []string{
		"50000001:0", "50000001:1", "50000001:2", "50000001:3", "50000001:6", "50000001:41", "50000002:0", "50000002:0",
		"50000002:7:50100003:1:50100004:1", "50000002:7:50100004:1", "50000002:8:50100004:1", "50000002:9:50100003:1", "50000003:31", "50000003:0",
		"60000001:3", "60000001:0", "60000018:1", "60000018:0", "60000005:1", "60000005:0", "60000019:2", "60000019:0",
		"42000050:9:42000059:7", "41999999:1", "90000001:7",
		"40000018:2", "40000018:1", "54000009:2000", "50000305:1000", "50000001:61", "50000002:155:50100004:1", "50000004:68", "50000004:0", "30000000:3",
		"60000023:1", "60000023:0", "60000022:1", "60000022:0", "60000006:3", "60000006:5", "60000006:0", "63000006:3", "63000006:0", "63000000:4", "63000000:0",
	}
	rapid.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		thread := func() string { return []string{"1:1:1", "1:1:2", "1:2:1", "1:3:1", "2:1:1"}[random.IntN(5)] }
		text, now, disorder := "#Paraver (01/01/2026 at 00:00):200:1(1):2:3(2:1,1:1,1:1),1(1:1)\n", 0, 1+random.IntN(3)*10
		soon := func() int { return now + random.IntN(disorder+5) }
		for range random.IntN(300) {
			now += random.IntN(2)
			switch at := now + random.IntN(disorder); random.IntN(6) {
			case 0, 1:
				text += fmt.Sprintf("1:0:%s:%d:%d:%d\n", thread(), at, soon(), []int{1, 1, 1, 1, 2, 3, 13, 14}[random.IntN(8)])
			case 2:
				text += fmt.Sprintf("3:0:%s:%d:%d:0:%s:%d:%d:8:0\n", thread(), at, soon(), thread(), soon(), soon())
			default:
				text += fmt.Sprintf("2:0:%s:%d:%s\n", thread(), at, events[random.IntN(len(events))])
			}
		}
		checkInput(t, text, []byte(text), nil)
	})
}

func FuzzAnalyze(f *testing.F) {
	for _, sample := range samples() {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkInput(t, "input", data, nil) })
}

func TestSavedFormsAndCoresChangeNothing(t *testing.T) {
	text, _ := patterns["non-blocking halo"](5, 4).play()
	asJSON := func(text string) string {
		data, _ := json.Marshal(analyze(t, text))
		return string(data)
	}
	var want string
	testenv.WithThreads(1, func() { want = asJSON(text) })
	for name, form := range testenv.SavedForms([]byte(text)) {
		if diff := cmp.Diff(want, asJSON(string(form))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	read := func(text string, opts insight.Options) error {
		_, err := insight.Read(t.Context(), strings.NewReader(text), opts)
		return err
	}
	if err := read(nested, insight.Options{Limits: perfwarp.Limits{Depth: 2}}); !errors.Is(err, perfwarp.ErrLimit) {
		t.Errorf("deep calls: %v", err)
	}
	if err := read(statesOnly[:len(statesOnly)-6], insight.Options{}); !errors.Is(err, perfwarp.ErrTruncated) {
		t.Errorf("a cut trace: %v", err)
	}
	trace, err := insight.ReadFile(t.Context(), phases, insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	one := func(context.Context, arrow.Record) ([]int32, error) { return []int32{0}, nil }
	if _, err := trace.Analyze(t.Context(), insight.AnalyzeOptions{Cluster: one}); err == nil {
		t.Error("one label served 992 bursts")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := trace.Analyze(ctx, insight.AnalyzeOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
