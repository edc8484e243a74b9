package query_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
)

// simulate is a loader of random profiles, each from the seed that is its path.
// They have an exclusive "own" and an inclusive "all", which are twins in some.
// One path in eight cannot be read.
func simulate(_ context.Context, path string, _ []string) (*calltree.Profile, error) {
	seed, _ := strconv.ParseUint(path, 10, 64)
	if seed%8 == 7 {
		return nil, diag.Truncatedf("it was simulated so")
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var b calltree.Builder
	m := b.Counter(calltree.Metric{Name: "own", Unit: "sec"})
	for range 12 {
		b.Add(b.Child(calltree.Ref(random.IntN(b.Len()+1)), b.Name(string(rune('a'+random.IntN(4))))), m, random.Float64())
	}
	p := b.Profile()
	all, err := p.Inclusive("own")
	if all.Name = "all"; seed%2 == 0 {
		all.Twin, p.Metrics[0].Twin = "own", "all"
	}
	p.Metrics, p.Metadata = append(p.Metrics, all), map[string]string{"seed": path}
	if seed%3 == 0 {
		p.Warnings = []perfwarp.Warning{{Place: perfwarp.Place{File: path, Line: 3}, Message: "odd", Count: 2}}
	}
	return p, err
}

func seeds(n int) []string {
	var paths []string
	for i := range n {
		paths = append(paths, strconv.Itoa(i))
	}
	return paths
}

var aLessB = query.Query{
	Metric: "all", Select: calltree.Subtree(calltree.NameIs("a")), Exclude: []calltree.Selection{calltree.NameIs("b")}, Columns: []string{"seed"},
}

func TestEachSecondCountsOnce(t *testing.T) {
	a, b := calltree.NameIs("a"), calltree.NameIs("b")
	under := calltree.Subtree
	for name, c := range map[string]struct {
		query   query.Query
		covered calltree.Selection
	}{
		"outermost":     {query.Query{Select: a}, under(a)},
		"exclusion":     {aLessB, under(a).Minus(under(b))},
		"difference":    {query.Query{Select: under(a).Minus(under(b))}, under(a).Minus(under(b))},
		"complement":    {query.Query{Select: under(a).Intersect(calltree.Not(under(b)))}, under(a).Minus(under(b))},
		"in a union":    {query.Query{Select: calltree.None().Union(under(a).Minus(under(b)))}, under(a).Minus(under(b))},
		"put back":      {query.Query{Select: under(a).Minus(under(b)).Union(under(a))}, under(a)},
		"a hole":        {query.Query{Select: under(a).Minus(b)}, under(a).Minus(b)},
		"all but a few": {query.Query{Exclude: []calltree.Selection{a, b}}, calltree.Not(under(a.Union(b)))},
	} {
		c.query.Metric = "all"
		for _, path := range seeds(200) {
			if p, err := simulate(t.Context(), path, nil); err == nil {
				if got, want := c.query.Value(p), testenv.Must(p.Total("own", c.covered)); !cmp.Equal(want, got, roughly) {
					t.Fatalf("%s, seed %s: got %v, want %v\n%v", name, path, got, want, p)
				}
			}
		}
	}
}

func TestValueOfMetadataOrNothing(t *testing.T) {
	got := testenv.Must(smallStudy().Values(query.Query{Metric: "v"}))
	got = append(got, testenv.Must(smallStudy().Values(query.Query{Metric: "time", Select: calltree.NameIs("io")}))...)
	if diff := cmp.Diff([]float64{7.2, 7.2, math.NaN(), 4, math.NaN(), math.NaN()}, got, roughly); diff != "" {
		t.Error(diff)
	}
}

func TestMisspeltSelectionsAreErrors(t *testing.T) {
	for text, want := range map[string]error{`"Slove"`: query.ErrNoRegion, `metric("tiem") > 1`: calltree.ErrNoMetric} {
		s := testenv.Must(calltree.Parse(text))
		_, held := smallStudy().Values(query.Query{Metric: "time", Select: s})
		_, streamed := query.Run(t.Context(), seeds(4), simulate, query.Query{Metric: "all", Select: s}, query.Options{})
		if !errors.Is(held, want) || !errors.Is(streamed, want) {
			t.Errorf("%s: got %v and %v, want %v", text, held, streamed, want)
		}
	}
}

func TestRunSkipsOrFails(t *testing.T) {
	testenv.CheckGoroutines(t)
	var done int64
	r, err := query.Run(t.Context(), append(seeds(16), "3"), simulate, aLessB, query.Options{Progress: func(n, _ int64) { done = n }})
	if err != nil || len(r.Rows) != 14 || done != 16 || len(r.Skipped) != 2 || !r.Skipped[0].Truncated || r.Warnings()[0].Count != 2*5 {
		t.Fatalf("%+v, %v", r, err)
	}
	if _, err := query.Run(t.Context(), seeds(16), simulate, aLessB, query.Options{Strict: true}); !errors.Is(err, perfwarp.ErrTruncated) || !strings.HasPrefix(err.Error(), "15: ") {
		t.Errorf("strict: %v", err)
	}
	panics := func(context.Context, string, []string) (*calltree.Profile, error) { panic("in a loader") }
	if _, err := query.Run(t.Context(), seeds(4), panics, aLessB, query.Options{}); err == nil {
		t.Error("a panic gave no error")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := query.Run(ctx, seeds(1000), simulate, aLessB, query.Options{Progress: func(int64, int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	checkTable(t, testenv.Must(query.Run(t.Context(), []string{"1", "2"}, simulate, query.Query{Metric: "seed"}, query.Options{})).Record(), "path,seed,value 1,1,1 2,2,2")
}

func store(r *query.Result) []byte {
	var b bytes.Buffer
	if err := r.Write(&b); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func restore(data []byte) (*query.Result, error) {
	return query.ReadResult(context.Background(), bytes.NewReader(data), query.ReadOptions{Name: "part", Limits: perfwarp.Limits{DocumentBytes: 1 << 24}})
}

// content prints all of a result that a user sees, with every bit of its numbers.
func content(r *query.Result) string {
	return fmt.Sprintf("%s\n%+v\n%#v\n%q\n%v", r.Question, r.Rows, r.Skipped, allPaths(r.Regions), r.Names)
}

func shard(paths []string, q query.Query, index, count int) *query.Result {
	return testenv.Must(query.Run(context.Background(), paths, simulate, q, query.Options{Shard: query.Shard{Index: index, Count: count}}))
}

func TestAnySplitAndOrderOfMergingGivesOneRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		paths := seeds(rapid.IntRange(1, 30).Draw(t, "files"))
		count, byHand := rapid.IntRange(1, 8).Draw(t, "shards"), rapid.Bool().Draw(t, "split by the caller")
		var parts []*query.Result
		for _, i := range append(rapid.SliceOfN(rapid.IntRange(0, count-1), 0, 3).Draw(t, "run twice"), 0, 1, 2, 3, 4, 5, 6, 7) {
			switch {
			case i >= count:
			case byHand:
				r, _ := query.Run(t.Context(), paths[i*len(paths)/count:(i+1)*len(paths)/count], simulate, aLessB, query.Options{})
				parts = append(parts, r)
			default:
				parts = append(parts, shard(rapid.Permutation(paths).Draw(t, "paths"), aLessB, i, count))
			}
		}
		for len(parts) > 1 {
			parts = rapid.Permutation(parts).Draw(t, "order")
			n := rapid.IntRange(2, len(parts)).Draw(t, "merged at once")
			parts = append(parts[n:], testenv.Must(restore(store(testenv.Must(query.Merge(parts[:n]...))))))
		}
		want := testenv.Must(query.Run(t.Context(), paths, simulate, aLessB, query.Options{}))
		if diff := cmp.Diff(content(want), content(parts[0])); diff != "" || aLessB.Check(t.Context(), parts[0], nil) != nil {
			t.Fatal(diff)
		}
	})
}

func TestMergeNamesWhatDoesNotFit(t *testing.T) {
	paths := seeds(9)
	first, changed := shard(paths, aLessB, 0, 4), shard(paths, aLessB, 0, 4)
	changed.Rows[0].Value, changed.Rows[0].NumRegions = 1, 99
	for want, other := range map[string]*query.Result{
		"missing shards 1/4, 3/4":                      shard(paths, aLessB, 2, 4),
		"shard 1/4 is of another query than shard 0/4": shard(paths, query.Query{Metric: "own"}, 1, 4),
		"shard 1/2 is of another split":                shard(paths, aLessB, 1, 2),
		"shard 1/4 is of another input":                shard(paths[1:], aLessB, 1, 4),
		`disagrees with another result about "0"`:      changed,
	} {
		r, err := query.Merge(first, other)
		if err == nil {
			err = aLessB.Check(t.Context(), r, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, text := range []string{"4/4", "-1/4", "1", "0/0", "a/b"} {
		if err := new(query.Shard).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("the shard %s was accepted", text)
		}
	}
}

const storedV1 = "testdata/result-v1.arrow"

func TestVersion1StillOpens(t *testing.T) {
	want := shard(seeds(16), aLessB, 1, 2)
	got := testenv.Must(query.MergeFiles(t.Context(), []string{storedV1}, query.ReadOptions{}))
	if diff := cmp.Diff(want.Rows, got.Rows, roughly) + cmp.Diff(want.Skipped, got.Skipped) + cmp.Diff(allPaths(want.Regions), allPaths(got.Regions)); diff != "" {
		t.Error(diff)
	}
	if err := aLessB.Check(t.Context(), got, nil); err == nil || !strings.HasSuffix(err.Error(), "missing shard 0/2") {
		t.Errorf("got %v", err)
	}
	if _, err := restore(bytes.ReplaceAll(store(want), []byte("result.version"), []byte("others.version"))); !errors.Is(err, perfwarp.ErrFormat) {
		t.Errorf("another table: %v", err)
	}
}

func TestVersion2Opens(t *testing.T) {
	got := testenv.Must(query.MergeFiles(t.Context(), []string{"testdata/result-v2.arrow"}, query.ReadOptions{}))
	if diff := cmp.Diff(shard(seeds(16), aLessB, 1, 2).Rows, got.Rows, roughly); diff != "" {
		t.Error(diff)
	}
	if _, err := got.Names.Check(calltree.NameIs("D")); !errors.Is(err, calltree.ErrMisspelt) {
		t.Errorf("got %v", err)
	}
}

// refusing has a row whose profile has no right value.
func refusing() *query.Result {
	r := shard(seeds(16), aLessB, 1, 2)
	r.Rows[0].Value, r.Rows[0].Refusal = math.NaN(), "it is a ratio"
	return r
}

func TestVersion3Opens(t *testing.T) {
	got := testenv.Must(query.MergeFiles(t.Context(), []string{"testdata/result-v3.arrow"}, query.ReadOptions{}))
	if diff := cmp.Diff(refusing().Rows, got.Rows, roughly); diff != "" {
		t.Error(diff)
	}
}

// A name that the newer shard lacks may be in the older, which does not tell.
func TestShardsOfBothVersionsMerge(t *testing.T) {
	old := testenv.Must(query.MergeFiles(t.Context(), []string{storedV1}, query.ReadOptions{}))
	merged := testenv.Must(query.Merge(shard(seeds(16), aLessB, 0, 2), old))
	if err := aLessB.Check(t.Context(), merged, nil); err != nil || len(merged.Rows) != 14 || merged.Names != nil {
		t.Errorf("got %v, %v", merged, err)
	}
}

// checkStored checks that data is refused, or is a result that survives being stored again.
func checkStored(t *testing.T, name string, data []byte) {
	r, err := restore(data)
	if testenv.CheckTyped(t, name, err); err != nil {
		return
	}
	_ = aLessB.Check(context.Background(), r, nil)
	if again, err := restore(store(r)); err != nil || content(again) != content(r) {
		t.Errorf("%s: storing it again changed it (%v)", name, err)
	}
}

func TestDamagedResult(t *testing.T) {
	for name, data := range testenv.Damaged(testenv.ReadFile(t, storedV1), 300) {
		checkStored(t, name, data)
	}
}

func FuzzReadResult(f *testing.F) {
	f.Add(testenv.ReadFile(f, storedV1))
	f.Fuzz(func(t *testing.T, data []byte) { checkStored(t, "input", data) })
}

func TestListDoesNotDependOnOrder(t *testing.T) {
	paths := seeds(40)
	text := func() string {
		var b strings.Builder
		c := testenv.Must(query.List(t.Context(), paths, simulate, query.Options{}))
		return fmt.Sprint(c.WriteText(&b), b.String())
	}
	want := text()
	slices.Reverse(paths)
	if got := text(); got != want || !strings.Contains(got, "35 of 35  0, 1, 2, 3, ...") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
