package benchpark

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/query"
)

// A flat profile has an exclusive value at each path, written "A/B".
type flat map[string]float64

// squash keeps the nodes that pass, each as often as it does.
func (f flat) squash(times func(path []string) int) flat {
	out := flat{}
	for key, v := range f {
		path := strings.Split(key, "/")
		var kept []string
		for i, name := range path {
			if times(path[:i+1]) > 0 {
				kept = append(kept, name)
			}
		}
		if n := times(path); n > 0 {
			out[strings.Join(kept, "/")] += float64(n) * v
		}
	}
	return out
}

func matches(name string, patterns []string) (n int) {
	for _, p := range patterns {
		n += min(1, strings.Count(name, p))
	}
	return n
}

// thicket takes benchpark's steps one by one, with all profiles at hand.
func thicket(q Query, profiles []flat) (values []float64, kept bool) {
	var excluded []flat
	for _, f := range profiles {
		excluded = append(excluded, f.squash(func(path []string) int { return 1 - min(1, matches(path[len(path)-1], q.Exclude)) }))
	}
	for _, f := range excluded {
		if q.Regions != nil {
			f = f.squash(func(path []string) int {
				for i, name := range path {
					lacks := func(f flat) bool { _, ok := f[strings.Join(path[:i+1], "/")]; return !ok }
					if matches(name, q.Regions) > 0 && !slices.ContainsFunc(excluded, lacks) {
						return 1
					}
				}
				return 0
			})
		}
		if q.Filter != nil {
			f = f.squash(func(path []string) int { return matches(path[len(path)-1], q.Filter) })
		}
		sum := 0.0
		for key, v := range f {
			sum, kept = sum+v*float64(1+strings.Count(key, "/")), true
		}
		values = append(values, sum)
	}
	return values, kept
}

func drawProfile(t *rapid.T) (*calltree.Profile, flat) {
	var b calltree.Builder
	m := b.Counter(calltree.Metric{Name: "t (exc)"})
	for range rapid.IntRange(1, 10).Draw(t, "nodes") {
		name := b.Name(rapid.SampledFrom([]string{"A", "B", "AB", "C"}).Draw(t, "name"))
		b.Add(b.Child(calltree.Ref(rapid.IntRange(0, b.Len()).Draw(t, "parent")), name), m, float64(rapid.IntRange(1, 99).Draw(t, "time")))
	}
	p, f := b.Profile(), flat{}
	for node, v := range p.Metrics[0].Values {
		f[strings.Join(p.Tree.Path(node), "/")] = v
	}
	return p, f
}

func TestCompatEqualsTheStepsOnAllProfiles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patterns := func(label string) []string {
			return append([]string(nil), rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C"}), 0, 2).Draw(t, label)...)
		}
		q := Query{Metric: "t", Regions: patterns("regions"), Filter: patterns("filter"), Exclude: patterns("exclude"), Compat: true}
		var paths []string
		var flats []flat
		profiles := map[string]*calltree.Profile{}
		for i := range rapid.IntRange(1, 3).Draw(t, "profiles") {
			p, f := drawProfile(t)
			paths, flats, profiles[strconv.Itoa(i)] = append(paths, strconv.Itoa(i)), append(flats, f), p
		}
		load := func(_ context.Context, path string, _ []string) (*calltree.Profile, error) {
			return profiles[path], nil
		}
		r, err := query.Run(t.Context(), paths, load, q, query.Options{})
		want, kept := thicket(q, flats)
		if answers := kept && q.selects(); answers != (err == nil) {
			t.Fatalf("benchpark answers: %v; our error: %v", answers, err)
		}
		if got := upstreamValues(r.Rows); err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestPythonFloat(t *testing.T) {
	for v, want := range map[float64]string{
		0: "0.0", 1263870000: "1263870000.0", 0.0001: "0.0001", 0.00001: "1e-05", 1e15: "1000000000000000.0", 1e16: "1e+16",
		-2.5: "-2.5", math.Inf(1): "inf", math.Inf(-1): "-inf", math.NaN(): "",
	} {
		if got := pythonFloat(v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPandasColumn(t *testing.T) {
	for stored, want := range map[string]string{
		"007 8": "7 8", "1 2.50": "1.0 2.5", "1 -": "1.0 -", "1 7.20 6.4.2": "1 7.2 6.4.2", "[a,b] 0x10": "['a', 'b'] 0x10",
	} {
		var rows []Row
		var got []string
		for text := range strings.FieldsSeq(stored) { // "-" is a missing key
			if rows = append(rows, Row{}); text != "-" {
				rows[len(rows)-1].Metadata = map[string]string{"k": text}
			}
		}
		pandasColumn(rows, "k")
		for _, row := range rows {
			if got = append(got, "-"); row.Metadata != nil {
				got[len(got)-1] = row.Metadata["k"]
			}
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Error(diff)
		}
	}
}
