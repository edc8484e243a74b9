package insight_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

type expectation struct {
	File string
	POP  map[string]float64
}

func expectations(t *testing.T) map[string]expectation {
	var traces map[string]expectation
	path := testenv.Data(t, "paraver", "expected.json")
	if err := json.Unmarshal(testenv.ReadFile(t, path), &traces); err != nil {
		t.Fatal(err)
	}
	for name, e := range traces {
		e.File = filepath.Join(filepath.Dir(path), e.File)
		traces[name] = e
	}
	return traces
}

func TestRealTraces(t *testing.T) {
	for name, want := range expectations(t) {
		t.Run(name, func(t *testing.T) {
			e, err := insight.ReadEfficiencyFile(t.Context(), want.File, insight.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for key, got := range map[string]float64{
				"threads": float64(e.Threads), "useful_instructions": e.Instructions, "useful_cycles": e.Cycles,
				"load_balance": float64(e.LoadBalance), "communication_efficiency": float64(e.Communication), "parallel_efficiency": float64(e.Parallel),
			} {
				if v, ok := want.POP[key]; ok && !(math.Abs(got/v-1) < 1e-8) {
					t.Errorf("%s is %.12g, not %.12g", key, got, v)
				}
			}
			if v, ok := want.POP["useful_total"]; ok && !near(e.Useful/e.MaxUseful, v/want.POP["useful_max"]) {
				t.Errorf("the useful time is %g s, and %g s at most", e.Useful, e.MaxUseful)
			}
			trace, err := insight.ReadFile(t.Context(), want.File, insight.Options{})
			if err != nil {
				t.Fatal(err)
			}
			if r := report(t, trace, nil); want.POP != nil {
				checkCosts(t, r)
			}
		})
	}
}

func TestTheEpochSeriesHasAFullTable(t *testing.T) {
	traces := expectations(t)
	var series []insight.Efficiency
	for ranks := 1; ranks <= 16; ranks *= 2 {
		trace, err := insight.ReadFile(t.Context(), traces[fmt.Sprintf("epoch_%dproc", ranks)].File, insight.Options{})
		if err != nil {
			t.Fatal(err)
		}
		series = append(series, report(t, trace, nil).Efficiency)
	}
	rows := insight.Table(series...)
	for i, row := range rows {
		for run, v := range row.Values {
			product, factors := insight.Ratio(1), 0
			for _, below := range rows[i+1:] {
				if below.Depth <= row.Depth {
					break
				}
				if below.Depth == row.Depth+1 {
					product, factors = product*below.Values[run], factors+1
				}
			}
			if !v.Known() || factors > 0 && !near(float64(v), float64(product)) {
				t.Errorf("%s of run %d is %v, and its factors make %v", row.Name, run, v, product)
			}
		}
	}
	one, sixteen, last := traces["epoch_1proc"].POP, traces["epoch_16proc"].POP, insight.Scale(series...)[4]
	if len(rows) != 10 || last.Weak || !near(float64(last.Computation), one["useful_total"]/sixteen["useful_total"]) ||
		!near(float64(last.Instruction), one["useful_instructions"]/sixteen["useful_instructions"]) {
		t.Errorf("%d rows; on 16 ranks %+v", len(rows), last)
	}
}

func TestLabelsOfClusteringSuite(t *testing.T) {
	trace, err := insight.ReadFile(t.Context(), testenv.Data(t, "paraver", "clusteringsuite", "phases.clustered.prv.gz"), insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r := report(t, trace, nil)
	clustered := 0
	for _, c := range r.Clusters {
		clustered += c.Bursts
	}
	if len(r.Clusters) != 4 || clustered != 982-12 || r.Findings[0].Cluster != 1 {
		t.Errorf("%d bursts in %d clusters; %s", clustered, len(r.Clusters), r.Findings[0])
	}
}
