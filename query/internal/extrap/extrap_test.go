package extrap

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

const sample = `# simulated
PARAMETER p
PARAMETER n
POINTS ( 2 10 ) (4 10)

METRIC time
REGION main->solve
DATA 1 1.5
DATA 2
REGION main
DATA 3
DATA 4
`

func TestEachRepetitionIsARun(t *testing.T) {
	want := []string{"map[n:10 p:2] main/solve [3 1]", "map[n:10 p:2] main/solve [NaN 1.5]", "map[n:10 p:4] main/solve [4 2]"}
	for name, text := range testenv.SavedForms([]byte(sample)) {
		var got []string
		for _, p := range testenv.Must(Read(t.Context(), bytes.NewReader(text), name, perfwarp.Limits{})).Split() {
			got = append(got, fmt.Sprint(p.Metadata, " ", p.Tree.Region(1), " ", p.Metric("time").Values))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for want, change := range map[string][2]string{
		"txt:4: POINTS has 3 values":         {"(4 10)", "4"},
		`txt:8: "1,5" is no number`:          {"1.5", "1,5"},
		"txt:9: the series before has DATA":  {"DATA 2\n", ""},
		"txt:13: there are more DATA lines":  {"DATA 4\n", "DATA 4\nDATA 5\n"},
		"it ends before each point":          {"DATA 4\n", ""},
		`txt:11: the region "main" has a se`: {"->solve", ""},
		`txt:6: "METRICS" is none of`:        {"METRIC", "METRICS"},
	} {
		_, err := Read(t.Context(), strings.NewReader(strings.Replace(sample, change[0], change[1], 1)), "runs.txt", perfwarp.Limits{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

const (
	document = `{"parameters": ["p", "n"], "measurements": {
		"main->solve": {"time": [{"point": [2, 10], "values": [1, 1.5]}, {"point": [4, 10], "values": [2]}]},
		"main": {"time": [{"point": [2, 10], "values": [3]}, {"point": [4.0, 10], "values": [4]}]}}}`
	lines = `{"params": {"p": 2, "n": 10}, "callpath": "main->solve", "metric": "time", "value": 1}
{"params": {"n": 10, "p": 2}, "callpath": "main->solve", "metric": "time", "value": [1.5]}
{"params": {"p": 4, "n": 10}, "callpath": "main->solve", "metric": "time", "value": 2}
{"params": {"p": 2, "n": 10}, "callpath": "main", "metric": "time", "value": 3}
{"params": {"p": 4, "n": 10}, "callpath": "main", "metric": "time", "value": 4}
`
)

func TestJSONReadsAsTheTextDoes(t *testing.T) {
	runs := func(p *calltree.Profile) (all []string) {
		for _, run := range p.Split() {
			all = append(all, fmt.Sprint(run.Metadata, run))
		}
		return all
	}
	want := runs(testenv.Must(Read(t.Context(), strings.NewReader(sample), "runs.txt", perfwarp.Limits{})))
	for _, text := range []string{document, lines} {
		got := runs(testenv.Must(ReadJSON(t.Context(), strings.NewReader(text), "runs.json", perfwarp.Limits{})))
		if diff := cmp.Diff(want, got); diff != "" || !StartsJSON([]byte(text)) {
			t.Errorf("%s: %s", text, diff)
		}
		for name, damaged := range testenv.Damaged([]byte(text), 100) {
			_, err := ReadJSON(t.Context(), bytes.NewReader(damaged), name, perfwarp.Limits{})
			testenv.CheckTyped(t, name, err)
		}
	}
	_, err := ReadJSON(t.Context(), strings.NewReader(strings.Replace(lines, `"p": 4`, `"q": 4`, 1)), "runs.jsonl", perfwarp.Limits{})
	if err == nil || !strings.Contains(err.Error(), "jsonl:3: a point has") {
		t.Errorf("got %v", err)
	}
}

func TestInclusiveValuesAreRecognised(t *testing.T) {
	for main, want := range map[[2]float64]bool{{1.05, 2.1}: true, {1, 2}: false, {1.05, 1.5}: false, {1.05, 4}: false} {
		text := fmt.Sprintf("PARAMETER p\nPOINTS 2 4\nREGION main->solve\nDATA 1\nDATA 2\nREGION main\nDATA %v\nDATA %v\n", main[0], main[1])
		p := testenv.Must(Read(t.Context(), strings.NewReader(text), "runs.txt", perfwarp.Limits{}))
		if p.Metrics[0].Inclusive != want || (len(p.Warnings) > 0) != want {
			t.Errorf("%v: got %v, %v", main, p.Metrics[0].Inclusive, p.Warnings)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Read(t.Context(), bytes.NewReader(text), "runs.txt", perfwarp.Limits{DocumentBytes: 1 << 20})
		if testenv.CheckTyped(t, "fuzz", err); err == nil {
			p.Split()
		}
	})
}
