package hpctoolkit_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/query"
	"github.com/perfwarp/perfwarp/query/gate"
	"github.com/perfwarp/perfwarp/query/load"
	"github.com/perfwarp/perfwarp/query/model"
)

// study writes and loads three trials on each number of ranks. The ranks share the given
// seconds of work in solve, and each spends 10 ms for every rank in gather.
func study(t *testing.T, work float64, sizes ...int) *query.Ensemble {
	dir := t.TempDir()
	for _, ranks := range sizes {
		for trial, noise := range []float64{0.999, 1, 1.001} {
			each := func(seconds float64) func(int, thread) float64 {
				return func(int, thread) float64 { return seconds * noise }
			}
			d := &draft{metrics: []string{cpuTime}, entries: []*scope{entry("main thread",
				function("solve", "a.c", 1).costing(each(work/float64(ranks))), function("gather", "a.c", 9).costing(each(0.01*float64(ranks))))}}
			for rank := range ranks {
				d.threads = append(d.threads, thread{rank: rank})
			}
			if err := os.CopyFS(filepath.Join(dir, fmt.Sprintf("run.p%d.r%d", ranks, trial)), d.folder()); err != nil {
				t.Fatal(err)
			}
		}
	}
	return testenv.Must(load.Ensemble(t.Context(), []string{dir}, load.Options{}))
}

func TestAPlantedRegressionIsFound(t *testing.T) {
	base := study(t, 80, 4)
	if r := testenv.Must(gate.Judge(base, study(t, 96, 4), gate.Options{})); !strings.Contains(r.Reason, "solve takes 20% more, 24 s against 20 s") {
		t.Errorf("got %v: %s", r.Verdict, r.Reason)
	}
	if r := testenv.Must(gate.Judge(base, study(t, 80, 4), gate.Options{})); fmt.Sprint(r.Verdict) != "passed" {
		t.Errorf("without a change, got %v: %s", r.Verdict, r.Reason)
	}
}

func TestPlantedGrowthIsPredicted(t *testing.T) {
	outlook := testenv.Must(model.Forecast(t.Context(), study(t, 80, 2, 4, 8, 16, 32), []model.Size{{Value: 1000}}, model.Options{}))
	regions := outlook.Series[0].Regions
	for name, want := range map[string]float64{"solve": 0.08, "gather": 10} {
		i := slices.IndexFunc(regions, func(r model.Region) bool { return slices.Contains(r.Path, name) })
		if i < 0 || !(math.Abs(regions[i].Own.Value-want) <= 0.01*want) {
			t.Errorf("%s should take %v s, but got %+v", name, want, regions)
		}
	}
}
