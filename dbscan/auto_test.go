package dbscan

import (
	"testing"

	"github.com/perfwarp/perfwarp/internal/burstset"
	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestAutoFindsClustersOfUnequalDensity(t *testing.T) {
	set, truth := burstset.Generate(4, 2, 5000)
	rec := set.Record()
	defer rec.Release()
	r := testenv.Must(Auto(t.Context(), rec, AutoOptions{}))
	if got := testenv.Must(Score(truth, r.Labels, nil)).ARI; got < 0.98 {
		t.Errorf("ARI %.3f", got)
	}
	sizes, cores := make([]float64, r.NumClusters), make([]float64, r.NumClusters)
	for i, label := range r.Labels {
		if label != Noise {
			sizes[label]++
		}
		if r.Core[i] {
			cores[label]++
		}
	}
	for c, eps := range r.Eps {
		if share := cores[c] / sizes[c]; share < 0.9 || share > 0.95 {
			t.Errorf("cluster %d: %.2f of the points are core at eps %g", c, share, eps)
		}
	}
}

func TestAutoOptions(t *testing.T) {
	rec := points.Set{{0, 0.001, 0.002, 1}}.Record()
	defer rec.Release()
	for name, c := range map[string]struct {
		opts                AutoOptions
		minPoints, clusters int
	}{
		"default":         {AutoOptions{}, 2, 1},
		"weights":         {AutoOptions{Weights: []float64{1, 1, 1, 9}}, 2, 2},
		"more than there": {AutoOptions{MinPoints: 50}, 4, 1},
	} {
		if r := testenv.Must(Auto(t.Context(), rec, c.opts)); r.MinPoints != c.minPoints || r.NumClusters != c.clusters {
			t.Errorf("%s: got %+v", name, r)
		}
	}
	for _, opts := range []AutoOptions{{MinPoints: -1}, {MinPoints: 1}, {Weights: []float64{1}}} {
		if _, err := Auto(t.Context(), rec, opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
	empty := rec.NewSlice(0, 0)
	defer empty.Release()
	if r := testenv.Must(Auto(t.Context(), empty, AutoOptions{})); r.NumClusters != 0 {
		t.Errorf("no rows gave %+v", r)
	}
}
