package dbscan

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// textbook is DBSCAN as first published, which takes quadratic time.
func textbook(set points.Set, eps float64, minPoints int, weights []float64) *Result {
	n := set.Len()
	r := &Result{Labels: slices.Repeat([]int32{Noise}, n), Core: make([]bool, n)}
	neighbours := make([][]int, n)
	for i := range n {
		sum := 0.0
		for j := range n {
			if burstset.Square(set, i, j) <= eps*eps {
				neighbours[i] = append(neighbours[i], j)
				sum++
				if weights != nil {
					sum += weights[j] - 1
				}
			}
		}
		r.Core[i] = sum >= float64(minPoints)
	}
	var expand func(i int)
	expand = func(i int) {
		r.Labels[i] = int32(r.NumClusters)
		for _, j := range neighbours[i] {
			if r.Core[i] && r.Labels[j] == Noise {
				expand(j)
			}
		}
	}
	for i := range n {
		if r.Core[i] && r.Labels[i] == Noise {
			expand(i)
			r.NumClusters++
		}
	}
	return r
}

// bruteBorder labels point i by the first points of set, which have the given labels.
func bruteBorder(set points.Set, i int, labels []int32, eps float64, border Border) int32 {
	best, least := Noise, math.Inf(1)
	for j, label := range labels {
		square := burstset.Square(set, i, j)
		if label == Noise || square > eps*eps {
			continue
		}
		if border == FirstCluster {
			square = 0
		}
		if square < least || square == least && label < best {
			best, least = label, square
		}
	}
	return best
}

func coreLabels(r *Result) []int32 {
	labels := slices.Clone(r.Labels)
	for i, core := range r.Core {
		if !core {
			labels[i] = Noise
		}
	}
	return labels
}

var drawEps = rapid.SampledFrom([]float64{0.1, 0.03, 0.01, 0.06, 0.2, 0.3, 0.5, 1, 0.001, 1e-9, 0, math.Inf(1)})

// mostPoints limits the sets that are compared with a quadratic algorithm.
func mostPoints() int {
	if testing.Short() {
		return 400
	}
	return 1500
}

func TestClusterEqualsTextbook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, eps := burstset.Awkward(t, mostPoints()), drawEps.Draw(t, "eps")
		minPoints := rapid.SampledFrom([]int{4, 10, 2, 1, 25, 100}).Draw(t, "minPoints")
		weights := burstset.Weights(t, set.Len())
		want := textbook(set, eps, minPoints, weights)
		if got := testenv.Must(Cluster(t.Context(), set.Record(), eps, minPoints, Options{Weights: weights})); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		cores := coreLabels(want)
		for i := range cores {
			want.Labels[i] = bruteBorder(set, i, cores, eps, NearestCore)
		}
		if got := testenv.Must(Cluster(t.Context(), set.Record(), eps, minPoints, Options{Weights: weights, Border: NearestCore})); !reflect.DeepEqual(got, want) {
			t.Fatalf("by the nearest core point: got %v, want %v", got, want)
		}
	})
}

func TestClusterOfSeveralTasksEqualsTextbook(t *testing.T) {
	if testing.Short() {
		t.Skip("quadratic")
	}
	set, _ := burstset.Generate(3, 2, 18000)
	if got := testenv.Must(Cluster(t.Context(), set.Record(), 0.001, 5, Options{})); !reflect.DeepEqual(got, textbook(set, 0.001, 5, nil)) {
		t.Error("the results differ")
	}
}

func TestLabelerEqualsBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, eps := burstset.Awkward(t, mostPoints()), drawEps.Draw(t, "eps")
		border := rapid.SampledFrom([]Border{FirstCluster, NearestCore}).Draw(t, "border")
		labels := make([]int32, set.Len()/rapid.IntRange(1, 4).Draw(t, "divisor"))
		stripes := rapid.Float64Range(0, 30).Draw(t, "stripes")
		for i := range labels {
			labels[i] = int32(math.Abs(set[0][i])*stripes) % 5
			if i%7 == 0 {
				labels[i] = Noise
			}
		}
		rec := set.Record()
		labeler := testenv.Must(NewLabeler(t.Context(), rec.NewSlice(0, int64(len(labels))), labels, eps, border))
		for i, got := range testenv.Must(labeler.Label(t.Context(), rec)) {
			if want := bruteBorder(set, i, labels, eps, border); got != want {
				t.Fatalf("point %d: got %d, want %d", i, got, want)
			}
		}
	})
}

func TestFewAndEqualPoints(t *testing.T) {
	for _, n := range []int{0, 1, 2, 64, 65, 20000} {
		ctx, rec := t.Context(), points.New(n, 2).Record()
		noise := slices.Repeat([]int32{Noise}, n)
		want := noise
		if n > 1 {
			want = make([]int32, n)
		}
		found := testenv.Must(Cluster(ctx, rec, 0, 2, Options{})).Labels
		again := testenv.Must(testenv.Must(NewLabeler(ctx, rec, found, 0, NearestCore)).Label(ctx, rec))
		if !slices.Equal(found, want) || !slices.Equal(again, want) {
			t.Errorf("%d points are not one cluster", n)
		}
		if !slices.Equal(testenv.Must(HDBSCAN(ctx, rec, HDBSCANOptions{})).Labels, noise) {
			t.Errorf("HDBSCAN picked some of %d points", n)
		}
		if s := testenv.Must(Silhouette(ctx, rec, found, SilhouetteOptions{})); !math.IsNaN(s.Mean) {
			t.Errorf("%d points have the silhouette %v", n, s.Mean)
		}
	}
}

func TestClusterIsTheSameOnAnyThreads(t *testing.T) {
	testenv.CheckGoroutines(t)
	set, _ := burstset.Generate(2, 3, 60000)
	var results []*Result
	for _, threads := range []int{1, 8} {
		testenv.WithThreads(threads, func() {
			results = append(results, testenv.Must(Cluster(t.Context(), set.Record(), 0.002, 8, Options{Border: NearestCore})))
		})
	}
	if results[0].NumClusters < 5 || !reflect.DeepEqual(results[0], results[1]) {
		t.Errorf("%d clusters on one thread and %d on eight, or other labels", results[0].NumClusters, results[1].NumClusters)
	}
}

func TestClusterStopsAfterAnyStage(t *testing.T) {
	testenv.CheckGoroutines(t)
	set, _ := burstset.Generate(2, 2, 20000)
	for stage := range int64(3) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Cluster(ctx, set.Record(), 0.01, 8, Options{Progress: func(done, _ int64) {
			if done > stage {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("stage %d: got %v", stage, err)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	ctx, rec := t.Context(), points.Set{{0, 1}}.Record()
	second := func(_ any, err error) error { return err }
	labeler := testenv.Must(NewLabeler(ctx, rec, []int32{0, 1}, 1, NearestCore))
	for want, err := range map[string]error{
		"eps is -1":             second(Cluster(ctx, rec, -1, 2, Options{})),
		"eps is NaN":            second(Cluster(ctx, rec, math.NaN(), 2, Options{})),
		"eps is 1e-200":         second(Cluster(ctx, rec, 1e-200, 2, Options{})),
		"points, not 0":         second(Cluster(ctx, rec, 1, 0, Options{})),
		"1 weights":             second(Cluster(ctx, rec, 1, 2, Options{Weights: []float64{1}})),
		"border rule":           second(Cluster(ctx, rec, 1, 2, Options{Border: 7})),
		"at least one column":   second(Cluster(ctx, nil, 1, 2, Options{})),
		"NaN at index 0":        second(Cluster(ctx, points.Set{{math.NaN()}}.Record(), 1, 2, Options{})),
		"1 labels":              second(NewLabeler(ctx, rec, []int32{0}, 1, FirstCluster)),
		"-2, is out of range":   second(NewLabeler(ctx, rec, []int32{0, -2}, 1, FirstCluster)),
		"have 2 coordinates":    second(labeler.Label(ctx, points.New(1, 2).Record())),
		"0 labels":              second(Silhouette(ctx, rec, nil, SilhouetteOptions{})),
		"do not fit 1 true one": second(Score([]int32{0}, nil, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
