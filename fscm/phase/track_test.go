package phase_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/phase"
	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver"
	"github.com/perfwarp/perfwarp/query/table"
)

// track returns the series of some programs. It fails the test unless each true phase has one id in all.
func track(t *testing.T, programs ...program) *phase.Series {
	t.Helper()
	var runs []*paraver.Bursts
	var truths [][]int32
	for k, p := range programs {
		p.seed, p.noise = uint64(k), 0.005
		bursts, truth := p.bursts(t)
		runs, truths = append(runs, bursts), append(truths, truth)
	}
	series := testenv.Must(phase.Track(t.Context(), runs, quick))
	labelOf, truthOf := map[int32]int32{}, map[int32]int32{}
	for run, truth := range truths {
		for row, label := range series.Runs[run].Result.Labels {
			if _, ok := labelOf[truth[row]]; !ok {
				labelOf[truth[row]] = label
			}
			if _, ok := truthOf[label]; !ok {
				truthOf[label] = truth[row]
			}
			if labelOf[truth[row]] != label || truthOf[label] != truth[row] {
				t.Fatalf("run %d: phase %d has the label %d, after %v", run, truth[row], label, labelOf)
			}
		}
	}
	return series
}

func TestAPhaseKeepsItsIDWhileItsCountersMove(t *testing.T) {
	// The phases trade places: one is shared out, one is serial, and one grows. All calls are alike.
	at := func(threads int, noCounters bool) program {
		n := float64(threads)
		return program{threads: threads, rounds: 10 + threads, noCounters: noCounters, kernels: []kernel{
			{0, 16e8 / n, 2 - n/20, allreduce}, {1, 2.9e8, 1, allreduce}, {2, 5e6 * n, 0.5, allreduce},
		}}
	}
	for _, noCounters := range []bool{false, true} {
		if s := track(t, at(1, noCounters), at(2, noCounters), at(8, false), at(16, noCounters)); len(s.Changes) > 0 {
			t.Errorf("got %v", s.Changes)
		}
	}
}

func TestChangesAreTold(t *testing.T) {
	run := func(kernels ...kernel) program { return program{threads: 4, rounds: 12, kernels: kernels} }
	solve, sweep, output := kernel{0, 1e9, 2, allreduce}, kernel{1, 2e8, 1, barrier}, kernel{2, 1e7, 0.2, bcast}
	split := run(solve, sweep)
	split.change = func(k *kernel, _, round int, _ *rand.Rand) {
		if k.phase == 1 && round%3 == 0 {
			k.phase, k.instructions = 3, 1.2e8
		}
	}
	s := track(t, run(solve, sweep), run(solve, sweep, output), split, run(solve, sweep), run(solve, sweep, output))
	var got []string
	for _, c := range s.Changes {
		got = append(got, fmt.Sprint(c.Run, ": ", c))
	}
	want := "1: Cluster 3 appears; 2: Cluster 3 vanishes; 2: Cluster 4 splits from Cluster 2; 3: Cluster 4 merges into Cluster 2; 4: Cluster 3 appears"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}

	rec := s.Table("a", "b")
	defer rec.Release()
	var csv strings.Builder
	if err := table.WriteCSV(&csv, rec); err != nil || !strings.HasPrefix(csv.String(), "trace,cluster,bursts,seconds,instructions,ipc,share,ClusterID,site\na,1,48,1") || rec.NumRows() != 13 {
		t.Errorf("got %v and\n%s", err, &csv)
	}
}

// The new kernel is more like the old one was than that one is now, but has another caller.
func TestANewPhaseTakesNoOldID(t *testing.T) {
	s := track(t,
		program{threads: 2, rounds: 10, callers: true, kernels: []kernel{{0, 5e7, 2, barrier}, {1, 2e7, 1, barrier}}},
		program{threads: 4, rounds: 10, callers: true, kernels: []kernel{{2, 5e7, 2, barrier}, {0, 2.5e7, 1.8, barrier}, {1, 1e7, 1, barrier}}})
	if len(s.Changes) != 1 || s.Changes[0].Kind != phase.Appears {
		t.Errorf("got %v", s.Changes)
	}
}
