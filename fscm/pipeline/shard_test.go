package pipeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/column"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

var shardSource = pipeline.Source{Input: "simulated rows", Options: "all"}

// shardRows returns rows in three groups, some of them repeated and a few very heavy.
func shardRows(n int) arrow.Record {
	random := rand.New(rand.NewPCG(3, 4))
	x, weight := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], weight[i] = float64(1000*(1+i%3)+random.IntN(100)), float64(1+random.IntN(3))
		if i%500 == 7 {
			x[i], weight[i] = 9000, float64(1000+i)
		}
	}
	var t column.Table
	t.Add("x", "", column.WrapFloat64s(x))
	t.Add("weight", "", column.WrapFloat64s(weight))
	return t.Record(nil)
}

func shardSample(tb rapid.TB, rec arrow.Record, from, to int64) *pipeline.Sample {
	s, err := pipeline.NewSample(rec.Schema(), pipeline.Options{Weight: "weight", SampleSize: 100})
	if err == nil {
		err = s.Add(rec.NewSlice(from, to), nil)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func storedShard(tb rapid.TB, s *pipeline.Sample, part pipeline.Shard) []byte {
	var b bytes.Buffer
	if err := s.WriteShard(&b, shardSource, part); err != nil {
		tb.Fatal(err)
	}
	return b.Bytes()
}

func TestShardsMergeToTheSampleOfAllRows(t *testing.T) {
	rec, dir, whole := shardRows(3000), t.TempDir(), pipeline.Shard{Count: 1}
	if testing.Short() {
		rec = shardRows(600)
	}
	want := storedShard(t, shardSample(t, rec, 0, rec.NumRows()), whole)
	rapid.Check(t, func(r *rapid.T) {
		var paths []string
		for i, from, n := 0, int64(0), rapid.IntRange(1, 8).Draw(r, "shards"); i < n; i++ {
			to := rec.NumRows()
			if i < n-1 {
				to = rapid.Int64Range(from, to).Draw(r, "cut")
			}
			paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
			if err := os.WriteFile(paths[i], storedShard(r, shardSample(r, rec, from, to), pipeline.Shard{Index: i, Count: n}), 0o666); err != nil {
				r.Fatal(err)
			}
			from = to
		}
		paths = append(paths, rapid.SliceOfN(rapid.SampledFrom(paths), 0, 2).Draw(r, "repeats")...)
		merged := shardSample(r, rec, 0, 0)
		if err := merged.MergeShards(t.Context(), rapid.Permutation(paths).Draw(r, "order"), shardSource, pipeline.ReadOptions{}); err != nil {
			r.Fatal(err)
		}
		if !bytes.Equal(storedShard(r, merged, whole), want) {
			r.Fatal("the samples differ")
		}
	})
}

func TestShardOfVersion1Opens(t *testing.T) {
	const path = "testdata/sample-shard-v1.arrow"
	rec := shardRows(30)
	merge := func(path string) (int64, error) {
		s := shardSample(t, rec, 0, 0)
		err := s.MergeShards(t.Context(), []string{path}, shardSource, pipeline.ReadOptions{})
		return s.Rows(), err
	}
	if rows, err := merge(path); rows != 30 || err != nil {
		t.Fatalf("%d rows, %v", rows, err)
	}
	for name, data := range testenv.Damaged(testenv.ReadFile(t, path), 100) {
		rows, err := merge(testenv.WriteFile(t, "damaged.arrow", data))
		testenv.CheckTyped(t, name, err)
		if err == nil && rows != 30 {
			t.Errorf("%s: %d rows", name, rows)
		}
	}
}

func TestBatchesSumUpToTheWhole(t *testing.T) {
	rec, opts := shardRows(3000), pipeline.Options{Weight: "weight"}
	sampled, err := shardSample(t, rec, 0, rec.NumRows()).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	whole, err := sampled.Model.Apply(t.Context(), rec, opts)
	if err != nil {
		t.Fatal(err)
	}
	if whole.Labels[7] < 0 || whole.Labels[7] == whole.Labels[2] {
		t.Errorf("the sample lost the six heavy rows, which have the label %d", whole.Labels[7])
	}
	var totals pipeline.Totals
	for _, cut := range [][2]int64{{0, 0}, {0, 2}, {2, 1700}, {1700, 3000}} {
		part, err := sampled.Model.ApplyLabels(t.Context(), rec.NewSlice(cut[0], cut[1]), whole.Labels[cut[0]:cut[1]], opts)
		if err != nil {
			t.Fatal(err)
		}
		totals.Add(part)
	}
	want := pipeline.Totals{Clusters: whole.Clusters, Noise: whole.Noise, Minor: whole.Minor}
	if diff := cmp.Diff(want, totals, cmpopts.EquateApprox(1e-12, 0), cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
	if _, err := sampled.Model.ApplyLabels(t.Context(), rec.NewSlice(0, 1), []int32{99}, opts); err == nil {
		t.Error("a label that the model lacks was taken")
	}
}

// The sample alone tells these weights apart no better than a coin.
func TestFitOrdersClustersOfNearlyEqualWeight(t *testing.T) {
	if testing.Short() {
		t.Skip("samples many rows many times")
	}
	const n, groups = 30_000, 4
	random := rand.New(rand.NewPCG(5, 6))
	x, weight := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], weight[i] = float64(1+i%groups)+random.NormFloat64()/30, float64(1000-2*(i%groups))
	}
	var table column.Table
	table.Add("x", "", column.WrapFloat64s(x))
	table.Add("weight", "", column.WrapFloat64s(weight))
	rec := table.Record(nil)
	for seed := range uint64(4) {
		var stored [2]bytes.Buffer
		var s *pipeline.Sample
		for k, cuts := range [][]int64{{0, n}, {0, 9, 20_000, n}} {
			opts := pipeline.Options{Weight: "weight", SampleSize: 2000, Seed: seed}
			s, _ = pipeline.NewSample(rec.Schema(), opts)
			for i := len(cuts) - 1; i > 0; i-- {
				part, _ := pipeline.NewSample(rec.Schema(), opts)
				if err := errors.Join(part.Add(rec.NewSlice(cuts[i-1], cuts[i]), nil), s.Merge(part)); err != nil {
					t.Fatal(err)
				}
			}
			_ = s.Write(&stored[k])
		}
		if !bytes.Equal(stored[0].Bytes(), stored[1].Bytes()) {
			t.Error("the sample depends on the split")
		}
		model, err := s.Fit(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		labels, err := model.Label(t.Context(), rec.NewSlice(0, groups), nil)
		if diff := cmp.Diff([]int32{0, 1, 2, 3}, labels); diff != "" || err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, diff)
		}
	}
}

// FuzzMergeShards holds that a changed shard is refused, or has the rows that it had.
func FuzzMergeShards(f *testing.F) {
	f.Add(testenv.ReadFile(f, "testdata/sample-shard-v1.arrow"))
	rec := shardRows(30)
	f.Fuzz(func(t *testing.T, data []byte) {
		s := shardSample(t, rec, 0, 0)
		err := s.MergeShards(t.Context(), []string{testenv.WriteFile(t, "shard.arrow", data)}, shardSource, pipeline.ReadOptions{})
		testenv.CheckTyped(t, "shard", err)
		if err == nil && s.Rows() != 30 {
			t.Errorf("%d rows", s.Rows())
		}
	})
}
