package cube_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/calltree/cube"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// An answer is what cube_dump and pycubexr made of a real file.
type answer struct {
	Dump struct {
		Cnodes, Roots int
		Metrics       int                `json:"metric_count"`
		Totals        map[string]float64 `json:"root_inclusive"`
		Top           [][2]any           `json:"top_regions_exclusive_time"`
	} `json:"cube_dump"`
	Python struct {
		Creator, Root string
		Locations     int
		Empty         []string `json:"metrics_without_rows"`
		Metrics       map[string]struct {
			Type  string
			Total *struct{ Sum, Min, Max float64 } `json:"root_inclusive"`
			Top   [][2]any                         `json:"top_regions_exclusive"`
		}
	} `json:"pycubexr"`
}

func TestRealFilesGiveTheAnswersOfOtherTools(t *testing.T) {
	var expected struct{ Files map[string]answer }
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "cube", "expected.json")), &expected); err != nil || len(expected.Files) == 0 {
		t.Fatal("no answers:", err)
	}
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			p, err := cube.ReadFile(t.Context(), testenv.Data(t, "cube", name), cube.Options{})
			if err != nil {
				t.Fatal(err)
			}
			checkDump(t, p, want)
			checkPython(t, p, want)
		})
	}
}

func checkDump(t *testing.T, p *calltree.Profile, want answer) {
	const sixDigits = 1e-5 // The answer for a region is a rounded sum of rounded values.
	metrics := len(p.Metrics)
	for _, leftOut := range p.Warnings {
		metrics += leftOut.Count
	}
	got := []int{p.Tree.Len(), len(slices.Collect(p.Tree.Children(-1))), metrics}
	if counts := []int{want.Dump.Cnodes, want.Dump.Roots, want.Dump.Metrics}; !slices.Equal(got, counts) {
		t.Errorf("call paths, roots and metrics: got %v, want %v", got, counts)
	}
	for metric, total := range want.Dump.Totals {
		checkClose(t, metric, testenv.Must(p.Total(metric, calltree.All())), total, sixDigits)
	}
	checkRegions(t, p, "time", want.Dump.Top, sixDigits)
}

func checkPython(t *testing.T, p *calltree.Profile, want answer) {
	const rounding = 1e-9
	if want.Python.Root != "" && (p.Tree.Name(0) != want.Python.Root || p.Metadata["Creator"] != want.Python.Creator) {
		t.Errorf("got the root %q, and %v", p.Tree.Name(0), p.Metadata)
	}
	for _, metric := range want.Python.Empty {
		if m := p.Metric(metric); m == nil || len(m.ByRank) > 0 {
			t.Errorf("%s has no values, but got %v", metric, m)
		}
	}
	for metric, stored := range want.Python.Metrics {
		if stored.Total == nil {
			continue
		}
		m := p.Metric(metric)
		if m.Inclusive != (stored.Type == "INCLUSIVE") {
			t.Errorf("%s is %s", metric, stored.Type)
		}
		checkClose(t, metric, testenv.Must(p.Total(metric, calltree.All())), stored.Total.Sum, rounding)
		checkRegions(t, p, metric, stored.Top, rounding)
		if m.NumRanks == want.Python.Locations && len(m.ByRank) > 0 {
			for rule, total := range map[calltree.Rule]float64{calltree.Min: stored.Total.Min, calltree.Max: stored.Total.Max} {
				checkClose(t, rule.String()+" of "+metric, testenv.Must(testenv.Must(p.Reduce(metric, rule)).Total(metric, calltree.All())), total, rounding)
			}
		}
	}
}

func checkRegions(t *testing.T, p *calltree.Profile, metric string, top [][2]any, tolerance float64) {
	t.Helper()
	for _, region := range top {
		own, name := testenv.Must(p.Exclusive(metric)), region[0].(string)
		checkClose(t, metric+" in "+name, own.Sum(testenv.Must(p.Select(calltree.NameIs(name)))), region[1].(float64), tolerance)
	}
}

func checkClose(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
