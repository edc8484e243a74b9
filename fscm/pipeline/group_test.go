package pipeline_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// grouped returns a record with the columns x1, x2, group and row.
func grouped(set points.Set, groups ...string) arrow.Record {
	var t column.Table
	names, rows := make([]string, set.Len()), make([]float64, set.Len())
	for i := range names {
		names[i], rows[i] = groups[i%len(groups)], float64(i)
	}
	t.Add("x1", "", column.WrapFloat64s(set[0]))
	t.Add("x2", "", column.WrapFloat64s(set[1]))
	t.Add("group", "", column.Strings(nil, names, nil))
	t.Add("row", "", column.WrapFloat64s(rows))
	return t.Record(nil)
}

// sixty returns 60 simulated points: of each three, the first lies around (9, 9) and the others around (0, 0).
func sixty() arrow.Record {
	set, _ := simulate(60, func(i int, r *rand.Rand) ([]float64, int) {
		centre := []float64{9, 0, 0}[i%3]
		return []float64{centre + r.NormFloat64()/4, centre + r.NormFloat64()/4}, 0
	})
	return grouped(set, "a", "a", "b")
}

var byGroup = pipeline.Options{Features: []string{"x1", "x2"}, Groups: []string{"group"}, Keep: []string{"row"}, Mesh: quick}

// checkSixty fails the test unless a model tells the three kinds of those points apart, and knows no other group.
func checkSixty(t *testing.T, m *pipeline.Model) {
	t.Helper()
	rec := grouped(points.Set{{9, 0, 0, 9, 0}, {9, 0, 0, 9, 0}}, "a", "a", "b", "b", "c")
	defer rec.Release()
	got := testenv.Must(m.Label(t.Context(), rec, nil))
	if fmt.Sprint(slices.Sorted(slices.Values(got[:3])), got[3:]) != "[0 1 2] [-1 -1]" {
		t.Errorf("got the labels %v", got)
	}
	if alone := label(t, m, points.Set{{9}, {9}}); alone[0] != got[0] {
		t.Errorf("a row with no group has the label %d, not %d", alone[0], got[0])
	}
}

func TestGroupsAreClusteredApart(t *testing.T) {
	rec := sixty()
	defer rec.Release()
	checkSixty(t, testenv.Must(pipeline.Run(t.Context(), rec, byGroup)).Model)
}

func TestFilesOfVersion2(t *testing.T) {
	checkSixty(t, testenv.Must(pipeline.ReadModelFile(t.Context(), "testdata/model-v2.arrow", pipeline.ReadOptions{})))
	s := testenv.Must(pipeline.ReadSample(t.Context(), bytes.NewReader(testenv.ReadFile(t, "testdata/sample-v2.arrow")), pipeline.ReadOptions{}))
	checkSixty(t, testenv.Must(s.Fit(t.Context())))

	rec, parts := sixty(), ""
	defer rec.Release()
	s = testenv.Must(pipeline.NewSample(rec.Schema(), byGroup))
	opts := pipeline.ReadOptions{CheckPart: func(part string) error { parts += part; return nil }}
	if err := s.MergeShards(t.Context(), []string{"testdata/sample-shard-v2.arrow"}, pipeline.Source{Input: "simulated"}, opts); err != nil || parts != "all" {
		t.Fatalf("the shard read %q: %v", parts, err)
	}
	checkSixty(t, testenv.Must(s.Fit(t.Context())))
}

func TestJoinHasTheLastWord(t *testing.T) {
	rec, opts := sixty(), byGroup
	defer rec.Release()
	opts.Join = func(_ context.Context, d *pipeline.Draft) ([]int32, error) {
		ids := make([]int32, d.Clusters)
		for i, label := range d.Labels { // The second of each three rows stays apart.
			ids[label] = int32(d.Kept[0][i]) % 3 % 2
		}
		return ids, nil
	}
	s := testenv.Must(pipeline.NewSample(rec.Schema(), opts))
	if err := s.Add(rec, nil); err != nil {
		t.Fatal(err)
	}
	whole, sampled := testenv.Must(pipeline.Run(t.Context(), rec, opts)), testenv.Must(s.Fit(t.Context()))
	if got := fmt.Sprint(whole.Labels[:3], whole.X.NumClusters(), whole.XPrime.NumClusters()); got != "[0 1 0] 2 2" || !bytes.Equal(stored(whole.Model), stored(sampled)) {
		t.Errorf("got %s, or the sample gives another model", got)
	}
	opts.Join = func(context.Context, *pipeline.Draft) ([]int32, error) { return []int32{7}, nil }
	if _, err := pipeline.Run(t.Context(), rec, opts); !strings.Contains(fmt.Sprint(err), "must give each of the 3 clusters") {
		t.Errorf("got %v", err)
	}
}
