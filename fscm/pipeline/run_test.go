package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/table"
)

// quick trains a coarse mesh, for tests that are not about the mesh.
var quick = gsom.Options{Grid: gsom.Grid{7}, Epochs: 5, SampleSize: 300}

func ari(a, b []int32) float64 { return testenv.Must(dbscan.Score(a, b, nil)).ARI }

func TestResultAddsUp(t *testing.T) {
	set, _ := burstset.Generate(2, 2, 1500)
	weights, mask := slices.Clone(set[1]), slices.Repeat([]bool{true}, set.Len())
	set[0][3], set[1][4], mask[5], weights[6] = math.NaN(), math.Inf(1), false, math.NaN()
	r := run(t, set, weights, pipeline.Options{Mask: mask, Mesh: quick})

	want, total := map[int32]*pipeline.Cluster{}, 0.0
	weights[6] = 0
	for i, label := range r.Labels {
		if left := i >= 3 && i <= 5; left != (label == pipeline.Unlabeled) || left == slices.Contains(r.Rows, i) {
			t.Fatalf("row %d has the label %d", i, label)
		} else if left {
			continue
		}
		p := set.At(i, make([]float64, 2))
		if want[label] == nil {
			want[label] = &pipeline.Cluster{Mean: make([]float64, 2), Min: slices.Clone(p), Max: slices.Clone(p)}
		}
		c := want[label]
		c.Rows, c.Weight, total = c.Rows+1, c.Weight+weights[i], total+weights[i]
		for a, v := range p {
			c.Mean[a], c.Min[a], c.Max[a] = c.Mean[a]+v, min(c.Min[a], v), max(c.Max[a], v)
		}
	}
	for i, got := range append([]pipeline.Cluster{r.Noise}, r.Clusters...) {
		c := want[int32(i-1)]
		c.Share = c.Weight / total
		floats.Scale(1/float64(c.Rows), c.Mean)
		if diff := cmp.Diff(*c, got, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("label %d: %s", i-1, diff)
		}
		if i > 1 && got.Weight > r.Clusters[i-2].Weight {
			t.Errorf("cluster %d outweighs the one before it", i-1)
		}
	}

	rec := set.Record()
	defer rec.Release()
	labels, warped := testenv.Must(r.Table(rec)), r.PointsRecord(r.Warped)
	defer labels.Release()
	defer warped.Release()
	if labels.NumRows() != 1500 || labels.Column(int(rec.NumCols())).NullN() != 3 || warped.NumRows() != 1497 || warped.NumCols() != 3 {
		t.Errorf("the records are\n%v\n%v", labels.Schema(), warped.Schema())
	}
	if r.Projection.Found != 1497 || r.X.Chosen == r.XPrime.Chosen || !strings.Contains(r.X.String(), "\nsilhouette=0.") {
		t.Errorf("the reports are\n%v\n%v\n%v", r.Projection, r.X, r.XPrime)
	}
}

func TestGivenEpsIsTextbookDBSCAN(t *testing.T) {
	set, _ := burstset.Generate(4, 2, 2000)
	for _, mode := range []pipeline.Mode{pipeline.None, pipeline.Hybrid} {
		r := run(t, set, set[0], pipeline.Options{Mode: mode, Eps: 0.01, MinPoints: 4, Mesh: quick})
		space := set.Unit()
		if mode != pipeline.None {
			space = points.Set(r.Warped)
		}
		rec := space.Record()
		want := testenv.Must(dbscan.Cluster(t.Context(), rec, 0.01, 4, dbscan.Options{}))
		rec.Release()
		if ari(want.Labels, r.Labels) != 1 || len(r.Clusters) != want.NumClusters || (r.XPrime == nil) != (mode == pipeline.None) {
			t.Errorf("mode %v: %d clusters, want the %d of DBSCAN", mode, len(r.Clusters), want.NumClusters)
		}
	}
}

func TestOrderAndThreadsDoNotMatter(t *testing.T) {
	set, _ := burstset.Generate(5, 2, 20_000) // Each pass over the rows has several tasks.
	order := rand.New(rand.NewPCG(1, 1)).Perm(set.Len())
	opts := pipeline.Options{SampleSize: 1000, Mesh: quick}
	var one, eight *pipeline.Result
	testenv.WithThreads(1, func() { one = run(t, set, nil, opts) })
	testenv.WithThreads(8, func() { eight = run(t, set.Take(order), nil, opts) })
	for k, i := range order {
		if one.Labels[i] != eight.Labels[k] || one.Warped[0][i] != eight.Warped[0][k] {
			t.Fatalf("row %d has the labels %d and %d", i, one.Labels[i], eight.Labels[k])
		}
	}
}

func TestEachOptionHasItsEffect(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the pipeline for each option")
	}
	set, _ := burstset.Generate(6, 2, 1000)
	with := func(opts pipeline.Options) *pipeline.Result {
		opts.Mesh = quick
		return run(t, set, nil, opts)
	}
	usual := with(pipeline.Options{})
	var stages []int64
	for name, holds := range map[string]bool{
		"features":    len(with(pipeline.Options{Features: []string{"x2"}}).Warped) == 1,
		"mode none":   with(pipeline.Options{Mode: pipeline.None}).Warped == nil,
		"mode robust": with(pipeline.Options{Mode: pipeline.Robust}).Projection.Iterated > usual.Projection.Iterated,
		"min-points":  with(pipeline.Options{MinPoints: 40}).X.Eps > usual.X.Eps,
		"no clusters": slices.Max(with(pipeline.Options{NoDBSCAN: true}).Labels) == pipeline.Unlabeled,
		"sample size": len(with(pipeline.Options{SampleSize: 200}).X.Labels) < 210,
		"seed":        !cmp.Equal(with(pipeline.Options{Seed: 1}).Model.Mesh(), usual.Model.Mesh()),
		"progress":    with(pipeline.Options{Progress: func(done, total int64) { stages = append(stages, total-done) }}) != nil,
	} {
		if !holds {
			t.Errorf("%s has no effect", name)
		}
	}
	if !slices.Equal(stages, []int64{3, 2, 1, 0}) {
		t.Errorf("the stages left were %v", stages)
	}
}

func TestOddInputsHaveTheirStatedResult(t *testing.T) {
	for name, c := range map[string]struct {
		set      points.Set
		weights  []float64
		clusters int
	}{
		"one row":       {points.Set{{3}, {4}}, nil, 1},
		"two rows":      {points.Set{{3, 5}}, nil, 1},
		"all equal":     {points.New(500, 3), nil, 1},
		"no weight":     {points.New(50, 2), make([]float64, 50), 1},
		"two values":    {points.Set{slices.Repeat([]float64{-1e308, 1e308}, 50)}, nil, 2},
		"three values":  {points.Set{slices.Repeat([]float64{1, 2, 3}, 400), slices.Repeat([]float64{7, 0, 5}, 400)}, nil, 3},
		"three heavy":   {points.Set{{1, 2, 9}, {1, 5, 2}}, []float64{5, 6, 7}, 3},
		"tiny distance": {points.Set{slices.Repeat([]float64{0, 5e-324}, 50)}, nil, 2},
	} {
		if r := run(t, c.set, c.weights, pipeline.Options{Mesh: quick}); len(r.Clusters) != c.clusters || r.Noise.Rows > 0 {
			t.Errorf("%s: %d clusters and %d rows of noise, want %d and none", name, len(r.Clusters), r.Noise.Rows, c.clusters)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	rec := points.Set{{1, 2}, {3, -4}}.Record()
	defer rec.Release()
	for want, opts := range map[string]pipeline.Options{
		"unknown feature": {Features: []string{"x3"}},
		"to weigh":        {Weight: "x3"},
		"-4 at index 1":   {Weight: "x2"},
		"the mask has 1":  {Mask: []bool{true}},
		"no rows":         {Mask: []bool{false, false}},
		"eps is NaN":      {Eps: math.NaN()},
		"min-points":      {MinPoints: -1},
		"sample size":     {SampleSize: -1},
		"unknown mode":    {Mode: 3},
		"no effect":       {Eps: 1, NoDBSCAN: true},
		"alpha":           {Mesh: gsom.Options{Alpha: 2}},
	} {
		if _, err := pipeline.Run(t.Context(), rec, opts); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancel(t *testing.T) {
	testenv.CheckGoroutines(t)
	rec := shuffledBursts(2, 2000).Record()
	defer rec.Release()
	for stage := range int64(3) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := pipeline.Run(ctx, rec, pipeline.Options{Mesh: quick, Progress: func(done, _ int64) {
			if done > stage {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("after stage %d: %v", stage+1, err)
		}
	}
}

func TestOwnTableGetsItsClustersAndAScore(t *testing.T) {
	const text = "x,Cluster,bad\n0,a,1\n0,a,2\n,b,3\n0,,?!\n0,noise,5\n"
	data := testenv.Must(table.Read(t.Context(), strings.NewReader(text), table.Options{}))
	defer data.Release()
	r := testenv.Must(pipeline.Run(t.Context(), data, pipeline.Options{Mesh: quick}))
	joined := testenv.Must(r.Table(data))
	defer joined.Release()
	var got strings.Builder
	if want := "x,input_Cluster,bad,cluster\n0,a,1,0\n0,a,2,0\n,b,3,\n0,,?!,0\n0,noise,5,0\n"; table.WriteCSV(&got, joined) != nil || got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
	// The one true cluster is two of the three rows that were found together.
	if s, scored, err := r.Score(data.Column(1)); err != nil || scored != 3 || s.F != 0.8 {
		t.Errorf("%d rows score %+v, %v", scored, s, err)
	}
	_, err := pipeline.Run(t.Context(), data, pipeline.Options{Features: []string{"bad"}})
	if said := fmt.Sprint(r.Notes, err); !strings.Contains(said, "the numeric columns: x.") || !strings.Contains(said, `"bad" is not numeric`) {
		t.Errorf("got %s", said)
	}
}
