package pipeline_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/dbscan"
	"github.com/perfwarp/perfwarp/fscm"
	"github.com/perfwarp/perfwarp/fscm/feature"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/gsom"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query/table"
)

// kinds returns n rows that go round some centres, with a share of noise on each value.
func kinds(seed uint64, n int, noise float64, centres ...[2]float64) (points.Set, []int32) {
	r, set, truth := rand.New(rand.NewPCG(seed, uint64(n))), points.New(n, 2), make([]int32, n)
	for i := range n {
		truth[i] = int32(i % len(centres))
		for a, v := range centres[truth[i]] {
			set[a][i] = v * (1 + noise*r.NormFloat64())
		}
	}
	return set, truth
}

// The rows are weighted or not, and their columns are known measurements or anonymous.
func TestClustersAreSoundAtAnySizeAndNoise(t *testing.T) {
	sizes := []int{8, 12, 40, 300, 5000}
	if testing.Short() {
		sizes = sizes[:1]
	}
	t.Parallel()
	for name, centres := range map[string][][2]float64{
		"one":                  {{5e8, 2}},
		"two along one axis":   {{1e8, 2}, {4e8, 2}},
		"two close, one afar":  {{1e6, 1}, {1e6, 3}, {1e10, 1}},
		"each a fifth as much": {{1e5, 1}, {5e5, 1}, {2.5e6, 1}, {1.25e7, 1}},
	} {
		for _, n := range sizes {
			for k, noise := range []float64{1e-4, 1e-3, 1e-2, 0.05} {
				set, truth := kinds(uint64(k), max(n, 4*len(centres)), noise, centres...)
				durations := make([]float64, set.Len())
				for i := range durations {
					durations[i] = math.Round(set[0][i] / set[1][i])
				}
				for _, names := range [][]string{{"x", "y", "w"}, {"PAPI_TOT_INS", "IPC", "w"}} {
					for _, weight := range []string{"", "w"} {
						rec := append(slices.Clone(set), durations).Record(names...)
						r := testenv.Must(pipeline.Run(t.Context(), rec, pipeline.Options{Features: names[:2], Weight: weight, Mesh: quick}))
						rec.Release()
						if len(r.Clusters) != len(centres) || len(centres) > 1 && ari(truth, r.Labels) < 0.99 || r.Noise.Share > 0.01 {
							t.Errorf("%s, %d rows of %s, noise %g, weight %q: %d clusters, ARI %.2f", name, set.Len(), names[0], noise, weight, len(r.Clusters), ari(truth, r.Labels))
						}
					}
				}
			}
		}
	}
}

func TestAMillionRowsKeepTheirClusters(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	// The first two differ by a ten-millionth of the range, and their noise fills the other axis.
	set, truth := kinds(1, 1_000_000, 1e-4, [2]float64{1e3, 2}, [2]float64{2e3, 2}, [2]float64{1e10, 2})
	if r := run(t, set, nil, pipeline.Options{Mesh: quick}); len(r.Clusters) != 3 || ari(truth, r.Labels) < 0.9999 {
		t.Errorf("%d clusters, ARI %.4f", len(r.Clusters), ari(truth, r.Labels))
	}
}

func fourBlobs(i int, r *rand.Rand) ([]float64, int) {
	return []float64{r.NormFloat64() + 8*float64(i%2), r.NormFloat64() + 8*float64(i/2%2)}, i % 4
}

func TestNearCopiesCountAsCopies(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters many large sets")
	}
	for _, c := range []struct {
		rows, copies int
		noise        float64
	}{{200, 20, 0.01}, {200, 3, 0.003}, {120, 150, 1e-6}, {1000, 5, 1e-3}} {
		originals, _ := simulate(c.rows, fourBlobs)
		set, truth := simulate(c.rows*c.copies, func(i int, r *rand.Rand) ([]float64, int) {
			return []float64{originals[0][i%c.rows] + c.noise*r.NormFloat64(), originals[1][i%c.rows] + c.noise*r.NormFloat64()}, i % 4
		})
		if r := run(t, set, nil, pipeline.Options{Mesh: quick}); len(r.Clusters) != 4 || ari(truth, r.Labels) < 0.97 {
			t.Errorf("%+v: %d clusters, ARI %.3f", c, len(r.Clusters), ari(truth, r.Labels))
		}
	}
}

func TestManyTightClustersAreNoCopies(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters a large set")
	}
	centres, _ := simulate(30, func(_ int, r *rand.Rand) ([]float64, int) { return []float64{r.Float64(), r.Float64()}, 0 })
	set, truth := simulate(30*100, func(i int, r *rand.Rand) ([]float64, int) {
		return []float64{centres[0][i%30] + 1e-4*r.NormFloat64(), centres[1][i%30] + 1e-4*r.NormFloat64()}, i % 30
	})
	if r := run(t, set, nil, pipeline.Options{Mesh: quick}); ari(truth, r.Labels) < 0.99 {
		t.Errorf("%d clusters, ARI %.3f", len(r.Clusters), ari(truth, r.Labels))
	}
}

func TestExtremeRowsChangeNoOtherRow(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters many large sets")
	}
	blobs, _ := simulate(400, fourBlobs)
	bursts, _ := burstset.Generate(3, 2, 3000)
	for name, set := range map[string]points.Set{"blobs": blobs, "bursts on a background": bursts} {
		want := run(t, set, nil, pipeline.Options{Mesh: quick})
		for _, extreme := range []points.Set{{{99999}, {0}}, {{0.5}, {-1e18}}, {{1 << 48, 1 << 48, 1e4}, {0.2, 1e9, 0.4}}} {
			more := points.Set{slices.Concat(set[0], extreme[0]), slices.Concat(set[1], extreme[1])}
			got := run(t, more, nil, pipeline.Options{Mesh: quick})
			if !slices.Equal(got.Labels[:set.Len()], want.Labels) || slices.Max(got.Labels[set.Len():]) != pipeline.Noise {
				t.Errorf("%s with %v: ARI %.3f, and the labels %v", name, extreme, ari(want.Labels, got.Labels[:set.Len()]), got.Labels[set.Len():])
			}
		}
	}
}

func TestRecordedFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	for _, name := range []string{"near-copies", "outlier-row"} {
		data := testenv.Must(table.ReadFile(t.Context(), "testdata/"+name+".csv", table.Options{}))
		r := testenv.Must(pipeline.Run(t.Context(), data, pipeline.Options{}))
		data.Release()
		if len(r.Clusters) != 4 || r.Clusters[0].Rows != r.Clusters[3].Rows || r.Noise.Rows > 1 {
			t.Errorf("%s: got %+v", name, r.Clusters)
		}
	}
}

func TestStagesChainedEqualRun(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	bands, _ := simulate(600, func(i int, r *rand.Rand) ([]float64, int) {
		return []float64{0.03*float64(i%6) + 0.0002*r.NormFloat64() + r.Float64()/1000*float64(i%3), r.Float64()}, 0
	})
	rounded, _ := simulate(3000, func(i int, r *rand.Rand) ([]float64, int) {
		p, _ := fourBlobs(i, r)
		return []float64{math.Round(4 * p[0]), math.Round(4 * p[1])}, 0
	})
	bursts, _ := burstset.Generate(7, 2, 6000)
	measured, _ := kinds(1, 500, 0.01, [2]float64{1e6, 1}, [2]float64{1.1e6, 1}, [2]float64{1e8, 2})
	for name, set := range map[string]points.Set{"bands": bands, "rounded": rounded, "bursts": bursts, "measured": measured} {
		names := []string{"x", "y"}
		if name == "measured" {
			names = []string{"PAPI_TOT_INS", "IPC"}
		}
		rec := set.Record(names...)
		x, _, err := feature.Normalize(rec, names...)
		if err != nil {
			t.Fatal(err)
		}
		warp := testenv.Must(fscm.New(testenv.Must(gsom.Train(t.Context(), x, gsom.Options{}))))
		chained := testenv.Must(dbscan.Auto(t.Context(), x, dbscan.AutoOptions{Warp: warp.Warp}))
		whole := testenv.Must(pipeline.Run(t.Context(), rec, pipeline.Options{}))
		if got := ari(chained.Labels, whole.Labels); got != 1 || chained.Warped != whole.XPrime.Chosen {
			t.Errorf("%s: ARI %g; warped: %t and %t", name, got, chained.Warped, whole.XPrime.Chosen)
		}
		x.Release()
		rec.Release()
	}
}

func TestSmallClustersAreMinor(t *testing.T) {
	set, truth := kinds(2, 300, 0.01, [2]float64{1, 1}, [2]float64{5, 1}, [2]float64{25, 1})
	weights := make([]float64, len(truth))
	for i, kind := range truth {
		weights[i] = []float64{1000, 1, 100}[kind]
	}
	r := run(t, set, weights, pipeline.Options{MinShare: 0.01, Mesh: quick})
	if got := fmt.Sprint(r.Labels[:3], r.Minor.Rows, label(t, r.Model, set)[:3]); got != "[0 -3 1] 100 [0 -3 1]" {
		t.Errorf("got %s", got)
	}
	next := testenv.Must(r.Renumber([]int32{2, pipeline.Minor}, 4))
	if got := fmt.Sprint(next.Labels[:3], len(next.Clusters), label(t, next.Model, set)[:3], r.Labels[:3]); got != "[2 -3 -3] 4 [2 -3 -3] [0 -3 1]" {
		t.Errorf("got %s", got)
	}
}
