package otf2

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func analyze(t *testing.T, s Source) *insight.Report {
	return testenv.Must(testenv.Must(insight.ReadSource(t.Context(), s)).Analyze(t.Context(), insight.AnalyzeOptions{}))
}

// blamed returns the waiting that is charged to the sites that pass a test.
func blamed(r *insight.Report, test func(insight.Blame) bool) (sum float64) {
	for _, b := range r.Blame {
		if test(b) {
			sum += b.Seconds
		}
	}
	return sum
}

// A scouted is what Scalasca finds in an archive.
type scouted struct {
	Totals     map[string]float64
	ByLocation map[string][]float64 `json:"by_cube_location"`
	ByPath     map[string][][2]any  `json:"top_call_paths"`
}

// delay returns the cost of all delays in the call paths that end in a region.
func (s scouted) delay(region string) (sum float64) {
	for metric, paths := range s.ByPath {
		for _, p := range paths {
			if strings.HasPrefix(metric, "delay_") && strings.HasSuffix(p[0].(string), region) {
				sum += p[1].(float64)
			}
		}
	}
	return sum
}

func TestWaitingAndTheCriticalPathAgreeWithScalasca(t *testing.T) {
	var expected struct {
		Files map[string]struct{ Scalasca scouted }
	}
	if err := json.Unmarshal(testenv.ReadFile(t, testenv.Data(t, "otf2", "expected.json")), &expected); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"ping-pong-papi", "sst-mpi-coverage", "halo-hybrid"} {
		t.Run(name, func(t *testing.T) {
			want, r := expected.Files[name].Scalasca, analyze(t, Source{Path: testenv.Data(t, "otf2", name)})
			near := func(what string, got, want, of float64) {
				t.Helper()
				t.Logf("%s: %.6f and %.6f", what, got, want)
				if math.Abs(got-want) > 0.01*of {
					t.Errorf("%s is %.6f s, and %.6f s in Scalasca", what, got, want)
				}
			}
			total, kinds := want.Totals, r.ByKind
			collective := total["mpi_wait_nxn"] + total["mpi_barrier_wait"] + total["mpi_finalize_wait"]
			all := total["mpi_latesender"] + total["mpi_latereceiver"] + collective + total["mpi_earlyreduce"] + total["mpi_latebroadcast"] + total["omp_ibarrier_wait"]
			near("the waiting", r.Waiting-kinds.StartUp-kinds.Idle, all, 2*all)
			near("late senders", kinds.LateSender, total["mpi_latesender"], total["mpi_latesender"])
			near("late receivers", kinds.LateReceiver, total["mpi_latereceiver"], all)
			near("collectives", kinds.Collective, collective, 1.2*all)
			near("collectives with a root", kinds.Rooted, total["mpi_earlyreduce"]+total["mpi_latebroadcast"], all)
			near("barriers of OpenMP", kinds.TeamBarrier, total["omp_ibarrier_wait"], total["omp_ibarrier_wait"])
			path := 0.0
			for i, l := range r.Lanes {
				path += l.Critical
				near("the late senders of "+l.ID, l.ByKind.LateSender, want.ByLocation["mpi_latesender"][i], want.ByLocation["mpi_latesender"][i])
				near("the critical path on "+l.ID, l.Critical, want.ByLocation["critical_path"][i], total["critical_path"])
			}
			near("the critical path", path, total["critical_path"], total["critical_path"])

			switch name {
			case "ping-pong-papi":
				inLoop := func(b insight.Blame) bool {
					return !b.Stalled && (b.Site.Call == "MPI_Send" || b.Site.Call == "MPI_Recv")
				}
				near("the blame on main", blamed(r, inLoop), want.delay("main(int, char**)"), 5*all)
			case "sst-mpi-coverage":
				inInit := func(b insight.Blame) bool { return b.Stalled && b.Site.Call == "MPI_Init" }
				near("the blame on MPI_Init", blamed(r, inInit), want.delay("MPI_Init"), want.delay("MPI_Init"))
			case "halo-hybrid":
				inPack := func(b insight.Blame) bool { return b.Site.Region == "pack" }
				near("the blame on pack", blamed(r, inPack), want.delay("pack"), 2*want.delay("pack"))
			}
		})
	}
}

// meet adds a barrier of all ranks.
func (t *track) meet(begin, end int) *track {
	return t.call(begin, end, "MPI_Barrier", collectiveEnd, byte(0), 0, -1, 0, 0)
}

// Rank 1 arrives last and leaves last. Its leaving late is the barrier's doing, and not that of its work before.
func TestALagThatArisesInACollectiveIsChargedToIt(t *testing.T) {
	d := newDraft(2)
	d.locations[0].visit(0, 1000, "work").meet(1000, 9010).meet(9020, 9520)
	d.locations[1].visit(0, 9000, "work").meet(9000, 9500).meet(9510, 9520)
	r := analyze(t, d.write(t))
	inWork, inBarrier := blamed(r, func(b insight.Blame) bool { return !b.Stalled }), blamed(r, func(b insight.Blame) bool { return b.Stalled })
	if math.Abs(inWork-8000e-9) > 1e-12 || math.Abs(inBarrier-490e-9) > 1e-12 {
		t.Errorf("got %+v", r.Blame)
	}
}

// The first send is complete long before its receive is posted, so the later wait is for the second message alone.
func TestOnlyTheCallThatCompletesASendWaitsForItsReceiver(t *testing.T) {
	for completed, want := range map[int]float64{25: 0, 890: 600e-9} {
		d := newDraft(2)
		sender := d.locations[0].call(10, 11, "MPI_Isend", sendStart, 1, 0, 0, 8, 1).call(12, 13, "MPI_Irecv", receivePost, 2)
		if completed < 100 {
			sender.call(20, completed, "MPI_Wait", sendComplete, 1).call(100, 900, "MPI_Waitall", receiveComplete, 1, 0, 0, 8, 2)
		} else {
			sender.enter(100, "MPI_Waitall").event(completed, sendComplete, 1).event(900, receiveComplete, 1, 0, 0, 8, 2).leave(900, "MPI_Waitall")
		}
		d.locations[1].call(200, 210, "MPI_Send", send, 0, 0, 0, 8).call(800, 810, "MPI_Recv", receive, 0, 0, 0, 8)
		if got := analyze(t, d.write(t)).ByKind; math.Abs(got.LateSender-100e-9) > 1e-12 || math.Abs(got.LateReceiver-want) > 1e-12 {
			t.Errorf("complete at %d: got %+v", completed, got)
		}
	}
}

func TestACriticalSectionWaitsForTheThreadInIt(t *testing.T) {
	d := newDraft(1)
	d.region("parallel", roleParallel, paradigmOpenMP)
	d.region("critical", roleCritical, paradigmOpenMP)
	d.region("block", roleCriticalBlock, paradigmOpenMP)
	d.locations[0].event(0, fork, byte(3), 2).enter(0, "parallel").enter(100, "critical").visit(101, 500, "block").leave(501, "critical").leave(901, "parallel").event(901, join, byte(3))
	d.location(0, 1).event(0, teamBegin, 0).enter(0, "parallel").enter(200, "critical").visit(502, 900, "block").leave(901, "critical").leave(901, "parallel")
	r := analyze(t, d.write(t))
	if math.Abs(r.Lanes[1].ByKind.Other-300e-9) > 1e-12 || r.Lanes[0].ByKind.Other != 0 || math.Abs(r.Lanes[1].Useful-598e-9) > 1e-12 || len(r.Regions) != 1 {
		t.Errorf("got %+v and %+v", r.Lanes, r.Regions)
	}
}

// The program has a short reduction in every fifth of its 30 steps.
func TestEachStepOfTheHaloExchangeIsAnIteration(t *testing.T) {
	if focus := analyze(t, Source{Path: "testdata/halo/traces.otf2"}).Focus; focus == nil || focus.Iterations != 30 {
		t.Errorf("the focus is %+v", focus)
	}
}
