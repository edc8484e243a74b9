package pipeline_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/arrowipc"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func stored(v interface{ Write(io.Writer) error }) []byte {
	var b bytes.Buffer
	if err := v.Write(&b); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func label(tb testing.TB, m *pipeline.Model, set points.Set) []int32 {
	rec := set.Record()
	defer rec.Release()
	return testenv.Must(m.Label(tb.Context(), rec, nil))
}

func TestStoredModelLabelsAsTheRunDid(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many models")
	}
	for name, c := range map[string]struct {
		dim  int
		opts pipeline.Options
	}{
		"automatic":   {2, pipeline.Options{}},
		"sampled":     {3, pipeline.Options{SampleSize: 400}},
		"flat mesh":   {5, pipeline.Options{}},
		"given eps":   {2, pipeline.Options{Eps: 0.01, MinPoints: 9}},
		"no warp":     {2, pipeline.Options{Eps: 0.01, Mode: pipeline.None}},
		"all noise":   {2, pipeline.Options{Eps: 1e-9}},
		"no clusters": {2, pipeline.Options{NoDBSCAN: true}},
	} {
		set, _ := burstset.Generate(8, c.dim, 1500)
		c.opts.Mesh = quick
		r := run(t, set, set[1], c.opts)
		data := stored(r.Model)
		m := testenv.Must(pipeline.ReadModel(t.Context(), bytes.NewReader(testenv.Gzip(data)), pipeline.ReadOptions{}))
		rec := record(set, set[1])
		again := testenv.Must(m.Apply(t.Context(), rec, pipeline.Options{Weight: "weight"}))
		rec.Release()
		if !slices.Equal(label(t, m, set), r.Labels) || !slices.Equal(again.Labels, r.Labels) || again.Noise.Weight != r.Noise.Weight {
			t.Errorf("%s: the labels differ", name)
		}
		if !bytes.Equal(stored(m), data) {
			t.Errorf("%s: the model changes on its way through a file", name)
		}
	}
}

func TestModelLabelsAnotherRun(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters a large set")
	}
	set, truth := burstset.Generate(9, 2, 6000)
	var even, odd []int
	var want []int32
	for i := 0; i < set.Len(); i += 2 {
		even, odd, want = append(even, i), append(odd, i+1), append(want, truth[i+1])
	}
	m := run(t, set.Take(even), nil, pipeline.Options{Mesh: quick}).Model
	if got := ari(want, label(t, m, set.Take(odd))); got < 0.97 {
		t.Errorf("ARI %.3f on new points", got)
	}
	if got := label(t, m, points.Set{{5, -1e300}, {5, 1e300}}); slices.Max(got) != pipeline.Noise {
		t.Errorf("points far away have the labels %v", got)
	}
}

func sampleOf(set points.Set, weights []float64, mask []bool, opts pipeline.Options) *pipeline.Sample {
	rec := record(set, weights)
	defer rec.Release()
	opts.Weight = "weight"
	s := testenv.Must(pipeline.NewSample(rec.Schema(), opts))
	if err := s.Add(rec, mask); err != nil {
		panic(err)
	}
	return s
}

func TestAnySplitAndMergeGivesOneSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 200).Draw(t, "rows")
		column := func(name string, values ...float64) []float64 {
			return rapid.SliceOfN(rapid.SampledFrom(values), n, n).Draw(t, name)
		}
		set := points.Set{column("x1", -3, 0, 0.5, 1, 2, 4, 8), column("x2", 1, 2, 3, 4, 5)}
		weights, shard := column("weight", 0, 1, 1, 3, 1e6), column("shard", 0, 1, 2, 3)
		opts := pipeline.Options{SampleSize: rapid.IntRange(1, 40).Draw(t, "size"), Seed: rapid.Uint64().Draw(t, "seed")}

		merged := sampleOf(set, weights, make([]bool, n), opts)
		for _, s := range rapid.Permutation([]float64{0, 1, 2, 3}).Draw(t, "order") {
			mask := make([]bool, n)
			for i := range mask {
				mask[i] = shard[i] == s
			}
			part := testenv.Must(pipeline.ReadSample(t.Context(), bytes.NewReader(stored(sampleOf(set, weights, mask, opts))), pipeline.ReadOptions{}))
			if err := merged.Merge(part); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(stored(merged), stored(sampleOf(set, weights, nil, opts))) || merged.Rows() != int64(n) {
			t.Fatal("the merged sample differs from that of all rows")
		}
	})
}

func TestTwoPassesGiveTheClustersOfRun(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many models")
	}
	set, _ := burstset.Generate(10, 2, 8000)
	opts := pipeline.Options{SampleSize: 2000, Mesh: quick}
	s := sampleOf(set, set[0], nil, opts)
	if got := ari(run(t, set, set[0], opts).Labels, label(t, testenv.Must(s.Fit(t.Context())), set)); got != 1 {
		t.Errorf("ARI %g", got)
	}
	if err := s.Merge(sampleOf(set, set[0], nil, pipeline.Options{})); err == nil {
		t.Error("samples of two sizes merged")
	}

	opts.Eps, opts.MinPoints = 0.02, 40
	m := testenv.Must(sampleOf(set, set[0], nil, opts).Fit(t.Context()))
	if got := ari(run(t, set, set[0], opts).Labels, label(t, m, set)); got < 0.98 {
		t.Errorf("ARI %g at a given eps", got)
	}
}

// The files of version 1 hold 60 simulated points, around (0, 0) and (9, 9).
func TestFilesOfVersion1(t *testing.T) {
	m := testenv.Must(pipeline.ReadModelFile(t.Context(), "testdata/model-v1.arrow", pipeline.ReadOptions{}))
	if !bytes.Equal(stored(m), testenv.ReadFile(t, "testdata/model-v1.arrow")) {
		t.Error("the model has another digest than the labels that were stored under it")
	}
	s := testenv.Must(pipeline.ReadSample(t.Context(), bytes.NewReader(testenv.ReadFile(t, "testdata/sample-v1.arrow")), pipeline.ReadOptions{}))
	for _, m := range []*pipeline.Model{m, testenv.Must(s.Fit(t.Context()))} {
		if got := label(t, m, points.Set{{9, 0, 40}, {9, 0, 40}}); !slices.Equal(got, []int32{0, 1, pipeline.Noise}) {
			t.Errorf("got the labels %v", got)
		}
	}
}

func TestWrongFilesAreNamed(t *testing.T) {
	model := testenv.ReadFile(t, "testdata/model-v1.arrow")
	var table bytes.Buffer
	rec := points.New(3, 2).Record()
	defer rec.Release()
	if err := arrowipc.Write(&table, rec); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]struct {
		data   []byte
		limits perfwarp.Limits
		kind   error
	}{
		"not a clustering model": {table.Bytes(), perfwarp.Limits{}, perfwarp.ErrFormat},
		"JSON":                   {[]byte(`{"a": 1}`), perfwarp.Limits{}, perfwarp.ErrFormat},
		"m.arrow":                {model[:len(model)/2], perfwarp.Limits{}, perfwarp.ErrTruncated},
		"DocumentBytes":          {model, perfwarp.Limits{DocumentBytes: 1000}, perfwarp.ErrLimit},
	} {
		_, err := pipeline.ReadModel(t.Context(), bytes.NewReader(c.data), pipeline.ReadOptions{Name: "m.arrow", Limits: c.limits})
		testenv.CheckTyped(t, want, err)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamageIsNeverMisread(t *testing.T) {
	testenv.CheckGoroutines(t)
	for path, read := range map[string]func([]byte) (interface{ Write(io.Writer) error }, error){
		"testdata/model-v1.arrow": func(data []byte) (interface{ Write(io.Writer) error }, error) {
			return pipeline.ReadModel(t.Context(), bytes.NewReader(data), pipeline.ReadOptions{})
		},
		"testdata/sample-v1.arrow": func(data []byte) (interface{ Write(io.Writer) error }, error) {
			return pipeline.ReadSample(t.Context(), bytes.NewReader(data), pipeline.ReadOptions{})
		},
	} {
		whole := testenv.ReadFile(t, path)
		want := stored(testenv.Must(read(whole)))
		for name, data := range testenv.Damaged(whole, 200) {
			got, err := read(data)
			testenv.CheckTyped(t, name, err)
			if err == nil && !bytes.Equal(stored(got), want) {
				t.Errorf("%s, %s: read as something else", path, name)
			}
		}
	}
}
