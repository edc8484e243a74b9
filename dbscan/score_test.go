package dbscan

import (
	"math"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestScoreByHand(t *testing.T) {
	for name, c := range map[string]struct {
		truth, found []int32
		weights      []float64
		want         Scores
	}{
		"empty":     {want: Scores{1, 1, 1, 1, 0}},
		"renamed":   {[]int32{0, 0, 1}, []int32{7, 7, 3}, nil, Scores{1, 1, 1, 1, 0}},
		"no weight": {[]int32{0, 0}, []int32{0, 0}, []float64{0, 0}, Scores{1, 1, 1, 1, 0}},
		"merged":    {[]int32{0, 0, 1, 1}, []int32{0, 0, 0, 0}, nil, Scores{0, 2. / 3, 2. / 3, 2. / 3, 0}},
		// By weight, recall is (2 + 1/4 + 9/4) / 6 and precision is 1.
		"a cluster as noise": {[]int32{0, 0, 1, 1}, []int32{0, 0, Noise, Noise}, []float64{1, 1, 1, 3}, Scores{1, 0.5, 6. / 7, 6. / 7, 2. / 3}},
	} {
		if diff := cmp.Diff(c.want, testenv.Must(Score(c.truth, c.found, c.weights)), cmpopts.EquateApprox(0, 1e-12)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestScoresOfTracesEqualPython(t *testing.T) {
	if testing.Short() {
		t.Skip("many sets")
	}
	for _, row := range readScores(t, "clusters", "traces", "scores.csv") {
		if row["method"] != "dbscan_0.02_8" {
			continue
		}
		f := testenv.Must(burstset.ReadFile(testenv.Data(t, "clusters", "traces", row["set"]+".csv")))
		r := testenv.Must(Cluster(t.Context(), f.Points.Unit().Record(), 0.02, 8, Options{}))
		s := testenv.Must(Score(f.Labels, r.Labels, f.Weights))
		for name, got := range map[string]float64{
			"clusters": float64(r.NumClusters), "noise_time": s.NoiseShare, "ari": s.ARI, "bcubed": s.BCubed, "bcubed_time": s.WeightedBCubed,
		} {
			if want := testenv.Must(strconv.ParseFloat(row[name], 64)); math.Abs(got-want) > 0.00051 {
				t.Errorf("%s: %s is %.4f, want %v", row["set"], name, got, want)
			}
		}
	}
}

func bruteSilhouette(set points.Set, labels []int32) float64 {
	sizes := map[int32]float64{}
	for _, label := range labels {
		sizes[label]++
	}
	n := float64(len(labels)) - sizes[Noise]
	delete(sizes, Noise)
	if len(sizes) < 2 {
		return math.NaN()
	}
	total := 0.0
	for i, own := range labels {
		sums, b := map[int32]float64{}, math.Inf(1)
		for j, label := range labels {
			sums[label] += math.Sqrt(burstset.Square(set, i, j))
		}
		for label, size := range sizes {
			if label != own {
				b = min(b, sums[label]/size)
			}
		}
		if a := sums[own] / (sizes[own] - 1); sizes[own] > 1 && a != b {
			total += (b - a) / max(a, b)
		}
	}
	return total / n
}

func TestSilhouetteEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := burstset.Awkward(t, 100)
		labels := rapid.SliceOfN(rapid.Int32Range(Noise, 5), set.Len(), set.Len()).Draw(t, "labels")
		got, want := testenv.Must(Silhouette(t.Context(), set.Record(), labels, SilhouetteOptions{})), bruteSilhouette(set, labels)
		if got.Sampled || !cmp.Equal(got.Mean, want, cmpopts.EquateApprox(0, 1e-9), cmpopts.EquateNaNs()) {
			t.Fatalf("got %+v, want %v", got, want)
		}
	})
}

func TestSampledSilhouetteIsClose(t *testing.T) {
	if testing.Short() {
		t.Skip("quadratic")
	}
	for seed := range uint64(3) {
		set, labels := burstset.Generate(seed, 2, 8000)
		whole := testenv.Must(Silhouette(t.Context(), set.Record(), labels, SilhouetteOptions{SampleSize: set.Len()}))
		got := testenv.Must(Silhouette(t.Context(), set.Record(), labels, SilhouetteOptions{}))
		if whole.Sampled || !got.Sampled || got.Points > 2020 || math.Abs(got.Mean-whole.Mean) > 0.01 {
			t.Errorf("got %+v, and %+v from all points", got, whole)
		}
	}
}
