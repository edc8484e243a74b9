package calltree

import (
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

// counters has a region in which only the dividend was sampled.
func counters() *Profile {
	var b Builder
	bytes, time := b.Counter(Metric{Name: "Bytes/Rep"}), b.Counter(Metric{Name: "Avg time/rank (exc)"})
	for rank, r := range []struct {
		path        string
		bytes, time float64
	}{{"main", 10, 1}, {"main/a", 20, 4}, {"main/b", 30, 0}} {
		node := b.Path(strings.Split(r.path, "/")...)
		b.AddRank(node, bytes, rank%2, r.bytes)
		b.AddRank(node, time, rank%2, r.time)
	}
	p := b.Profile()
	p.Metadata = map[string]string{"jobsize": "2.000000", "cluster": "alder"}
	return p
}

func TestARatioIsComputedAgain(t *testing.T) {
	for _, formula := range []string{`Bytes/Rep/Avg time/rank (exc)`, `-(1 - jobsize) * "Bytes/Rep" / ('Avg time/rank (exc)' + 0e1)`} {
		p := testenv.Must(counters().Derive("B/s", formula))
		equal(t, "values", byPath(p, "B/s"), map[string]float64{"main": 10, "main/a": 5})
		equal(t, "Total", testenv.Must(p.Total("B/s", All())), 12)
		equal(t, "Collapse", byPath(testenv.Must(p.Collapse(NameIs("main"))), "B/s"), map[string]float64{"main": 12})
		equal(t, "Inclusive", testenv.Must(p.Inclusive("B/s")).Values[0], 12)
		equal(t, "Rank", byPath(p.Rank(1), "B/s"), map[string]float64{"main/a": 5})
		equal(t, "Reduce", testenv.Must(testenv.Must(p.Reduce("B/s", Max)).Total("B/s", All())), 10)
		other := *p
		other.Metadata = nil
		equal(t, "Merge", byPath(testenv.Must(Merge(p, &other)), "B/s"), byPath(p, "B/s"))
	}
}

func TestMistakesInAFormula(t *testing.T) {
	for formula, want := range map[string]string{
		"2 * jobsise":             `column 5: no metric or numeric metadata "jobsise"; did you mean "jobsize"`,
		"cluster":                 `"cluster"`,
		"(1 + 2":                  `want ")"`,
		"1 2":                     "column 3",
		"":                        "want a number",
		strings.Repeat("(", 2000): "terms",
	} {
		if _, err := counters().Derive("x", formula); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", formula, err, want)
		}
	}
}

func FuzzDerive(f *testing.F) {
	f.Add(`-(1 - jobsize) * "Bytes/Rep" / Avg time/rank (exc)`)
	f.Fuzz(func(t *testing.T, formula string) {
		if p, err := counters().Derive("x", formula); err == nil {
			equal(t, "computed again", testenv.Must(p.Filter(All())).Metric("x").Values, p.Metric("x").Values)
		}
	})
}
