package extrap

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfwarp/perfwarp/internal/input"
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
		for _, p := range testenv.Must(Read(t.Context(), bytes.NewReader(text), name, input.Limits{})).Split() {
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
		_, err := Read(t.Context(), strings.NewReader(strings.Replace(sample, change[0], change[1], 1)), "runs.txt", input.Limits{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Read(t.Context(), bytes.NewReader(text), "runs.txt", input.Limits{DocumentBytes: 1 << 20})
		if testenv.CheckTyped(t, "fuzz", err); err == nil {
			p.Split()
		}
	})
}
