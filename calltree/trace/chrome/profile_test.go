package chrome

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func profileOf(t *testing.T, text string) *calltree.Profile {
	t.Helper()
	return testenv.Must(StreamSource(strings.NewReader(text), Options{}).Profile(t.Context()))
}

// folded returns the nanoseconds of a metric by call path, below the root.
func folded(p *calltree.Profile, metric string) map[string]float64 {
	stacks := map[string]float64{}
	for node, v := range p.Metric(metric).Values {
		if v > 0 {
			stacks[strings.Join(p.Tree.Path(node)[1:], ";")] = math.Round(v * 1e9)
		}
	}
	return stacks
}

func TestDeviceTimeLiesUnderItsLaunch(t *testing.T) {
	p := profileOf(t, `[
	{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":90,"dur":5,"args":{"correlation":1}},
	{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":8,"ts":92,"dur":7,"args":{"correlation":1.0}},
	{"ph":"X","cat":"gpu_memcpy","name":"copy","pid":0,"tid":7,"ts":1,"dur":2,"args":{"correlation":9}},
	{"ph":"X","cat":"cuda_runtime","name":"cudaGraphLaunch","pid":1,"tid":1,"ts":30,"dur":10,"args":{"correlation":1}},
	{"ph":"X","cat":"cpu_op","name":"op","pid":1,"tid":1,"ts":30,"dur":10},
	{"ph":"X","cat":"cpu_op","name":"later","pid":1,"tid":1,"ts":90,"dur":10},
	{"ph":"X","cat":"python_function","name":"main","pid":1,"tid":1,"ts":0,"dur":100},
	{"ph":"X","cat":"python_function","name":"enter","pid":1,"tid":1,"ts":10,"dur":10},
	{"ph":"X","cat":"user_annotation","name":"mine","pid":1,"tid":1,"ts":15,"dur":40}]`)
	if diff := cmp.Diff(map[string]float64{"main;mine;op;cudaGraphLaunch;k": 12e3, "(no launch recorded);copy": 2e3}, folded(p, p.Metrics[0].Name)); diff != "" {
		t.Error(diff)
	}
	want := map[string]float64{"main": 45e3, "main;enter": 5e3, "main;enter;mine": 5e3, "main;mine": 25e3, "main;mine;op;cudaGraphLaunch": 10e3, "main;later": 10e3}
	if diff := cmp.Diff(want, folded(p, "time")); diff != "" {
		t.Error(diff)
	}
}

func TestOfTwoSpansWithTheSameTimesTheOrderTellsTheOuter(t *testing.T) {
	outer, inner, main := x("", "outer", 1, 1, 1, 2), x("", "inner", 1, 1, 1, 2), x("", "main", 1, 1, 0, 2)
	for _, events := range [][]string{
		{main, outer, inner}, {inner, outer, main},
		{`{"ph":"B","name":"main","ts":0},{"ph":"B","name":"outer","ts":1},{"ph":"B","name":"inner","ts":1}`, `{"ph":"E","ts":2},{"ph":"E","ts":2},{"ph":"E","ts":2}`},
	} {
		if got := folded(profileOf(t, "["+strings.Join(events, ",")+"]"), "time"); got["main;outer;inner"] != 1000 {
			t.Errorf("%s: got %v", events, got)
		}
	}
}

// randomSpans returns a trace whose spans overlap in any way, and for each microsecond the spans that are open.
func randomSpans(seed uint64) (text string, stacks map[string]float64) {
	type span struct{ name, begin, end int }
	random := rand.New(rand.NewPCG(seed, 0))
	var spans []span
	var events []string
	for i := range 1 + random.IntN(25) {
		begin := random.IntN(40)
		s := span{i, begin, begin + random.IntN(30)}
		spans, events = append(spans, s), append(events, fmt.Sprintf(`{"ph":"X","name":"%d","ts":%d,"dur":%d}`, i, s.begin, s.end-s.begin))
	}
	slices.SortStableFunc(spans, func(a, b span) int { return 100*(a.begin-b.begin) + b.end - a.end })
	stacks = map[string]float64{}
	for now := range 70 {
		var open []string
		for _, s := range spans {
			if s.begin <= now && now < s.end {
				open = append(open, fmt.Sprint(s.name))
			}
		}
		if open != nil {
			stacks[strings.Join(open, ";")] += 1000
		}
	}
	return "[" + strings.Join(events, ",") + "]", stacks
}

func TestStepsAreOneRegion(t *testing.T) {
	p := profileOf(t, `[{"ph":"X","cat":"user_annotation","name":"ProfilerStep#7","ts":0,"dur":2},
		{"ph":"X","cat":"user_annotation","name":"ProfilerStep#8","ts":2,"dur":3}]`)
	if p.Tree.Len() != 2 || p.Tree.Name(1) != "ProfilerStep*" || p.Metric("calls").Values[1] != 2 || math.Abs(p.Metric("time").Values[1]-5e-6) > 1e-15 {
		t.Errorf("got %v", folded(p, "time"))
	}
}

func TestStacksEqualACountOfMicroseconds(t *testing.T) {
	for seed := range uint64(200) {
		text, want := randomSpans(seed)
		if diff := cmp.Diff(want, folded(profileOf(t, text), "time")); diff != "" {
			t.Fatalf("%s: %s", text, diff)
		}
	}
}

func TestAStaircaseOfSpansStaysSmall(t *testing.T) {
	const n = 20_000
	text := []byte("[")
	for i := range n {
		text = fmt.Appendf(text, `{"ph":"X","name":"%d","ts":%d,"dur":%d},`, i, i, n)
	}
	if p := profileOf(t, string(text)+"]"); p.Tree.Len() > 2*n || !strings.Contains(fmt.Sprint(p.Warnings), "outlast") {
		t.Errorf("got %d nodes and %v", p.Tree.Len(), p.Warnings)
	}
}

func TestTimesEqualPyTorchsOwn(t *testing.T) {
	p := testenv.Must(FileSource("testdata/cpu.json.gz", Options{}).Profile(t.Context()))
	if p.Metric("device_time") != nil || len(p.Warnings) > 0 {
		t.Errorf("got the metrics %v and %v", p.Metrics[0].Name, p.Warnings)
	}
	time := testenv.Must(p.Inclusive("time"))
	// These are the count and cpu_time_total of key_averages, in microseconds.
	for name, want := range map[string][2]float64{
		"aten::linear": {2, 450.117}, "aten::addmm": {2, 293.63}, "aten::t": {8, 144.868}, "aten::as_strided": {14, 25.668},
		`say "forward"`: {2, 922.626}, "Optimizer.step#SGD.step": {2, 631.188},
		"enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__": {2, 47233.279},
	} {
		var got [2]float64
		for node := range p.Tree.Len() {
			if p.Tree.Name(node) == name {
				got[0], got[1] = got[0]+p.Metric("calls").Values[node], got[1]+time.Values[node]*1e6
			}
		}
		if got[0] != want[0] || math.Abs(got[1]-want[1]) > 1e-4 {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestSpansEqualTheCensus(t *testing.T) {
	var expected struct {
		Files map[string]struct {
			Census struct {
				Spans map[string]float64 `json:"X_by_cat"`
			}
		}
	}
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "kineto", "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for name, file := range expected.Files {
		p := testenv.Must(FileSource(testenv.Data(t, "kineto", name), Options{}).Profile(t.Context()))
		var want float64
		for category, n := range file.Census.Spans {
			if category != "Trace" && category != "cuda_sync" && category != "gpu_user_annotation" {
				want += n
			}
		}
		if name == "mtia-inference.json.gz" {
			want -= 48 + 291 // These are its waits for events, and their records.
		}
		if got := testenv.Must(p.Inclusive("calls")).Values[0]; got != want || len(p.Warnings) > 0 {
			t.Errorf("%s: got %g spans, want %g; %v", name, got, want, p.Warnings)
		}
	}
}

func folder(t *testing.T, files map[string]string) *Trace {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return FileSource(dir, Options{})
}

func ofRank(rank int) string {
	return strings.Replace(small, `"rank": 3`, fmt.Sprint(`"rank": `, rank), 1)
}

func TestRanks(t *testing.T) {
	const plain = `[{"ph":"X","name":"a","pid":20,"ts":1,"dur":1},{"ph":"X","name":"a","pid":3,"ts":1,"dur":2}]`
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"stated":        {map[string]string{"a.json": ofRank(7), "b.JSON.gz": string(testenv.Gzip([]byte(ofRank(2)))), "notes.txt": "", "._a.json": "\x00"}, "[2 7] the folder has 2 of the run's 8 ranks"},
		"in the name":   {map[string]string{"x_rank12.json": plain, "Rank-4.pt.json": plain}, "[4 12]"},
		"unknown":       {map[string]string{"a.json": plain, "rank0.json": plain}, "[0 1] this file names no rank, so it counts as rank 1 of one run"},
		"processes":     {map[string]string{"a.json": plain}, "[0 1]"},
		"other JSON":    {map[string]string{"a.json": small, "config.json": `{"lr": 1}`}, "[3] skipped this file, which is no recorded trace"},
		"a list":        {map[string]string{"a.json": small, "loss.json": `[0.5, NaN]`}, "[3] skipped this file, which is no recorded trace"},
		"a number":      {map[string]string{"a.json": small, "best.json": "0.93"}, "[3] skipped this file, which is no recorded trace"},
		"two cycles":    {map[string]string{"n_7.1700000001.pt.trace.json": plain, "n_7.1700000009.pt.trace.json": plain}, "a recording of the same process as"},
		"a timeline":    {map[string]string{"a.json": small, "t.json": `{"displayTimeUnit":"ns","otherData":{"perfwarp.source":"."},"traceEvents":` + plain + "}"}, "[3] skipped this file, which is no recorded trace"},
		"unpacked too":  {map[string]string{"a.json": small, "a.json.gz": ""}, "[3] skipped this file, since its unpacked form lies beside it"},
		"a rank twice":  {map[string]string{"a.json": small, "b.json": small}, "b.json: this is rank 3, and so is"},
		"an empty file": {map[string]string{"a.json": small, "b.json": ""}, "b.json: this is an empty file"},
		"no trace":      {map[string]string{"a.txt": small}, "no *.json or *.json.gz file"},
		"no span":       {map[string]string{"a.json": `{"traceEvents": []}`}, "the trace has no span"},
	} {
		p, err := folder(t, c.files).Profile(t.Context())
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		got := fmt.Sprint(p.Ranks())
		for _, w := range p.Warnings {
			got += " " + w.Message
		}
		if got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDamageGivesAPlacedError(t *testing.T) {
	for name, data := range testenv.Damaged([]byte(small), 300) {
		_, err := StreamSource(bytes.NewReader(data), Options{}).Profile(t.Context())
		testenv.CheckTyped(t, name, err)
	}
}
