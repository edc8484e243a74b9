package insight_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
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
	if testing.Short() {
		t.Skip("analyses every public trace")
	}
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
	var runs []*insight.Trace
	for ranks := 1; ranks <= 16; ranks *= 2 {
		runs = append(runs, public(t, fmt.Sprintf("epoch_%dproc.prv.gz", ranks)))
	}
	s := seriesOf(t, runs...)
	for _, run := range s.Runs {
		series = append(series, run.Efficiency)
	}
	checkAgainstDimemas(t, s.Sheets()[0])
	checkEpochsStartUp(t, s)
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

func public(t *testing.T, name string) *insight.Trace {
	t.Helper()
	trace, err := insight.ReadFile(t.Context(), testenv.Data(t, "paraver", "public", name), insight.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

// checkAgainstDimemas compares with BasicAnalysis, which has Dimemas simulate the ideal network.
func checkAgainstDimemas(t *testing.T, sheet insight.Sheet) {
	compared := 0
	for line := range strings.Lines(string(testenv.ReadFile(t, testenv.Data(t, "paraver", "public", "epoch_modelfactors.csv")))) {
		cells := strings.Split(strings.TrimSpace(strings.Replace(line, "Serialization", "Serialisation", 1)), ";")
		i := slices.IndexFunc(sheet.Rows, func(r insight.Row) bool { return r.Name == cells[0] && r.Unit == "" })
		if i < 0 {
			continue
		}
		for run, got := range sheet.Rows[i].Values {
			want, _ := strconv.ParseFloat(cells[1+run], 64)
			within(t, cells[0]+" of "+sheet.Labels[run], 100*got, want, 0.5)
			compared++
		}
	}
	if compared != 50 {
		t.Errorf("%d values were compared", compared)
	}
}

func checkEpochsStartUp(t *testing.T, s *insight.Series) {
	for _, run := range s.Runs {
		if run.Focus == nil || run.Focus.Iterations != 10 {
			t.Fatalf("the focus of %s is %+v", run.Label, run.Focus)
		}
	}
	last := s.Runs[4]
	within(t, "the global efficiency of the iterations", last.Focus.Global, 0.94, 0.01)
	within(t, "the added time", last.Losses[0].Added, 13.7, 0.05)
	within(t, "that at its main site", last.Losses[0].AddedThere, 12.1, 0.05)
	if last.Losses[0].Site.Call != "MPI_Init" {
		t.Errorf("got %v", last.Losses)
	}
}

func TestPyPOPsRegionEfficiencies(t *testing.T) {
	r := report(t, public(t, "imagemagick_omp4.prv.gz"), nil)
	within(t, "the serial region efficiency", r.SerialRegion, 0.50, 0.005)
	within(t, "the OpenMP region efficiency", r.OpenMPRegion, 1.00, 0.005)
}

func TestALowFrequencyIsAWarning(t *testing.T) {
	r := report(t, public(t, "compss_lu.prv.gz"), nil)
	if !says(r, `0\.2\d GHz`) || !strings.Contains(fmt.Sprint(r.Warnings), "GHz") {
		t.Errorf("got %v and %v", r.Gaps, r.Warnings)
	}
	within(t, "the table's frequency", insight.Scale(r.Efficiency)[0].MeanGHz, 0.27, 0.015)
	if rows := fmt.Sprint(insight.Table(r.Efficiency)); strings.Contains(rows, "MPI") || strings.Contains(rows, "OpenMP") {
		t.Errorf("a run with neither MPI nor OpenMP has the rows %s", rows)
	}
}

// LULESH posts its receives early, and its sends then wait for ranks that compute.
func TestTimeInCallsAgreesWithTheTransferEfficiency(t *testing.T) {
	r := report(t, public(t, "lulesh_4p4.prv.gz"), nil)
	var share insight.Ratio
	for _, f := range r.Findings {
		if f.Kind == insight.CallTime {
			share += f.Share
		}
	}
	within(t, "the share of time in calls", share, float64(1-r.Transfer), 0.003)
}

func TestAFailedMergeHasNoEfficiencies(t *testing.T) {
	if r := report(t, public(t, "hoomd.prv"), nil); r.Parallel.Known() || !says(r, "Most ranks are missing") {
		t.Errorf("got %v and %v", r.Parallel, r.Gaps)
	}
}

func TestNAMDsKernelsCallNothing(t *testing.T) {
	p := testenv.Must(insight.ReadProfileFile(t.Context(), testenv.Data(t, "paraver", "public", "namd.prv.gz"), insight.Options{}))
	for node := range p.Tree.Len() {
		if path := p.Tree.Path(node); slices.Index(path, "main") > 1 || len(path) > 3 {
			t.Errorf("got %v", path)
		}
	}
}

func TestSerialStartUpIsSetApart(t *testing.T) {
	f := report(t, public(t, "jacobi_omp.prv"), nil).Findings
	if f[0].Kind != insight.Serial || f[0].Part != "before the iterations" || f[1].Part != "" {
		t.Errorf("got %v", f)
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
