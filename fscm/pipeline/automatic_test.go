package pipeline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// simulate calls point n times, and returns the points and their true labels.
func simulate(n int, point func(i int, r *rand.Rand) (p []float64, label int)) (set points.Set, truth []int32) {
	r := rand.New(rand.NewPCG(uint64(n), 7))
	for i := range n {
		p, label := point(i, r)
		if set == nil {
			set = points.New(n, len(p))
		}
		set.Put(i, p)
		truth = append(truth, int32(label))
	}
	return set, truth
}

func TestNoStructureGivesOneCluster(t *testing.T) {
	sizes := []int{100, 1000, 10_000, 100_000}
	if testing.Short() {
		sizes = sizes[:1]
	}
	for name, value := range map[string]func(*rand.Rand) float64{"blob": (*rand.Rand).NormFloat64, "even": (*rand.Rand).Float64} {
		for _, n := range sizes {
			for _, dim := range []int{1, 2, 3, 6} {
				if dim != 2 && n > 1000 {
					continue
				}
				set, _ := simulate(n, func(_ int, r *rand.Rand) (p []float64, _ int) {
					for range dim {
						p = append(p, value(r))
					}
					return p, 0
				})
				if r := run(t, set, nil, pipeline.Options{Mesh: quick}); len(r.Clusters) != 1 || r.Noise.Share > 0.05 {
					t.Errorf("%s of %d in %d-D: %d clusters, %.0f%% noise", name, n, dim, len(r.Clusters), 100*r.Noise.Share)
				}
			}
		}
	}
}

func TestBurstsInAnyDimension(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters many large sets")
	}
	for _, dim := range []int{2, 3, 4, 7} {
		set, truth := burstset.Generate(uint64(40+dim), dim, 3000)
		r := run(t, set, nil, pipeline.Options{Mesh: quick})
		if got := ari(truth, r.Labels); got < 0.95 || (r.Warped == nil) != (dim > 4) {
			t.Errorf("%d-D: ARI %.3f", dim, got)
		}
	}
}

func TestDiscreteAndRepeatedValues(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters many large sets")
	}
	twoBlobs := func(i int, r *rand.Rand) ([]float64, int) {
		return []float64{r.NormFloat64() + 10*float64(i%2), r.NormFloat64()}, i % 2
	}
	for name, c := range map[string]struct {
		n     int
		point func(i int, r *rand.Rand) ([]float64, int)
	}{
		"rounded": {4000, func(i int, r *rand.Rand) ([]float64, int) {
			p, label := twoBlobs(i, r)
			return []float64{math.Round(p[0]), math.Round(p[1])}, label
		}},
		"one rounded": {2000, func(i int, r *rand.Rand) ([]float64, int) {
			p, label := twoBlobs(i, r)
			return []float64{p[0], math.Round(2*p[1]) / 2}, label
		}},
		"rounded, then logged": {6000, func(i int, r *rand.Rand) ([]float64, int) {
			return []float64{math.Log(math.Round(100 + 200*float64(i%2) + 8*r.NormFloat64()))}, i % 2
		}},
		"one constant": {1000, func(i int, r *rand.Rand) ([]float64, int) {
			p, label := twoBlobs(i, r)
			return append(p, 5), label
		}},
		"each 14 times": {14 * 200, func(i int, _ *rand.Rand) ([]float64, int) {
			return twoBlobs(i%200, rand.New(rand.NewPCG(uint64(i%200), 1)))
		}},
		"one row very often": {9000, func(i int, r *rand.Rand) ([]float64, int) {
			if i%3 == 0 {
				return []float64{5, 9}, 2
			}
			return twoBlobs(i, r)
		}},
		"tasks under another name": {2400, func(i int, r *rand.Rand) ([]float64, int) {
			return []float64{float64(i/8%3) + 0.02*r.NormFloat64(), float64(i % 8)}, i / 8 % 3
		}},
	} {
		set, truth := simulate(c.n, c.point)
		r := run(t, set, nil, pipeline.Options{Mesh: quick, SampleSize: 1500})
		if got := ari(truth, r.Labels); got < 0.97 || len(r.Clusters) != int(slices.Max(truth))+1 {
			t.Errorf("%s: %d clusters, ARI %.3f", name, len(r.Clusters), got)
		}
	}
}

func TestTasksShareAPhaseUnlessSlow(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters many large sets")
	}
	for _, tasks := range []int{2, 4, 16, 64} {
		set, truth := simulate(120*tasks, func(i int, r *rand.Rand) ([]float64, int) {
			task, phase := i%tasks, i/tasks%3
			duration := []float64{5e4, 1e6, 2e7}[phase] * (1 + 0.02*r.NormFloat64() + 0.01*math.Sin(float64(task)))
			if phase == 2 && 4*(task+1) > 3*tasks {
				duration, phase = 1.5*duration, 3
			}
			return []float64{math.Round(duration), float64(task)}, phase
		})
		rec := set.Record("Duration", "TaskId")
		r := testenv.Must(pipeline.Run(t.Context(), rec, pipeline.Options{Features: []string{"Duration", "TaskId"}, Weight: "Duration"}))
		rec.Release()
		if got := ari(truth, r.Labels); got < 0.99 || len(r.Clusters) != 4 {
			t.Errorf("%d tasks: ARI %.3f with %+v", tasks, got, r.Clusters)
		}
	}
}

func TestAFewHeavyRowsAreACluster(t *testing.T) {
	set, truth := simulate(5004, func(i int, r *rand.Rand) ([]float64, int) {
		label := max(0, i/2-2499)
		return []float64{r.NormFloat64()/10 + 30*float64(label), r.NormFloat64()/10 + 30*float64(label)}, label
	})
	weights := append(slices.Repeat([]float64{1}, 5000), 900, 900, 9000, 9000)
	r := run(t, set, weights, pipeline.Options{Mesh: quick, SampleSize: 500})
	if len(r.Clusters) != 3 || r.Clusters[0].Rows != 2 || r.Clusters[2].Rows != 2 || ari(truth, r.Labels) < 0.99 {
		t.Errorf("got %+v", r.Clusters)
	}
}

// Bursts of one instruction count form a thin band, whose neighbour can be nearer
// than the next burst of its own.
func TestWarpPartsThinBands(t *testing.T) {
	if testing.Short() {
		t.Skip("trains full-sized meshes")
	}
	set, truth := simulate(2000, func(i int, r *rand.Rand) ([]float64, int) {
		if i/6%20 == 0 { // These strays leave no gap between the bands empty.
			return []float64{r.Float64(), r.Float64()}, -1
		}
		band := i % 6
		at := []float64{0, 0.5, 0.53, 0.56, 0.59, 1}[band]
		return []float64{at + 0.0002*r.NormFloat64(), r.Float64()}, band
	})
	warped, plain := run(t, set, nil, pipeline.Options{}), run(t, set, nil, pipeline.Options{Mode: pipeline.None})
	if with, without := ari(truth, warped.Labels), ari(truth, plain.Labels); with < without+0.3 || !warped.XPrime.Chosen {
		t.Errorf("ARI %.3f with the warp and %.3f without: %q", with, without, warped.Notes)
	}
}

func TestScoresOnReferenceData(t *testing.T) {
	if testing.Short() {
		t.Skip("takes several seconds")
	}
	t.Parallel()
	least := map[string]float64{"public-2d": 0.86, "burst-2d": 0.985, "public-nd": 0.62, "burst-nd": 0.96, "traces": 0.30}
	for _, g := range groups[:len(least)] {
		t.Run(g.name, func(t *testing.T) {
			t.Parallel()
			s := meanScores(t, g.sets(t), automatic(pipeline.Options{}))
			if s.ARI < least[g.name] || g.name == "traces" && (s.WeightedBCubed < 0.82 || s.NoiseShare > 0.01) {
				t.Errorf("%+v", s)
			}
		})
	}
}
