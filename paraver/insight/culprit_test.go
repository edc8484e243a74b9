package insight_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

var eight = []int{0, 1, 2, 3, 4, 5, 6, 7}

// onEight returns the report of a script for eight ranks. Bursts of over 12 ms are in cluster 2, and the rest in cluster 1.
func onEight(t *testing.T, noise float64, step func(rank, step int) []act) *insight.Report {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	text, _ := spmd(8, 16, func(rank, i int) []act {
		acts := step(rank, i)
		for k := range acts {
			acts[k].work += int(noise * (2*random.Float64() - 1) * float64(acts[k].work))
		}
		return acts
	}).play()
	trace := testenv.Must(insight.Read(t.Context(), strings.NewReader(text), insight.Options{}))
	record := trace.Bursts().Record
	lengths := record.Column(record.Schema().FieldIndices("Duration")[0]).(*array.Int64)
	r := report(t, trace, func(row int) int32 { return int32(plus(lengths.Value(row) > 12e6, 1)) })
	checkCosts(t, r)
	return r
}

func TestAPipelineTakesTurns(t *testing.T) {
	for _, noise := range []float64{0, 0.05} {
		for _, last := range []act{{call: barrier, members: eight}, {call: irecv}} {
			r := onEight(t, noise, func(rank, _ int) []act {
				end := last
				end.work = 5 + plus(rank == 7, 10*ms)
				return slices.Concat(when(rank > 0, act{work: 5, call: recv, from: []int{rank - 1}}), when(rank < 7, act{work: 10 * ms, call: send, to: []int{rank + 1}}), []act{end})
			})
			kinds := map[insight.Kind]bool{}
			for _, f := range r.Findings {
				kinds[f.Kind] = true
			}
			delete(kinds, insight.StateTime)
			if len(kinds) != 1 || !kinds[insight.Turns] || len(r.Delays) > 0 && r.Delays[0].Seconds > 0.001 {
				t.Errorf("the findings are %v, and the delays %v", r.Findings, r.Delays)
			}
		}
	}
}

func TestOnlyTheSlowStageOfAPipelineIsDelayed(t *testing.T) {
	for _, noise := range []float64{0, 0.03} {
		for _, last := range []act{{call: barrier, members: eight}, {call: irecv}} {
			r := onEight(t, noise, func(rank, _ int) []act {
				end := last
				end.work = 5 + plus(rank == 7, 10*ms)
				work := act{work: 10*ms + plus(rank == 3, 4*ms), call: send, to: []int{rank + 1}}
				return slices.Concat(when(rank > 0, act{work: 5, call: recv, from: []int{rank - 1}}), when(rank < 7, work), []act{end})
			})
			for _, d := range r.Delays {
				if d.Seconds > 0.001+float64(plus(d.Rank == 3, 4))/ms {
					t.Errorf("got %v", d)
				}
			}
		}
	}
}

// Rank 0 waits for rank 1, which is late only because it waits for rank 2. Their steps do not pair up.
func TestWaitingPassesThroughARankThatIsOnTime(t *testing.T) {
	all := act{work: 5, call: allreduce, members: []int{0, 1, 2}}
	text, _ := spmd(3, 10, func(rank, _ int) []act {
		return [][]act{
			{{work: 20 * ms, call: allreduce, members: all.members}},
			{{work: 20 * ms, call: recv, from: []int{2}}, all},
			{{work: 60 * ms, call: send, to: []int{1}}, {work: 1, call: allreduce, members: all.members}},
		}[rank]
	}).play()
	r := analyze(t, text)
	if f := r.Findings[0]; len(r.Findings) != 1 || f.Rank != 2 || !strings.Contains(f.Text, "600 ms there in 10 bursts, while the others compute for 200 ms") {
		t.Errorf("got %v", r.Findings)
	}
	within(t, "the blame on rank 2", r.Blame[0].Seconds, 0.8, 0.001)
}

func TestUnevenRanks(t *testing.T) {
	for name, c := range map[string]struct {
		work          func(rank, step int) int
		kind          insight.Kind
		rank, cluster int // The rank is -1 for any.
	}{
		"one slow":   {func(rank, _ int) int { return 10*ms + plus(rank == 3, 5*ms) }, insight.Imbalance, 3, 2},
		"one fast":   {func(rank, _ int) int { return 20*ms - plus(rank == 5, 15*ms) }, insight.Underload, 5, 2},
		"a ramp":     {func(rank, _ int) int { return 13*ms + 2*ms*rank }, insight.Imbalance, 7, 2},
		"moving":     {func(rank, step int) int { return 10*ms + plus(rank == step%8, 5*ms) }, insight.Variation, -1, 2},
		"once, late": {func(rank, step int) int { return 10*ms + plus(rank == 6 && step == 9, 50*ms) }, insight.Straggler, 6, 2},
	} {
		for _, noise := range []float64{0, 0.03} {
			r := onEight(t, noise, func(rank, step int) []act { return []act{{work: c.work(rank, step), call: barrier, members: eight}} })
			if f := r.Findings[0]; f.Kind != c.kind || f.Cluster != c.cluster || c.rank >= 0 && f.Rank != c.rank {
				t.Errorf("%s: got %v", name, r.Findings)
			}
			slow := r.Clusters[slices.IndexFunc(r.Clusters, func(own insight.Cluster) bool { return own.Number == c.cluster })]
			if lost := float64(1-r.Parallel) * r.Runtime; noise == 0 && slow.StepSaving < 0.95*lost {
				t.Errorf("%s: the run loses %g s, and the cluster is %+v", name, lost, slow)
			}
		}
	}
}

// The lag of a slow rank spreads around a ring step by step, and all of it traces back to its first bursts.
func TestASlowRankInARingIsNoStraggler(t *testing.T) {
	f := onEight(t, 0.03, func(rank, _ int) []act {
		return []act{{work: 10*ms + plus(rank == 3, 5*ms), call: sendrecv, to: []int{(rank + 1) % 8}, from: []int{(rank + 7) % 8}}}
	}).Findings[0]
	if f.Kind != insight.Imbalance || f.Rank != 3 {
		t.Errorf("got %v", f)
	}
}

func TestTheBottleneckOfAHybridRun(t *testing.T) {
	for want, p := range map[string]hybrid{
		"Rank 2 as a whole is slow in sweep":   {work: func(rank, _, _ int) int { return 10*ms + plus(rank == 2, 5*ms) }},
		"Rank 1 as a whole is slow in sweep":   {work: func(rank, thread, _ int) int { return (10*ms + ms*thread) << plus(rank == 1, 1) }, regions: 2},
		"Rank 1 as a whole has too little":     {work: func(rank, _, _ int) int { return 10*ms - plus(rank == 1, 6*ms) }},
		"Thread 1.3.4 is slow in sweep":        {work: func(rank, thread, _ int) int { return 10*ms + plus(rank == 2 && thread == 3, 5*ms) }},
		".4 is slow in sweep":                  {work: func(_, thread, _ int) int { return 10*ms + plus(thread == 3, 5*ms) }, regions: 2},
		"Thread 1.2.1 is slow in the code":     {serial: func(rank, _ int) int { return 100 + plus(rank == 1, 5*ms) }},
		"3 other main threads compute in the ": {serial: func(int, int) int { return 5 * ms }, regions: 3},
		"The time of sweep [cluster 1] varies": {work: func(rank, thread, step int) int { return 10*ms + plus((4*rank+thread)*5%16 == step, 5*ms) }},
	} {
		for _, p.noise = range []float64{0, 0.03} {
			r := p.report(t)
			if r.Focus == nil || r.Focus.Iterations != 10 || !strings.Contains(r.Findings[0].Text, want) {
				t.Errorf("%q: the findings are %v, and the focus %+v", want, r.Findings, r.Focus)
			}
		}
	}
}

func TestTheCreationOfThreadsIsStartUp(t *testing.T) {
	f := hybrid{firstFork: 8 * ms}.report(t).Focus
	if f.Iterations != 10 || f.Parallel < 0.98 {
		t.Errorf("got %d iterations with an efficiency of %v", f.Iterations, f.Parallel)
	}
}

func TestAKernelIsNoDelayOfAHost(t *testing.T) {
	p := hybrid{gpu: true, serial: func(int, int) int { return 2 * ms }, work: func(rank, _, _ int) int { return 10*ms + plus(rank == 2, 5*ms) }}
	r := p.report(t)
	if len(r.Delays) > 0 || !strings.Contains(r.Findings[0].Text, "On stream 1.3.2 it takes 150 ms in 10 runs, against 100 ms") {
		t.Errorf("the delays are %v, and the findings %v", r.Delays, r.Findings)
	}
	p.serial = func(rank, step int) int { return 2*ms + plus(rank == 2 && step == 4, 7*ms) }
	if d := p.report(t).Delays[0]; d.Rank != 2 || !near(d.Seconds, 0.007) {
		t.Errorf("got %v", d)
	}
}

func TestContrastedTimesDiffer(t *testing.T) {
	text, _ := spmd(2, 4, func(rank, _ int) []act { return []act{meet(50*ms+110*rank, barrier)} }).play()
	if got := fmt.Sprint(analyze(t, text).Findings); !strings.Contains(got, "200.4 ms there in 4 bursts, against 200 ms") {
		t.Errorf("got %s", got)
	}
}
