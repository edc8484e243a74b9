package insight_test

import (
	"fmt"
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
