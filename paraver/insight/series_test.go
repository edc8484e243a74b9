package insight_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfwarp/perfwarp/internal/testenv"
	"github.com/perfwarp/perfwarp/paraver/insight"
)

func seriesOf(t *testing.T, traces ...*insight.Trace) *insight.Series {
	t.Helper()
	s, err := insight.AnalyzeSeries(t.Context(), traces, insight.SeriesOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestMoreUsefulTimeIsNoSignOfWeakScaling(t *testing.T) {
	s := seriesOf(t, read(t, "cases/strong-scaling-n8"), read(t, "cases/strong-scaling-n4"), read(t, "cases/strong-scaling-n6"))
	eight := s.Runs[0]
	within(t, "the speedup", eight.Speedup, 1.10, 0.005)
	within(t, "the global efficiency", eight.Global, 0.54, 0.005)
	if eight.Weak || !strings.Contains(s.Gaps[0], "nothing in them shows") || eight.Losses[0].Factor != "Computation scalability" {
		t.Errorf("got %v and %v", s.Gaps, eight.Losses)
	}
	var csv, text strings.Builder
	if err := s.WriteCSV(&csv); err != nil || !strings.HasPrefix(csv.String(), "part,factor,4×1,6×1,8×1\nwhole run,Global efficiency,0.99") {
		t.Errorf("got %v, %s", err, &csv)
	}
	if err := s.WriteText(&text, 3); err != nil || !strings.HasPrefix(text.String(), "Whole run") ||
		strings.Index(text.String(), "Computation scalability falls") > strings.Index(text.String(), "n4.prv") {
		t.Errorf("got %v, %s", err, &text)
	}
}

// The same window holds twice as many iterations of the run on twice as many ranks.
func TestWindowsOfASeriesAreComparedByIteration(t *testing.T) {
	var traces []*insight.Trace
	for _, ranks := range []int{2, 4} {
		members := []int{0, 1, 2, 3}[:ranks]
		text, _ := spmd(ranks, 41, func(_, step int) []act {
			if step == 0 {
				return []act{{work: 50 * ms, call: bcast, members: members}}
			}
			return []act{{work: 24 * ms / ranks, call: barrier, members: members}}
		}).play()
		traces = append(traces, testenv.Must(insight.Read(t.Context(), strings.NewReader(text), insight.Options{})))
	}
	window := func(from, to time.Duration) insight.Run {
		opts := insight.SeriesOptions{AnalyzeOptions: insight.AnalyzeOptions{From: from * time.Millisecond, To: to * time.Millisecond}}
		return testenv.Must(insight.AnalyzeSeries(t.Context(), traces, opts)).Runs[1]
	}
	within(t, "the speedup", window(60, 200).Speedup, 2, 0.01)
	within(t, "the computation scalability", window(60, 200).Computation, 1, 0.005)
	if run := window(0, 200); run.Speedup.Known() || run.Global.Known() || !strings.Contains(run.SeriesGaps[0], "different work") {
		t.Errorf("with the start-up: %+v, %v", run.Scaling, run.SeriesGaps)
	}
}

// stepsOn returns a run with a start-up of 50 ms, and then some steps.
func stepsOn(t *testing.T, ranks int, steps ...act) *insight.Trace {
	t.Helper()
	trace, _ := inStep(t, ranks, slices.Concat(times(1, meet(50*ms, bcast)), steps, times(1, meet(8*ms, reduce))), 0, 0)
	return trace
}

// On twice the ranks, a step takes two thirds of the time. Less of that run is left after any moment.
func TestAWindowWithoutAnEndIsComparedByIteration(t *testing.T) {
	traces := []*insight.Trace{
		stepsOn(t, 2, times(20, meet(6*ms, alltoall), meet(6*ms, allreduce))...),
		stepsOn(t, 4, times(20, meet(6*ms, alltoall), meet(2*ms, allreduce))...),
	}
	for _, from := range []time.Duration{45, 50, 83, 120} {
		opts := insight.SeriesOptions{AnalyzeOptions: insight.AnalyzeOptions{From: from * time.Millisecond}}
		run := testenv.Must(insight.AnalyzeSeries(t.Context(), traces, opts)).Runs[1]
		within(t, "the global efficiency", run.Global, 0.75, 0.001)
		within(t, "the speedup", run.Speedup, 1.5, 0.001)
		if l := run.Losses[0]; l.AddedThere > l.Added || l.Site.Call != "MPI_Alltoall" || !strings.Contains(l.Text, "Some code takes") {
			t.Errorf("got %+v", l)
		}
	}
}

func TestCountsOfIterationsThatDiffer(t *testing.T) {
	step := func(ranks, sweeps int) []act {
		return append(times(sweeps, meet(120*ms/ranks/sweeps, allreduce)), meet(10, allgather))
	}
	for name, c := range map[string]struct {
		larger      []act
		computation float64
	}{
		"a solver is found in place of the steps": {times(10, step(4, 60)...), 1},
		"the run has more steps":                  {times(25, step(4, 1)...), 1},
		"the run has another loop":                {times(608, meet(500, barrier)), math.NaN()},
		"the run has only the solver":             {times(608, meet(500, allreduce)), math.NaN()},
	} {
		s := seriesOf(t, stepsOn(t, 2, times(10, step(2, 1)...)...), stepsOn(t, 4, c.larger...))
		got := s.Runs[1].Focus.Computation
		if got.Known() == math.IsNaN(c.computation) || math.Abs(float64(got)-c.computation) > 0.01 || len(s.Gaps) != 2 {
			t.Errorf("%s: the computation scalability is %v, and the notes are %v", name, got, s.Gaps)
		}
	}
}

func TestColumnsCanBeToldApart(t *testing.T) {
	for want, names := range map[string][]string{
		"[2×1 4×1 2×2]":                   {"reduce", "hybrid", "probe"},
		"[2×1 probe 2×1 poll 2×1 issend]": {"probe", "poll", "issend"},
		"[2×1 #1 2×1 #2]":                 {"probe", "probe"},
	} {
		var traces []*insight.Trace
		for _, name := range names {
			traces = append(traces, read(t, "recorded/"+name))
		}
		if got := fmt.Sprint(seriesOf(t, traces...).Sheets()[0].Labels); got != want {
			t.Errorf("got %s, not %s", got, want)
		}
	}
}

func TestAFallingLoadBalanceHasItsSite(t *testing.T) {
	run := func(ranks, slow int) *insight.Trace {
		members := []int{0, 1, 2, 3}[:ranks]
		text, _ := spmd(ranks, 6, func(rank, _ int) []act {
			return []act{{work: 400 / ranks, call: bcast, members: members}, {work: 400/ranks + slow*(rank/3), call: barrier, members: members}}
		}).play()
		trace, err := insight.Read(t.Context(), strings.NewReader(text), insight.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return trace
	}
	if losses := seriesOf(t, run(2, 0), run(4, 100)).Runs[1].Losses; losses[0].Factor != "Load balance" || losses[0].Site.Call != "MPI_Barrier" {
		t.Errorf("got %v", losses)
	}
}
